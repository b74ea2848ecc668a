"""The headline figures, and where the money goes."""

from typing import Any, NamedTuple

from ....schemas.month import Month
from ....schemas.view import (
    ACCENT,
    MAIN,
    MONTH_AXIS,
    Block,
    Chart,
    Headline,
    Listing,
    Nothing,
    Remark,
    Results,
    Section,
    Words,
    spend_axis,
    view,
)
from ....schemas.wording import counted, percent, plural
from .comparison import CLOSING, LATE, Comparison, column_of, moves_remark, name_of, offset_remark
from .tables import CLASSES

MONTHS_SHOWN = 24
_MONTH_LABELS, _PARETO_POINTS, _HEIGHT = 6, 100, 190

_BY_MONTH = f"""
    SELECT strftime(t.month, '%Y-%m') AS month, source, sum(t.spend) AS spend
    FROM (SELECT month, source, spend FROM features.trade_monthly
        UNION ALL SELECT month, source, 0 FROM core.coverage) t
    WHERE t.month BETWEEN this_month() - INTERVAL {MONTHS_SHOWN - 1} MONTH AND this_month()
    GROUP BY t.month, source ORDER BY sum(sum(t.spend)) OVER (PARTITION BY source) DESC, source, t.month"""
_PARETO = f"""
    SELECT rank, cumulative_share, rank = max(rank) FILTER (abc = 'A') OVER () AS is_marked FROM supplier_abc
    QUALIFY is_marked OR rank <= {_PARETO_POINTS} OR rank = max(rank) OVER ()
        OR rank % greatest(count(*) OVER () // {_PARETO_POINTS}, 1) = 0
    UNION ALL SELECT 0, 0, false ORDER BY 1"""
_LAST_YEAR = "results.spend_cube WHERE month BETWEEN this_month() - INTERVAL 11 MONTH AND this_month()"
_PARTS = ("company", "category", "supplier")
_LAGS = (12, 1)
"""The month is held against those so many before it."""
_GAPS = f"""
    SELECT month, source, min(detail) FROM meta.checks
    WHERE date_diff('month', month, this_month()) IN {(0, *_LAGS)} AND outcome <> 'passed'
        AND (check_name = 'days_missing' OR check_name = 'orders_swing' AND value < 1) AND source NOT IN ({CLOSING})
    GROUP BY ALL ORDER BY ALL"""
_NO_SUPPLIERS = Nothing("No named supplier has spend in the last twelve months.", [CLASSES])


@view("Summary", "What changed, and where?", place="opening")
def summary(results: Results) -> Section:
    if not (totals := results.row("FROM monthly_changes WHERE source = 'all' AND entity = 'supplier'")):
        return Section(
            "There are no orders in this month.", [], [Headline("Spend", "No orders", "in this month")]
        )
    compared = {lag: results.row(Comparison(results.settings.last_months, 1, lag).total) for lag in _LAGS}
    compared = {lag: total for lag, total in compared.items() if total["months"]}
    changes = {lag: _change(results, lag, total) for lag, total in compared.items()}
    values = totals | {f"size_{lag}": abs(total["change"] or 0) for lag, total in compared.items()}
    lag = max(changes, default=None)
    is_partial = any(not total["is_whole"] for total in compared.values())
    answer = "Spend was {spend:money}. "
    if lag:
        answer += "In sources that cover both months, that is " if is_partial else "That is "
        answer += ", and ".join(change.sentence for change in changes.values()) + "."
        answer += moves_remark(*compared.values())
        if offset := offset_remark(compared[lag], (results.month - lag).in_words):
            answer, values = f"{answer} {offset}", values | {"overall": compared[lag]["overall"]}
    else:
        answer += "There is no earlier month of the same sources to compare it with."
    named = "from {active:count:supplier}" if totals["active"] else "this month"
    headlines = [
        Headline("Spend", Words("{spend:money}", **totals), changes[lag].remark if lag else "this month"),
        Headline("Orders", Words("{orders:,}", **totals), Words(named, **totals)),
    ]
    rows = [[_largest_moves(results, lag)]] if lag else []
    return Section(Words(answer, **values), rows, headlines, warning=_gaps(results))


class _Change(NamedTuple):
    sentence: str
    """A template."""
    remark: str


def _change(results: Results, lag: int, total: dict[str, Any]) -> _Change:
    earlier, change = (results.month - lag).in_words, total["change"]
    if not change:
        # A move cancels a change but never reverses it, so all that is known is the bound.
        is_bound = total["moved"] and total["overall"]
        level = ("no less than" if total["moved"] < 0 else "no more than") if is_bound else "the same as"
        return _Change(f"{level} in {earlier}", f"{level} in {earlier}" + ", like for like" * bool(is_bound))
    share = percent(abs(total["growth"])) if total["growth"] else ""
    than = f"{'more' if change > 0 else 'less'} than in {earlier}"
    sentence = " ".join(filter(None, (f"{{size_{lag}:money}}", share and f"({share})", than)))
    return _Change(sentence, f"{share} {than}".strip() + ", like for like" * (not total["is_whole"]))


