"""Suppliers that are lost, or about to be."""

from ....schemas.view import Bars, Block, Headline, Listing, Nothing, Remark, Results, Section, Words, view
from .findings import NEWS_MONTHS
from .tables import ACTIVE, AT_RISK, LOST, MOVED, RISK, STATUS

RISKS_SHOWN = 6

_COUNTS = f"""
    SELECT count(*) AS seen, count(loss_risk) AS rated,
        count(*) FILTER (status = '{LOST}') AS lost, count(*) FILTER (status = '{MOVED}') AS moved,
        count(*) FILTER (status = '{AT_RISK}') AS at_risk, sum(spend_at_stake) FILTER (status = '{AT_RISK}') AS at_stake
    FROM supplier_status"""
_GONE = f"""
    SELECT supplier_id, successor_id, supplier_name "Supplier", explanation "What happened",
        successor_name "Successor", spend_at_stake "Spend in its last 12 months"
    FROM supplier_status
    WHERE status IN ('{LOST}', '{MOVED}') AND status_since > this_month() - INTERVAL {NEWS_MONTHS} MONTH
    ORDER BY spend_at_stake DESC, supplier_id"""


@view("Suppliers", "Which suppliers are lost or about to be, and why?", ("supplier",))
def suppliers(results: Results) -> Section:
    if not (counts := results.row(_COUNTS))["seen"]:
        return Section(Nothing("No marketplace order names a supplier.", [STATUS]))
    answer = "Of {seen:count:supplier} tracked so far: {lost:,} lost"
    answer += ", {moved:,} moved off the marketplace" * bool(counts["moved"])
    answer += " and {at_risk:,} at risk." if counts["rated"] else "."
    gone = Listing(
        f"Lost or moved in the last {NEWS_MONTHS} months",
        _GONE,
        Nothing("No supplier was lost or moved in that time."),
    )
    at_stake = Headline(
        "Spend with suppliers at risk", Words("{at_stake:money}", **counts), "in their last twelve months"
    )
    return Section(
        Words(answer, **counts),
        [_at_risk(results, counts["at_risk"] > 0), [gone]],
        [at_stake] * bool(counts["at_stake"]),
    )


def _at_risk(results: Results, is_any: bool) -> list[Block]:
    chosen = (
        f"status = '{AT_RISK}' ORDER BY spend_at_stake"
        if is_any
        else f"status = '{ACTIVE}' AND loss_risk IS NOT NULL ORDER BY loss_risk"
    )
    ranked = f"FROM supplier_status WHERE {chosen} DESC, supplier_id"
    if results.sql(f"{ranked} LIMIT 1").is_empty():
        return [Remark("Suppliers at risk", Nothing("No supplier is at risk.", [RISK]))]
    why = "coalesce(nullif(concat_ws('; ', indicator_1, indicator_2), ''), explanation)"
    return [
        Bars(
            "Suppliers at risk, by the trade at stake" if is_any else "None is at risk; these come closest",
            f"SELECT supplier_id, supplier_name AS label, spend_at_stake AS value, loss_risk {ranked} "
            f"LIMIT {RISKS_SHOWN}",
            f"Spend in its last twelve months of trade ({results.settings.currency})",
            "{value:money} · {loss_risk:percent} risk",
        ),
        Listing(
            "What the risk rests on",
            f'SELECT supplier_id, supplier_name "Supplier", {why} "Why" {ranked}',
            most=RISKS_SHOWN,
        ),
    ]
