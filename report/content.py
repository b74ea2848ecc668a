"""All that a month's report says, before anything is drawn."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import polars as pl

from ..schemas.analysis import Analysis
from ..schemas.finding import FIRST_FINDINGS
from ..schemas.tables.shared import COULD_NOT_LOOK
from ..schemas.wording import Wording, how_sure
from ..warehouse.ledger import fingerprint
from .evidence import largest_orders
from .resolved import Absent, ShownSection, could_not_look, resolve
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
    first_findings: list[dict[str, Any]]
    findings: list[dict[str, Any]]
    """The rest."""
    sections: list[tuple[ShownSection, Notes]]
    """Each with the notes of its analysis that it does not already give."""
    other_notes: Notes
    unanswered: dict[str, list[str]]
    """Each reason why the data cannot answer, with what it leaves open."""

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
    sections = own + [(resolve(view, results), []) for view in trust_views(analyses) if not results.company]
    given = {reason for section, _ in sections for reason in section.reasons}
    notes = results.notes.filter(~pl.col("note").is_in(given)).to_dicts()
    unanswered = _unanswered([section for section, _ in sections], notes)
    limits = [note for note in notes if note.get("state") != COULD_NOT_LOOK]
    answered = [(kept, steps) for section, steps in sections if (kept := _answered(section))]
    claimed = {step for _, steps in answered for step in steps}
    findings = shown_findings(results)
    orders = largest_orders([finding["finding_id"] for finding in findings], results)
    findings = [finding | {"orders": orders.get(finding["finding_id"])} for finding in findings]
    return Content(
        project,
        results.month.in_words,
        why_stale,
        findings[:FIRST_FINDINGS],
        findings[FIRST_FINDINGS:],
        [(section, [note for note in limits if note["step"] in steps]) for section, steps in answered],
        [note for note in limits if note["step"] not in claimed],
        unanswered,
    )


def _is_left_out(section: ShownSection) -> bool:
    if section.is_unanswered:
        return all(isinstance(block, Absent) for block in section.blocks)
    return bool(section.blocks) and all(map(could_not_look, section.blocks)) and not section.headlines


def _answered(section: ShownSection) -> ShownSection | None:
    """Without what the data cannot answer, which may be all of it."""
    if _is_left_out(section):
        return replace(section, answer="", rows=[], place="appendix") if section.appendix else None
    rows = [[block for block in row if not could_not_look(block)] for row in section.rows]
    return replace(section, rows=[row for row in rows if row])


def _unanswered(sections: list[ShownSection], notes: Notes) -> dict[str, list[str]]:
    left_open = defaultdict(list)
    for section in sections:
        is_listed = section.is_unanswered and _is_left_out(section)
        if is_listed:
            left_open[section.answer].append(section.question)
        for block in filter(could_not_look, section.blocks):
            if not is_listed or block.reason != section.answer:
                left_open[block.reason].append(block.title)
    for note in notes:
        if note.get("state") == COULD_NOT_LOOK:
            left_open[note["note"]].append(note["topic"][:1].upper() + note["topic"][1:])
    return {reason: list(dict.fromkeys(titles)) for reason, titles in left_open.items()}


def shown_findings(results: MonthResults) -> list[dict[str, Any]]:
    """The first of each kind and story, in order of rank and in words."""
    shown, kinds = [], Counter()
    for row in results.sql("FROM findings ORDER BY rank").iter_rows(named=True):
        kinds[row["kind"]] += 1
        if kinds[row["kind"]] <= MOST_OF_A_KIND and not row.get("part_of"):
            shown.append(worded(row, results.wording))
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