def _gaps(results: Results) -> str:
    """The gate only warns of these, since a source may really have been quiet."""
    left_out = (
        f"The source {name} {words}, so changes leave it out."
        for query, words in (
            (CLOSING, "closed during the month"),
            (LATE, "seems to have invoices for marketplace orders that are missing"),
        )
        for name in sorted(results.sql(query)["source"])
    )
    missing = (
        f"Orders may be missing from {source} in {day:%B %Y}: {detail}."
        for day, source, detail in results.sql(_GAPS).iter_rows()
    )
    return " ".join([*left_out, *missing])


def _largest_moves(results: Results, lag: int) -> Listing:
    """A breakdown with one part would only repeat the total."""
    breakdowns = " UNION ALL ".join(
        f"""SELECT {place} AS place, '{part.title()}' AS part, {name_of(part)} AS name, change
        FROM {Comparison(results.settings.last_months, 1, lag).changes_by(column_of(part))} t"""
        for place, part in enumerate(_PARTS)
    )
    query = f"""
        SELECT part "By", first(name ORDER BY change DESC, name) FILTER (change > 0) "Largest rise",
            max(change) FILTER (change > 0) "Up", first(name ORDER BY change, name) FILTER (change < 0) "Largest fall",
            min(change) FILTER (change < 0) "Down"
        FROM ({breakdowns}) GROUP BY place, part HAVING count(*) > 1 AND bool_or(change <> 0) ORDER BY place"""
    return Listing(
        f"Against {(results.month - lag).in_words}",
        query,
        Nothing("No company, category or supplier stands out."),
        {"Up": "change", "Down": "change"},
    )


@view("Spend", "Where does the money go?")
def spend(results: Results) -> Section:
    period, comparison = _period(results), Comparison(results.settings.last_months, 12, 12)
    year = results.row(
        f"SELECT (SELECT coalesce(sum(spend), 0) FROM {_LAST_YEAR}) AS spend, * FROM ({comparison.total})"
    )
    answer = "Spend was {spend:money} " + (period if period == "this month" else f"in the {period}") + "."
    is_whole = year["is_whole"]
    if year["change"] is not None:
        change = "{change:change}" + " ({growth:growth})" * (year["growth"] is not None)
        answer += (
            f" That is {change} on the year before."
            if is_whole
            else f" Like for like, that is {change}: changes here compare only the {{months:count:month}} "
            "and the sources that the data covers in both years."
        )
        answer += f"{moves_remark(year)} {offset_remark(year, 'the year before')}".rstrip()
    months = year["months"] if year["change"] is not None else 0
    counts = ", ".join(f"count(DISTINCT {column_of(part)}) AS {part}" for part in _PARTS)
    parts = [
        part
        for part, count in results.row(f"SELECT {counts} FROM {_LAST_YEAR}").items()
        if count > 1 or part == "category"
    ]
    rows = [
        [_over_time(results), _pareto(results, period)],
        *([_largest(comparison, part, period, months, is_whole)] for part in parts),
    ]
    return Section(Words(answer, **year), rows)


def _largest(comparison: Comparison, part: str, period: str, months: int, is_whole: bool) -> Listing:
    """`months` is how many of them can be compared."""
    column, compares = column_of(part), months > 0
    change = "Change" if is_whole else f"Change in the {counted(months, 'month')} compared"
    compared = 'coalesce(before, 0) "Year before", ' * is_whole + (
        f'change "{change}", CASE WHEN before > 0 THEN change / before END "In percent"'
    )
    query = f"""
        SELECT {f"{column}, " * (part != "category")}{name_of(part)} "{part.title()}", spend "Spend",
            spend / nullif(sum(spend) OVER (), 0) "Share", {compared * compares}
        FROM (SELECT {column}, sum(spend) AS spend FROM {_LAST_YEAR} GROUP BY 1) t
        {f"LEFT JOIN {comparison.changes_by(column)} USING ({column})" * compares}
        ORDER BY spend DESC, {column}"""
    formats = {"Share": "percent", change: "change", "In percent": "growth"}
    return Listing(f"Largest {plural(part)}, {period}", query, Nothing("There was no spend."), formats)


def _period(results: Results) -> str:
    """Twelve months, unless the history is shorter."""
    first = results.sql("SELECT min(month) FROM results.spend_cube WHERE month <= this_month()").item()
    months = len(Month.of(first).through(results.month)) if first else 1
    return "last twelve months" if months >= 12 else f"last {months} months" if months > 1 else "this month"


def _over_time(results: Results) -> Block:
    title = "Spend by month"
    if (rows := results.sql(_BY_MONTH)).is_empty():
        return Remark(title, f"There are no orders in the last {MONTHS_SHOWN} months.")
    months = [str(month) for month in Month.parse(min(rows["month"])).through(results.month)]
    caption = "Order totals less credits."
    if len(rows) < rows["source"].n_unique() * rows["month"].n_unique():
        caption += " The sources cover different months, so one that starts or ends is no change in spend."
    legend = {"title": "Source", "columns": 3, "labelLimit": 100} if rows["source"].n_unique() > 1 else None
    labelled = months[:: -((len(months) - 1) // _MONTH_LABELS + 1)]
    encoding = {
        "x": MONTH_AXIS | {"scale": {"domain": months}, "axis": {"values": labelled, "labelAngle": 0}},
        "y": spend_axis(results.settings.currency),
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
    caption = (
        "{share:percent} of the spend with named suppliers goes to the largest {few:,} of {suppliers:,}."
    )
    return Chart(title, _PARETO, spec, Words(caption, **counts))
