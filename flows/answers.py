"""The user's word on a review or a finding, from the terminal or the explorer."""

from collections.abc import Callable

import tomlkit

from ..report.files import write_file
from ..schemas.errors import SettingsError
from ..schemas.project import SETTINGS_FILE, Project
from ..schemas.tables.findings import FINDINGS
from ..warehouse.loading.reviews import record_answer
from ..warehouse.published import open_published
from ..warehouse.store import Store
from .runner import amend
from .tracker import Tracker

DISMISS, KEEP = "dismiss", "keep"


def answer(project: Project, own_id: str, choice: str, always: bool, tracker: Tracker) -> str:
    """Returns what came of it, and when it takes effect."""
    if own_id in project.settings.dismissed or _is_finding(project, own_id):
        return _judge_finding(project, own_id, choice)

    def change(store: Store) -> None:
        record_answer(store.journal, store.sql("FROM meta.reviews"), own_id, choice, always=always)

    return amended(project, change, f"{own_id} is answered: {choice}{', always' * always}.", tracker)


def amended(project: Project, change: Callable[[Store], None], done: str, tracker: Tracker) -> str:
    return (
        f"{done} {amend(project, change, tracker).problem or '`spendtide run` brings the results in line.'}"
    )


def _is_finding(project: Project, own_id: str) -> bool:
    if not project.warehouse.exists():
        return False
    with open_published(project) as warehouse:
        return own_id in warehouse.table(FINDINGS)["finding_id"]


def _judge_finding(project: Project, own_id: str, choice: str) -> str:
    """Dismissals are a setting, so the settings file is edited, with its comments and layout kept."""
    if choice not in (DISMISS, KEEP):
        raise SettingsError(f"{choice!r} is no answer to a finding. Its choices are {DISMISS} and {KEEP}.")
    file = (project.root / SETTINGS_FILE).resolve()
    document = tomlkit.parse(file.read_bytes().decode("utf-8-sig"))
    dismissed = document.setdefault("dismissed", tomlkit.array().multiline(True))
    if choice == DISMISS and own_id not in dismissed:
        dismissed.append(own_id)
    while choice == KEEP and own_id in dismissed:
        dismissed.remove(own_id)
    write_file(tomlkit.dumps(document).encode(), file)
    state = "dismissed" if choice == DISMISS else "no longer dismissed"
    return (
        f"The finding is {state}, in {SETTINGS_FILE}. The warehouse and the reports follow at the next run."
    )
