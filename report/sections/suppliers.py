"""Suppliers that are lost, or about to be."""

import polars as pl

from ...schemas.tables.supplier_status import ACTIVE, AT_RISK, LOST, MOVED
from ...schemas.wording import counted
from .. import charts
from ..blocks import Absent, Block, Figure, Section, listing, percent
from ..results import Results

RECENT_MONTHS = 3
RISKS_SHOWN = 6


def lost_suppliers(results: Results) -> Section:
    heading = ("Suppliers", "Which suppliers are lost or about to be, and why?")
    steps = ("supplier_status",)
    counts = dict(results.sql("SELECT status, count(*) FROM supplier_status GROUP BY 1").iter_rows())
    if not counts:
        why = results.why("supplier status", otherwise="No marketplace order names a supplier.")
        return Section(*heading, why, steps=steps)
    moved = f", {counts[MOVED]:,} moved off it" if MOVED in counts else ""
    answer = (
        f"Of {counted(sum(counts.values()), 'supplier')} seen on the marketplace so far: "
        f"{counts.get(LOST, 0):,} lost{moved} and {counts.get(AT_RISK, 0):,} at risk."
    )
    return Section(
        *heading,
        answer,
        [_at_risk(results, AT_RISK in counts), [_gone(results)], [_portraits(results)]],
        steps,
    )


def _at_risk(results: Results, any_at_risk: bool) -> list[Block]:
    title = (
        "Suppliers at risk, by the trade at stake" if any_at_risk else "None is at risk; these come closest"
    )
    chosen = (
        f"status = '{AT_RISK}' ORDER BY spend_at_stake DESC"
        if any_at_risk
        else f"status = '{ACTIVE}' AND loss_risk IS NOT NULL ORDER BY loss_risk DESC"
    )
    rows = results.sql(f"""
        SELECT supplier_name AS label, spend_at_stake AS value, loss_risk,
            coalesce(nullif(concat_ws('; ', indicator_1, indicator_2), ''), explanation) AS why
        FROM supplier_status WHERE {chosen}, supplier_id
    """)
    if rows.is_empty():
        return [Absent("Suppliers at risk", results.why("loss risk", otherwise="No supplier is at risk."))]
    largest = rows.head(RISKS_SHOWN)
    figures = [
        results.money(amount) + ("" if risk is None else f" · {percent(risk)} risk")
        for amount, risk in largest.select("value", "loss_risk").iter_rows()
    ]
    axis = f"Spend in its last twelve months of trade ({results.currency})"
    chart = charts.bars(largest.with_columns(figure=pl.Series(figures)), axis)
    reasons = rows.select(Supplier="label", Why="why")
    return [
        Figure(title, chart),
        listing(results, "What the risk rests on", reasons, empty="", most=RISKS_SHOWN),
    ]


def _gone(results: Results) -> Block:
    rows = results.sql(
        """SELECT supplier_name "Supplier", explanation "What happened", successor_name "Successor",
            spend_at_stake "Its last 12 months"
        FROM supplier_status WHERE status IN (?, ?) AND status_since > ? ORDER BY spend_at_stake DESC, supplier_id""",
        LOST,
        MOVED,
        (results.month - RECENT_MONTHS).first_day,
    )
    title = f"Lost or moved in the last {RECENT_MONTHS} months"
    return listing(results, title, rows, empty="No supplier was lost or moved in that time.")


def _portraits(results: Results) -> Block:
    rows = results.sql("""
        SELECT rule "Three months ago", covered "Suppliers", confidence "No order since"
        FROM class_rules WHERE subject = 'supplier loss' ORDER BY rank
    """)
    title = "What those that fell silent had in common"
    empty = results.why("rules for supplier loss", otherwise="No short rule sets them apart.")
    return listing(results, title, rows, empty=empty, formats={"No order since": percent})
