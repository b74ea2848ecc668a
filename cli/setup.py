"""The command that makes a project from the user's own exports."""

from pathlib import Path
from typing import TYPE_CHECKING

from .shell import command_line, expand_wildcards

if TYPE_CHECKING:
    from ..warehouse.proposal.groups import Group
    from ..warehouse.proposal.trial import Trial

_EXAMPLE_LENGTH = 24


def init(folder: Path, /, *files: Path, currency: str | None = None) -> None:
    """Make a project from your exports, and propose what their columns mean.

    Args:
        folder: The project's folder. It must not have a spendtide.toml yet.
        files: Orders, lines and master files, as CSV, Excel or Parquet. They are copied to the inbox.
        currency: The project's three-letter currency code. Needed unless the files name just one.
            $ and kr each name several.
    """
    from ..schemas.errors import SettingsError
    from ..schemas.project import SETTINGS_FILE
    from ..warehouse.proposal.propose import make_project
    from ..warehouse.proposal.questions import lacking
    from ..warehouse.proposal.trial import try_out
    from .terminal import say

    proposal = make_project(folder, expand_wildcards(files), currency)
    if proposal.questions:
        raise SettingsError(
            "\n".join(["init could not finish the mapping.", *proposal.questions])
            + f"\nAnswer at TO SETTLE in {folder / SETTINGS_FILE}, which lists the columns with samples."
        )
    settings, faults = proposal.settings, []
    for system in proposal.systems:
        for group in system.groups:
            trial = try_out(group, settings.sources[system.name], settings.currency)
            _show_group(system.name, group, trial)
            faults += [f"[sources.{system.name}] {fault}" for fault in (*trial.faults, *trial.doubts)]
    for name, why in proposal.left_out.items():
        say(f"\nNot mapped, so not loaded: {name}: {why}", style="yellow")
    say("\nWhat these columns can answer", style="bold")
    for number, (question, gaps) in enumerate(lacking(proposal.systems).items(), 1):
        say(f"{number}. {question} {'No: needs ' + ', '.join(gaps) if gaps else 'Yes'}.")
    if faults:
        say("\nTo settle before the first run", style="bold")
        say("\n".join(faults), style="yellow")
    say(f"\nCheck {folder / SETTINGS_FILE}, then: {command_line('run', '--project', folder)}")


def _show_group(source: str, group: "Group", trial: "Trial") -> None:
    import polars as pl

    from ..schemas.wording import counted
    from .terminal import say, show

    mapping = [
        {
            "field": field,
            "column": group.expressions.get(field) or " or ".join(filter(None, headers)),
            "read_as": " | ".join(text[:_EXAMPLE_LENGTH] for text in trial.examples.get(field, [])),
        }
        for field, headers in (dict.fromkeys(group.expressions, ()) | group.columns).items()
    ]
    show(f"{source}, {group.role}: {', '.join(group.patterns)}", pl.DataFrame(mapping))
    by_value = [
        {"field": field, "value": value, "counts_as": counts_as, "rows": rows, "sum": f"{total:,.2f} {code}"}
        for (field, value, counts_as, code), (rows, total) in sorted(trial.by_value.items())
    ]
    show("What counts as spend", pl.DataFrame(by_value))
    facts = [counted(len(group.files), "file"), counted(trial.rows, "row")]
    facts += [f"{trial.rejected:,} rejected"] * bool(trial.rejected)
    facts += [f"{counted(len(trial.faults), 'file')} not yet readable"] * bool(trial.faults)
    facts += [f"total {total:,.2f} {code}" for code, total in trial.totals.items()]
    say("; ".join(facts))
    for name, headers in group.dimensions.items():
        say(f"{headers[0]!r} is kept as {name}.")
    for note in group.notes:
        say(note)
