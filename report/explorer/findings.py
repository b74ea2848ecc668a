"""The month's findings, and one finding with its reasoning and its orders."""

from typing import Any

from ...schemas.month import Month
from ...schemas.view import Listing
from ...warehouse.database import literal
from ..content import worded
from .address import Address, NotFoundError, address
from .grid import PAGE_ROWS, Tabulation
from .page import AMOUNT, Page
from .periods import subject_address
from .slices import Filter
from .snapshot import Snapshot

_MOST_BESIDE_SPEND = 3
_FORMATS = {"How sure": "sureness", "Listed since": "%b %Y"}
_ABOUT = {
    "company": "company_id",
    "supplier": "supplier_id",
    "buyer": "(figures->>'buyer_id')",
    "category": "(figures->>'category')",
    "item": "(figures->>'item_id')",
}


def turn_to_month(at: Address, snapshot: Snapshot) -> Month:
    """The analysed month in the address, or else the newest."""
    if not snapshot.analysed:
        raise NotFoundError("No month has been analysed yet. `spendtide run` does that.")
    month = Month.parse(at.get("month", str(snapshot.analysed[-1])))
    if month not in snapshot.analysed:
        raise NotFoundError(
            f"{month} has not been analysed. Choose from {snapshot.analysed[0]} to {snapshot.analysed[-1]}."
        )
    snapshot.results.turn_to(month)
    return month


def findings_about(subject: Filter | None, snapshot: Snapshot) -> list[dict[str, Any]]:
    if subject and subject.key not in _ABOUT:
        return []
    condition = f"{_ABOUT[subject.key]} = {literal(subject.value)}" if subject else "part_of IS NULL"
    if subject and subject.key == "item":
        condition += f" OR (figures->>'description') = {literal(subject.name)}"
    return _findings(f"({condition}) AND {_undismissed(snapshot)}", snapshot, _MOST_BESIDE_SPEND)


def findings_page(at: Address, snapshot: Snapshot) -> Page:
    month = turn_to_month(at, snapshot)
    listed = f"""
        SELECT finding_id, finding "Finding", at_stake "At stake in a year", confidence "How sure",
            since_month "Listed since"
        FROM findings WHERE part_of IS NULL AND {_undismissed(snapshot)} ORDER BY rank"""
    ended = (
        'SELECT finding_id, finding "Finding", since_month "Listed since" FROM ended_findings ORDER BY 3, 1'
    )
    tables = {
        "findings": Tabulation(
            Listing("Most worth acting on first", listed, formats=_FORMATS, most=PAGE_ROWS),
            link=lambda row: _address(month, row),
        ),
        "ended": Tabulation(
            Listing("Ended since last month", ended, formats=_FORMATS, most=5),
            link=lambda row: _address(month - 1, row),
            is_optional=True,
        ),
    }
    return Page("findings.html", f"Findings in {month.in_words}", {"month": month}, tables)


def finding_page(at: Address, snapshot: Snapshot) -> Page:
    month, own_id = turn_to_month(at, snapshot), literal(at.get("id"))
    if not (found := _findings(f"finding_id = {own_id}", snapshot, 1)):
        raise NotFoundError(f"{month} has no such finding. It may have been dismissed.")
    [finding] = found
    subjects = [
        (
            finding[f"{entity}_name"],
            subject_address(month, entity, finding[f"{entity}_id"]),
        )
        for entity in ("company", "supplier")
        if finding[f"{entity}_id"]
    ]
    behind = snapshot.set_aside(
        f"FROM results.finding_orders WHERE month = this_month() AND finding_id = {own_id}"
    )
    tables = {
        role: Tabulation(
            Listing(title, _orders(behind, role), formats={"Amount": AMOUNT}, most=10),
            ["Amount"],
            is_optional=True,
        )
        for role, title in (
            ("subject", "The orders behind it"),
            ("comparison", "The orders that it compares with"),
        )
    }
    values = {
        "finding": finding,
        "subjects": subjects,
        "related": _findings(f"part_of = {own_id}", snapshot, PAGE_ROWS),
        "is_dismissed": finding["finding_id"] in snapshot.project.settings.dismissed,
    }
    return Page("finding.html", f"A finding of {month.in_words}", values, tables)


def _orders(behind: str, role: str) -> str:
    return f"""
        SELECT source AS source_id, order_id "Order", b.line_number "Line", o.order_date "Date",
            coalesce(l.amount, o.total) "Amount",
            o.company_id, nullif(c.name, '(unknown)') "Company", o.supplier_id, nullif(s.name, '(unknown)') "Supplier",
            l.description "Description"
        FROM {behind} b JOIN core.orders o USING (source, order_id)
        LEFT JOIN core.order_lines l USING (source, order_id, line_number)
        JOIN core.companies c ON c.company_id = o.company_id JOIN core.suppliers s ON s.supplier_id = o.supplier_id
        WHERE role = '{role}'
        ORDER BY "Amount" DESC, source, order_id, "Line"
    """


def _undismissed(snapshot: Snapshot) -> str:
    """The warehouse still has those that were dismissed since the last run."""
    return f"finding_id NOT IN ({', '.join(map(literal, ('', *snapshot.project.settings.dismissed)))})"


def _findings(condition: str, snapshot: Snapshot, most: int) -> list[dict[str, Any]]:
    results = snapshot.results
    rows = results.sql(f"FROM findings WHERE {condition} ORDER BY rank LIMIT {most}").to_dicts()
    return [worded(row, results.wording) | {"link": _address(results.month, row)} for row in rows]


def _address(month: Month, finding: dict[str, Any]) -> Address:
    return address("/finding", month=month, id=finding["finding_id"])
