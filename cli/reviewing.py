"""Commands with which the user corrects the books: taking a file out, and answering a review."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..schemas.errors import SettingsError
from .options import HERE, ProjectFolder

if TYPE_CHECKING:
    from ..schemas.project import Project
    from ..warehouse.store import Store

_UNCLASSIFIED = """
    SELECT sum(spend), concat_ws(', ', any_value(name), description), arg_max(suggestion, month)
    FROM results.unclassified_spend JOIN core.suppliers USING (supplier_id)
    WHERE month > (SELECT max(month) FROM meta.ledger WHERE kind = 'step') - INTERVAL 12 MONTH
    GROUP BY supplier_id, description ORDER BY 1 DESC, 2 LIMIT 5"""


def unload(file: str, /, *more: str, undo: bool = False, project: ProjectFolder = HERE) -> None:
    """Take a wrongly loaded file back out. It stays out, even while it lies in the inbox.

    Args:
        file: The file's name, which means its newest delivery, or a load_id in meta.loads.
        more: Further files.
        undo: Put an unloaded file back, in its old place among the deliveries.
    """
    from ..flows.answers import amended
    from ..schemas.project import Project
    from ..schemas.wording import listed
    from ..warehouse.loading.inbox import printable_path
    from .progress import watching
    from .terminal import say

    names = [printable_path(name) for name in (file, *more)]

    def change(store: "Store") -> None:
        for name in names:
            store.journal.unload(name, undo=undo)

    done = f"{listed(names)} {'are' if more else 'is'} {'back in' if undo else 'out'}."
    with watching() as tracker:
        said = amended(Project.open(project), change, done, tracker)
    say(said)


def review(
    review_id: str | None = None,
    choice: str | None = None,
    /,
    *,
    always: bool = False,
    project: ProjectFolder = HERE,
) -> None:
    """List the open reviews, or answer one. Answer it again to change your mind.

    Args:
        review_id: The review to show or to answer, or a finding's id.
        choice: One of its choices. A finding's are dismiss and keep.
        always: Give the same answer to every review of this kind in this source, now and later.
    """
    if review_id is None or choice is None:
        if always:
            raise SettingsError("--always goes with an answer: spendtide review ID CHOICE --always")
        return _list_reviews(project, review_id)
    from ..flows.answers import answer
    from ..schemas.project import Project
    from .progress import watching
    from .terminal import say

    with watching() as tracker:
        said = answer(Project.open(project), review_id, choice, always, tracker)
    return say(said)


def _list_reviews(folder: Path, only: str | None) -> None:
    from ..schemas.project import Project
    from ..schemas.tables.meta import REVIEWS
    from ..warehouse.published import open_published
    from .terminal import say

    project = Project.open(folder)
    with open_published(project) as warehouse:
        reviews = warehouse.table(REVIEWS).sort("is_blocking", "amount", descending=True, maintain_order=True)
    if only and (reviews := reviews.filter(review_id=only)).is_empty():
        raise SettingsError(f"There is no open review {only}. `spendtide review` lists those that are.")
    currency = project.settings.currency
    for row in reviews.iter_rows(named=True):
        effect = "holds new files back" if row["is_blocking"] else f"`{row['choices'][0]}` applies meanwhile"
        say(f"{row['review_id']}: {currency} {row['amount']:,.2f} at stake; {effect}", style="bold")
        say(f"  {row['question']}")
        for example in row["examples"]:
            say(f"    {example}")
        for choice, meaning, total in zip(row["choices"], row["meanings"], row["totals"], strict=True):
            say(f"  {choice}: {meaning}. Total spend would be {currency} {total:,.2f}.")
        say()
    say("Answer with `spendtide review ID CHOICE [--always]`." if reviews.height else "No open reviews.")
    if not only:
        _list_unclassified(project)


def _list_unclassified(project: "Project") -> None:
    from ..warehouse.published import open_published
    from .terminal import say

    with open_published(project) as warehouse:
        is_analysed = warehouse.sql("FROM duckdb_tables() WHERE table_name = 'unclassified_spend'").height
        rows = warehouse.sql(_UNCLASSIFIED).rows() if is_analysed else []
    if rows:
        say("\nThe largest purchases of the last twelve months without a category:", style="bold")
        for spend, what, suggestion in rows:
            perhaps = f" (perhaps {suggestion})" if suggestion else ""
            say(f"  {project.settings.currency} {spend:,.2f}: {what}{perhaps}")
        say("A rule in the categories file gives them one. results.unclassified_spend has more.")
