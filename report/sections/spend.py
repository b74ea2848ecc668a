"""The headline figures, and where the money goes."""

from dataclasses import dataclass
from decimal import Decimal

from ...schemas.month import Month
from ...schemas.wording import counted
from .. import charts
from ..blocks import Absent, Block, Figure, Section, listing, percent
from ..queries import MONTHS_SHOWN, SPEND_BY_MONTH
from ..results import Results

_TOTALS = "FROM monthly_changes WHERE source = 'all' AND entity = 'supplier'"


@dataclass(frozen=True)
class Headline:
    label: str
    figure: str
    remark: str


def headlines(results: Results) -> list[Headline]:
    """A figure that the data cannot give is left out; its section says why."""
    totals = results.row(_TOTALS)
    if not totals:
        return [Headline("Spend", "No orders", "in this month")]
    change = _change(results, totals["spend_change"], "last month")
    remark = f"{change}, like for like" if change else "with no last month to compare"
    suppliers = counted(totals["active"], "named supplier")
    amounts = {
        ("Outside the marketplace", "this month"): "SELECT sum(spend) FROM off_marketplace",
        (
            "Possible saving",
            f"on purchases over {results.saving_window}",
        ): "SELECT sum(saving) FROM supplier_consolidation",
        ("With suppliers at risk", "in their last twelve months"): (
            "SELECT sum(spend_at_stake) FROM supplier_status WHERE status = 'at_risk'"
        ),
    }
    return [
        Headline("Spend", results.money(totals["spend"]), remark),
        Headline("Orders", f"{totals['orders']:,}", f"with {suppliers}"),
        *(
            Headline(label, results.money(amount), remark)
            for (label, remark), query in amounts.items()
            if (amount := results.sql(query).item())
        ),
    ]


def _change(results: Results, change: Decimal | None, earlier: str) -> str:
    if change is None:
        return ""
    if not change:
        return f"the same as {earlier}"
    return f"{results.money(abs(change))} {'more' if change > 0 else 'less'} than {earlier}"


def spend(results: Results) -> Section:
    answer = "There are no orders in this month."
    if totals := results.row(_TOTALS):
        changes = (
            _change(results, totals["spend_change"], "last month"),
            _change(results, totals["spend_change_yoy"], "a year ago"),
        )
        answer = f"Spend was {results.money(totals['spend'])}."
        if any(changes):
            answer += f" In sources that cover both months, that is {' and '.join(filter(None, changes))}."
    return Section(
        "Spend",
        "Where does the money go?",
        answer,
        [
            [_over_time(results), _pareto(results)],
            [_largest_suppliers(results), _largest_categories(results)],
            [_duplicates(results)],
            [_splits(results)],
        ],
        steps=("spend_figures", "order_controls"),
    )


def _over_time(results: Results) -> Block:
    title = "Spend by month"
    rows = results.sql(SPEND_BY_MONTH)
    if rows.is_empty():
        return Absent(title, f"There are no orders in the last {MONTHS_SHOWN} months.")
    months = [str(month) for month in Month.parse(min(rows["month"])).through(results.month)]
    caption = "Order totals less credits."
    if rows["source"].unique_counts().n_unique() > 1:
        caption += " The sources cover different months, so one that starts or ends is no change in spend."
    return Figure(title, charts.spend_over_time(rows, months, results.currency), caption)


def _why_no_suppliers(results: Results) -> str:
    return results.why("ABC classes", otherwise="No named supplier has spend in the last twelve months.")


def _pareto(results: Results) -> Block:
    title = "Spend by supplier, last twelve months"
    rows = results.sql("SELECT rank, cumulative_share, abc FROM supplier_abc ORDER BY rank")
    if rows.is_empty():
        return Absent(title, _why_no_suppliers(results))
    few, share, _ = rows.filter(abc="A").row(-1)
    caption = (
        f"{percent(share)} of it goes to the largest {few:,} of {counted(rows.height, 'named supplier')}."
    )
    return Figure(title, charts.pareto(rows.drop("abc"), few), caption)


def _largest_suppliers(results: Results) -> Block:
    rows = results.sql(
        'SELECT supplier_name "Supplier", spend_12m "Spend", share "Share" FROM supplier_abc ORDER BY rank'
    )
    title = "Largest suppliers, last twelve months"
    return listing(results, title, rows, empty=_why_no_suppliers(results), formats={"Share": percent})


def _largest_categories(results: Results) -> Block:
    rows = results.sql("""
        SELECT category "Category", spend_12m "With named suppliers", suppliers "Suppliers"
        FROM supplier_concentration WHERE category IS NOT NULL ORDER BY spend_12m DESC, category
    """)
    return listing(results, "Largest categories, last twelve months", rows, empty=_why_no_suppliers(results))


def _duplicates(results: Results) -> Block:
    rows = results.sql("""
        SELECT company_name "Company", supplier_name "Supplier", earlier_order_date "First ordered",
            order_date "Repeated", total "Amount"
        FROM likely_duplicates ORDER BY total DESC, source, order_id
    """)
    empty = "No order repeats a recent one's company, supplier and amount."
    return listing(results, "Orders that may be duplicates", rows, empty=empty, most=5)


def _splits(results: Results) -> Block:
    rows = results.sql("""
        SELECT buyer_name "Buyer", company_name "Company", supplier_name "Supplier", last_order_date "Last order",
            len(order_ids) "Orders", total "Total"
        FROM split_orders ORDER BY total DESC, source, order_ids
    """)
    empty = results.why("split orders", otherwise="No orders look split to stay under the approval limit.")
    return listing(results, "Orders that may be split", rows, empty=empty, most=5)
