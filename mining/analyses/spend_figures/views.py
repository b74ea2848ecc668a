"""The headline figures, and where the money goes."""

from decimal import Decimal

from ....schemas.month import Month
from ....schemas.view import (
    ACCENT,
    MAIN,
    SHORT_AMOUNT,
    Block,
    Chart,
    Headline,
    Listing,
    Nothing,
    Remark,
    Results,
    Section,
    Words,
    view,
)
from .tables import CLASSES

MONTHS_SHOWN = 24
_MONTH_LABELS, _PARETO_POINTS, _HEIGHT = 6, 100, 190

_BY_MONTH = f"""
    SELECT strftime(month, '%Y-%m') AS month, source, spend FROM results.monthly_changes c
    WHERE source <> 'all' AND entity = 'supplier'
        AND c.month BETWEEN this_month() - INTERVAL {MONTHS_SHOWN - 1} MONTH AND this_month()
    ORDER BY sum(spend) OVER (PARTITION BY source) DESC, source, c.month"""
_PARETO = f"""
    SELECT rank, cumulative_share, rank = max(rank) FILTER (abc = 'A') OVER () AS is_marked FROM supplier_abc
    QUALIFY is_marked OR rank <= {_PARETO_POINTS} OR rank = max(rank) OVER ()
        OR rank % greatest(count(*) OVER () // {_PARETO_POINTS}, 1) = 0
    UNION ALL SELECT 0, 0, false ORDER BY 1"""
_SUPPLIERS = """
    SELECT supplier_id, supplier_name "Supplier", spend_12m "Spend", share "Share" FROM supplier_abc ORDER BY rank"""
_LAST_YEAR = "results.spend_cube WHERE month BETWEEN this_month() - INTERVAL 11 MONTH AND this_month()"
_CATEGORIES = f"""
    SELECT category "Category", spend "Spend", coalesce(suppliers, 0) "Named suppliers"
    FROM (SELECT category, sum(spend) AS spend FROM {_LAST_YEAR} GROUP BY category)
    LEFT JOIN (SELECT category, suppliers FROM supplier_concentration) USING (category)
    ORDER BY spend DESC, category"""
_NO_SUPPLIERS = Nothing("No named supplier has spend in the last twelve months.", [CLASSES])


@view("Spend", "Where does the money go?")
def spend(results: Results) -> Section:
    period = _period(results)
    rows = [
        [_over_time(results), _pareto(results, period)],
        [
            Listing(f"Largest suppliers, {period}", _SUPPLIERS, _NO_SUPPLIERS, {"Share": "percent"}),
            Listing(f"Largest categories, {period}", _CATEGORIES),
        ],
    ]
    totals = results.row("""
        SELECT *, abs(spend_change) AS size, abs(spend_change_yoy) AS size_yoy
        FROM monthly_changes WHERE source = 'all' AND entity = 'supplier'""")
    if not totals:
        return Section(
            "There are no orders in this month.", rows, [Headline("Spend", "No orders", "in this month")]
        )
    monthly = _change(totals["spend_change"], "size", "last month")
    changes = " and ".join(
        filter(None, (monthly, _change(totals["spend_change_yoy"], "size_yoy", "a year ago")))
    )
    answer = "Spend was {spend:money}." + f" In sources that cover both months, that is {changes}." * bool(
        changes
    )
    remark = f"{monthly}, like for like" if monthly else "with no last month to compare"
    headlines = [
        Headline("Spend", Words("{spend:money}", **totals), Words(remark, **totals)),
        Headline(
            "Orders", Words("{orders:,}", **totals), Words("with {active:count:named supplier}", **totals)
        ),
    ]
    return Section(Words(answer, **totals), rows, headlines)


def _period(results: Results) -> str:
    """Twelve months, unless the history is shorter."""
    first = results.sql("SELECT min(month) FROM results.spend_cube WHERE month <= this_month()").item()
    months = len(Month.of(first).through(results.month)) if first else 1
    return "last twelve months" if months >= 12 else f"last {months} months" if months > 1 else "this month"


def _change(change: Decimal | None, size: str, earlier: str) -> str:
    """A template, in which `size` names the change without its sign."""
    if change is None:
        return ""
    return (
        f"{{{size}:money}} {'more' if change > 0 else 'less'} than {earlier}"
        if change
        else f"the same as {earlier}"
    )


def _over_time(results: Results) -> Block:
    title = "Spend by month"
    if (rows := results.sql(_BY_MONTH)).is_empty():
        return Remark(title, f"There are no orders in the last {MONTHS_SHOWN} months.")
    months = [str(month) for month in Month.parse(min(rows["month"])).through(results.month)]
    caption = "Order totals less credits."
    if rows["source"].unique_counts().n_unique() > 1:
        caption += " The sources cover different months, so one that starts or ends is no change in spend."
    legend = {"title": "Source", "columns": 3, "labelLimit": 100} if rows["source"].n_unique() > 1 else None
    labelled = months[:: -((len(months) - 1) // _MONTH_LABELS + 1)]
    encoding = {
        "x": {
            "field": "month",
            "type": "ordinal",
            "title": "Month",
            "scale": {"domain": months},
            "axis": {"values": labelled, "labelAngle": 0},
        },
        "y": {
            "field": "spend",
            "type": "quantitative",
            "title": f"Spend ({results.settings.currency})",
            "axis": {"labelExpr": SHORT_AMOUNT, "tickCount": 5},
        },
        "color": {"field": "source", "type": "nominal", "legend": legend, "sort": None},
    }
    spec = {"mark": "bar", "encoding": encoding, "height": _HEIGHT - (20 if legend else 0)}
    return Chart(title, _BY_MONTH, spec, caption)


def _pareto(results: Results, period: str) -> Block:
    title = f"Spend by supplier, {period}"
    counts = results.row("""
        SELECT count(*) AS suppliers, count(*) FILTER (abc = 'A') AS few,
            max(cumulative_share) FILTER (abc = 'A') AS share
        FROM supplier_abc""")
    if not counts["suppliers"]:
        return Remark(title, _NO_SUPPLIERS)
    spec = {
        "height": _HEIGHT,
        "encoding": {
            "x": {
                "field": "rank",
                "type": "quantitative",
                "title": "Number of suppliers, largest first",
                "axis": {"format": ",d", "tickCount": min(5, counts["suppliers"]), "grid": False},
                "scale": {"nice": False},
            },
            "y": {
                "field": "cumulative_share",
                "type": "quantitative",
                "title": "Share of spend",
                "axis": {"format": "%", "tickCount": 5},
            },
        },
        "layer": [
            {"mark": {"type": "area", "opacity": 0.12, "line": {"color": MAIN}}},
            {
                "mark": {"type": "circle", "size": 70, "color": ACCENT, "opacity": 1},
                "transform": [{"filter": "datum.is_marked"}],
            },
        ],
    }
    caption = "{share:percent} of it goes to the largest {few:,} of {suppliers:count:named supplier}."
    return Chart(title, _PARETO, spec, Words(caption, **counts))
