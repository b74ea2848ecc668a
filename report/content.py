"""All that a month's report says, before anything is drawn."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import polars as pl

from ..schemas.analysis import Analysis
from ..schemas.finding import how_sure
from ..schemas.wording import Wording
from ..warehouse.ledger import fingerprint
from .resolved import ShownSection, resolve
from .results import MonthResults
from .trust import trust_views

# So that no one kind drowns the rest. results.findings has them all.
MOST_OF_A_KIND = 10

Notes = list[dict[str, Any]]


@dataclass(frozen=True)
class Content:
    project: str
    title: str
    why_stale: str | None
    findings: list[dict[str, Any]]
    sections: list[tuple[ShownSection, Notes]]
    """Each with the notes of its analysis that it does not already give."""
    other_notes: Notes

    @property
    def fingerprint(self) -> str:
        return fingerprint(version("spendtide"), self)


def content_of(
    results: MonthResults, analyses: Sequence[Analysis], project: str, why_stale: str | None
) -> Content:
    own = [
        (resolve(view, results), [step.name for step in analysis.steps] * (view is analysis.views[-1]))
        for analysis in analyses
        for view in analysis.views
    ]
    sections = own + [(resolve(view, results), []) for view in trust_views(analyses)]
    given = {reason for section, _ in sections for reason in section.reasons}
    notes = results.notes.filter(~pl.col("note").is_in(given)).to_dicts()
    claimed = {step for _, steps in sections for step in steps}
    return Content(
        project,
        f"{results.month.first_day:%B %Y}",
        why_stale,
        shown_findings(results),
        [(section, [note for note in notes if note["step"] in steps]) for section, steps in sections],
        [note for note in notes if note["step"] not in claimed],
    )


def shown_findings(results: MonthResults, most_of_a_kind: int = MOST_OF_A_KIND) -> list[dict[str, Any]]:
    """The first of each kind and story, in order of rank and in words."""
    shown, kinds = [], Counter()
    for row in results.sql("FROM findings ORDER BY rank").iter_rows(named=True):
        kinds[row["kind"]] += 1
        if kinds[row["kind"]] <= most_of_a_kind and not row.get("part_of"):
            shown.append(worded(row, results.wording) | {"rank": len(shown) + 1})
    return shown


def worded(finding: dict[str, Any], wording: Wording) -> dict[str, Any]:
    """A row of results.findings, with today's names in its sentences."""
    amount = "" if finding["amount"] is None else wording.format_field(finding["amount"], "money")
    # The findings of a month that is stale since an upgrade have only their sentence.
    if not finding.get("templates"):
        return finding | {"amount": amount}
    values = json.loads(finding["figures"]) | {
        name: finding[name] for name in ("amount", "company_id", "supplier_id")
    }
    sentences = {
        part: wording.format(text, **values) for part, text in json.loads(finding["templates"]).items()
    }
    return finding | sentences | {"amount": amount, "how_sure": how_sure(finding["confidence"])}
