"""Which changes in spend are worth explaining: against last year, against the usual month, and new suppliers."""

from collections.abc import Iterator
from math import comb
from typing import Any

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.table import Type
from ....schemas.tables.columns import ALL_SOURCES, UNKNOWN
from ....schemas.tables.features import MISSING, SOURCE_MONTHS, SUPPLIER_MONTHLY
from ....schemas.wording import listed
from ...features.coverage import comparable_with, without_gaps
from .breakdown import is_left_out, monthly_spend, own_rows, pair_spend, parts, rates_and_credits, totals
from .counterparts import HISTORY_MONTHS, counterparts
from .moves import LastMonths, began_or_closed, is_mostly_moved, moved_trade
from .step import MOVERS_EACH_WAY, USUAL_MONTHS
from .tables import CHANGE_PARTS, CURRENCY_TOTALS, GROWTH, MOVERS, NEW, SPEND_CHANGES, USUAL, VOLUMES, YEAR

# Large is this share of all spend in the period, and this much of the entity's own a year before.
LARGE, MARKED = 0.001, 0.2
# Ten months of twelve, or six of six.
STEADY_CHANCE = 0.02
# Seven of eight, or five of five, will do for spend that has doubled or halved.
STEEP_CHANCE = 0.05
# Where orders are few and large, no change is steady. This share of all spend is worth a look all the same.
HUGE = 0.02
# Whoever orders in fewer months of the year has no usual level to leave.
REGULAR_MONTHS = 9
# Nor is there a level to fall from, if an earlier month was below this share of the usual.
NEAR_ZERO = 0.25
# A company without spend in this many months at the start of a period had not yet opened.
OPENING_MONTHS = 3
# Until a source has this much history, a first order is only the first that was seen.
KNOWN_MONTHS = 6

Covered = dict[str, set[Month]]
Gaps = list[tuple[str, Month]]
Comparison = dict[str, Any]

_COMPARISON = SPEND_CHANGES.schema | {
    "entity_id": pl.Categorical(),
    "earlier_last": pl.Date,
    "usual_spend": Type.DECIMAL.polars,
}
_ENTITY = ("entity", "entity_id")
_FROM_ORDERS = (
    "month", "spend", "earlier_spend", "change", "rate_effect", "credits", "orders", "earlier_orders",
    "counterpart_id", "silent_after",
)  # fmt: skip


@step(
    reads={
        "volumes": Read(VOLUMES, months=HISTORY_MONTHS, coded=True),
        "currencies": Read(CURRENCY_TOTALS, months=HISTORY_MONTHS, coded=True),
        "coverage": Read(SOURCE_MONTHS, months=HISTORY_MONTHS),
        "movers": Read(MOVERS, where="is_unusual"),
        "suppliers": Read(SUPPLIER_MONTHLY, ("source", "supplier_id", "first_order_date", "spend_12m")),
    },
    writes=[SPEND_CHANGES, CHANGE_PARTS],
    settings=["last_months"],
)
def spend_changes(
    month: Month,
    last_months: LastMonths,
    volumes: pl.DataFrame,
    currencies: pl.DataFrame,
    coverage: pl.DataFrame,
    movers: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    alike = comparable_with(month, coverage)
    comparable, unlike = volumes, coverage.join(alike, on=("month", "source"), how="anti")
    for day, source in unlike["month", "source"].iter_rows():
        comparable, currencies = (rows.remove(month=day, source=source) for rows in (comparable, currencies))
    covered = _by_source(alike)
    pairs = pair_spend(comparable)
    monthly, length = monthly_spend(pairs), _comparable_months(covered, month)
    in_year = _covering(covered, month, length)
    gaps = [(source, Month.of(day)) for source, day in alike.drop_nulls("gap")["source", "month"].iter_rows()]
    left_out = _left_out(gaps, in_year, (month - (length - 1)).through(month), (0, 12))
    moved = _moved_in_a_year(
        pairs.remove(is_left_out(left_out)), coverage, last_months, in_year, month, length
    )
    # A source has spend in the month in which it starts, though it does not cover it.
    present = _by_source(
        pl.concat(rows["month", "source"].unique().cast({"source": pl.String}) for rows in (alike, monthly))
    )
    year = suppliers.filter(source=ALL_SOURCES)["spend_12m"].sum()
    chosen = [
        *(_against_last_year(monthly, moved, in_year, present, left_out, month, length) if length else ()),
        *_against_usual(movers, _by_source(without_gaps(alike)), present, gaps, month, LARGE * float(year)),
        *_new_suppliers(suppliers, monthly, coverage, month),
    ]
    outputs = (
        notes({}, {GROWTH: not_compared(left_out)} if left_out else {})
        if length
        else notes(
            {
                GROWTH: "No source covers both this month and the same one last year. It takes last year's exports."
            }
        )
    )
    if not chosen:
        return outputs
    compared = pl.DataFrame(chosen, schema=_COMPARISON).drop(_FROM_ORDERS).with_row_index("place")
    own = own_rows(compared, comparable, volumes)
    changes = totals(compared, own).join(rates_and_credits(compared, currencies), on="place", how="left")
    changes = changes.join(counterparts(changes, own, comparable, monthly, month), on="place", how="left")
    changes = changes.join(_silent(monthly, coverage, month), on=_ENTITY, how="left")
    return outputs | {SPEND_CHANGES: changes, CHANGE_PARTS: parts(changes, own)}


def _silent(monthly: pl.DataFrame, coverage: pl.DataFrame, month: Month) -> pl.DataFrame:
    """Those without spend this month in any source, unless a gap may hide it."""
    is_whole = coverage.filter(month=month.first_day, gap=MISSING).is_empty()
    last = monthly.filter(pl.col("spend") != 0).group_by(_ENTITY).agg(silent_after=pl.max("month"))
    return last.filter(pl.col("silent_after") < month.first_day, is_whole)


def _by_source(coverage: pl.DataFrame) -> Covered:
    spans = coverage.group_by("source").agg("month").sort("source")
    return {source: {*map(Month.of, days)} for source, days in spans.iter_rows()}


def _periods(present: Covered, sources: list[str], first: Month, earlier: list[Month]) -> Comparison:
    left_out = (months for source, months in present.items() if source not in sources)
    return {
        "sources": sources,
        "has_all_sources": all(max(months) < first and months.isdisjoint(earlier) for months in left_out),
        "first_month": first.first_day,
        "earlier_first": earlier[0].first_day,
        "earlier_last": earlier[-1].first_day,
    }


def not_compared(left_out: list[str]) -> str:
    return f"Left out, because a source's spend in a month is not fully known: {listed(left_out, 6)}."


def _left_out(gaps: Gaps, sources: list[str], months: list[Month], lags: tuple[int, ...] = (0,)) -> list[str]:
    """A gap is left out on both sides: with each of `months` go those `lags` before it."""
    return [
        f"{source} {month - lag}"
        for source in sources
        for month in months
        if any((source, month - lag) in gaps for lag in lags)
        for lag in reversed(lags)
    ]


def _covering(covered: Covered, month: Month, length: int) -> list[str]:
    needed = {month - back - year for back in range(length) for year in (0, 12)}
    return [source for source, months in covered.items() if needed <= months]


def _comparable_months(covered: Covered, month: Month) -> int:
    return next((length for length in range(12, 0, -1) if _covering(covered, month, length)), 0)


def _moved_in_a_year(
    pairs: pl.DataFrame,
    coverage: pl.DataFrame,
    last_months: LastMonths,
    compared: list[str],
    month: Month,
    length: int,
) -> pl.LazyFrame:
    day, spend, is_alike = pl.col("month"), pl.col("spend").cast(pl.Float64), pl.col("source").is_in(compared)
    is_now = day > (month - length).first_day
    rows = (
        pairs.lazy()
        .filter(is_now | day.is_between((month - length - 11).first_day, (month - 12).first_day))
        .with_columns(change=pl.when(is_now).then(spend).otherwise(-spend))
    )
    later = pl.when(is_now).then(day).otherwise(day.dt.offset_by("1y"))
    is_other = began_or_closed(coverage, last_months, later.dt.offset_by("-1y"), later)
    others = rows.filter(~is_alike).collect().filter(is_other).lazy()
    return pl.concat(
        moved_trade(rows.filter(is_alike), others, entity).with_columns(entity=pl.lit(entity))
        for entity in ("company", "supplier")
    )


def _against_last_year(
    monthly: pl.DataFrame,
    moved: pl.LazyFrame,
    sources: list[str],
    present: Covered,
    left_out: list[str],
    month: Month,
    length: int,
) -> Iterator[Comparison]:
    first = month - (length - 1)
    periods = _periods(present, sources, first, (first - 12).through(month - 12))
    monthly = monthly.remove(is_left_out(left_out))
    is_now = pl.col("month") >= first.first_day
    is_earlier = pl.col("month").is_between(periods["earlier_first"], periods["earlier_last"])
    change = pl.col("change")
    largest = (
        _yearly_changes(monthly.filter(is_now | is_earlier, pl.col("source").is_in(sources)), is_now)
        .with_columns(whole=pl.sum("now").over("entity"))
        .join(moved.collect(), on=_ENTITY, how="left")
        .filter(change != 0, pl.col("entity_id") != UNKNOWN)
        .remove(is_mostly_moved())
        .sort(-change.abs(), "entity_id")
        .filter(pl.int_range(pl.len()).over("entity", change > 0) < MOVERS_EACH_WAY)
    )
    for row in largest.iter_rows(named=True):
        size, earlier, has_grown = abs(float(row["change"])), float(row["earlier"]), row["change"] > 0
        chance = _sign_test(
            row["months_up" if has_grown else "months_down"], row["months_up"] + row["months_down"]
        )
        unmoved = min(size, abs(float(row["change"]) - (row["moved"] or 0)))
        is_large = earlier > 0 and unmoved >= max(LARGE * float(row["whole"]), MARKED * earlier)
        is_lumpy = abs(row["best" if has_grown else "worst"]) >= size / 2
        is_steady, is_huge = chance <= STEADY_CHANCE, size >= HUGE * float(row["whole"])
        lower, higher = sorted((row["now"], row["earlier"]))
        is_steep = chance <= STEEP_CHANCE and higher >= 2 * lower
        is_notable = (
            is_large and (is_steady or is_steep or is_huge) and not is_lumpy and _is_going(row, first, month)
        )
        yield (
            row
            | periods
            | {"comparison": YEAR, "left_out": left_out, "chance": chance, "is_notable": is_notable}
        )


def _yearly_changes(monthly: pl.DataFrame, is_now: pl.Expr) -> pl.DataFrame:
    spend, change = pl.col("spend"), pl.col("change")
    traded = pl.when(spend > 0).then("month")
    return (
        monthly.lazy()
        .with_columns(now=pl.when(is_now).then(spend), earlier=pl.when(~is_now).then(spend))
        .group_by(*_ENTITY, pl.col("month").dt.month())
        .agg(pl.sum("now", "earlier"), began=traded.min(), ended=traded.max())
        .with_columns(change=pl.col("now") - pl.col("earlier"))
        .group_by(_ENTITY)
        .agg(
            pl.sum("now", "earlier", "change"),
            pl.min("began"),
            pl.max("ended"),
            months_up=(change > 0).sum(),
            months_down=(change < 0).sum(),
            best=change.max(),
            worst=change.min(),
        )
        .collect()
    )


def _is_going(row: Comparison, first: Month, month: Month) -> bool:
    """Trade that ended long ago is old news, and a company that opened during the earlier period has not grown."""
    has_opened = row["entity"] == "company" and Month.of(row["began"]) >= first - 12 + OPENING_MONTHS
    return Month.of(row["ended"]) > month - USUAL_MONTHS and not (has_opened and row["change"] > 0)


def _sign_test(heads: int, tosses: int) -> float:
    return sum(comb(tosses, count) for count in range(heads, tosses + 1)) / 2**tosses


def _against_usual(
    movers: pl.DataFrame, covered: Covered, present: Covered, gaps: Gaps, month: Month, large: float
) -> Iterator[Comparison]:
    recent = {*(month - USUAL_MONTHS).through(month - 1)}
    sources = [source for source, months in covered.items() if month in months and months & recent]
    # A buyer's move shows in its company's.
    for row in movers.filter(pl.col("entity") != "buyer").iter_rows(named=True):
        has_level = row["change"] > 0 or row["lowest_spend"] >= NEAR_ZERO * float(row["usual_spend"]) > 0
        is_notable = has_level and row["active_months"] >= REGULAR_MONTHS and abs(row["change"]) >= large
        earlier = Month.of(row["usual_from"]).through(month - 1)
        periods = _periods(present, sources, month, earlier) | {"left_out": _left_out(gaps, sources, earlier)}
        yield row | periods | {"comparison": USUAL, "is_notable": is_notable}


def _new_suppliers(
    suppliers: pl.DataFrame, monthly: pl.DataFrame, coverage: pl.DataFrame, month: Month
) -> Iterator[Comparison]:
    spend, day = pl.col("spend_12m"), pl.col("month")
    covered, observed = _by_source(coverage), _by_source(coverage.filter(pl.col("gap").ne_missing(MISSING)))
    unnamed = monthly.filter(entity="supplier", entity_id=UNKNOWN)
    large = (
        # Only the row for all sources remembers an order in a source that has since closed.
        suppliers.with_columns(pl.min("first_order_date").over("supplier_id"))
        .filter(pl.col("source").is_in(list(covered)))
        .group_by("supplier_id")
        .agg(spend.sum(), pl.min("first_order_date"), "source", parts=spend)
        .filter(spend.cast(pl.Float64) >= LARGE * spend.sum().cast(pl.Float64), spend > 0)
        .sort(-spend, "supplier_id")
        .head(MOVERS_EACH_WAY)
        .filter(pl.col("first_order_date") >= (month - 11).first_day, pl.col("supplier_id") != UNKNOWN)
    )
    for row in large.iter_rows(named=True):
        first = Month.of(row["first_order_date"])
        by_source = zip(row["source"], row["parts"], strict=True)
        paid = monthly.filter(pl.col("spend") > 0, entity="supplier", entity_id=row["supplier_id"])
        is_lone = paid["month"].n_unique() <= 1
        seen = sum(
            part for source, part in by_source if _was_watched(observed.get(source, set()), first, is_lone)
        )
        # It has no spend in the months before, but whoever it replaces has.
        earlier = (first - (month.since(first) + 1)).through(first - 1)
        since_then, since = (
            float(unnamed.filter(day >= start.first_day)["spend"].sum()) for start in (earlier[0], first)
        )
        # Where as much spend without a name has ended, the export may only have begun to name it.
        was_unnamed = 2 * (since_then - since) > max(float(row["spend_12m"]), 4 * since)
        if 2 * seen > row["spend_12m"] and not was_unnamed:
            subject = {"comparison": NEW, "entity": "supplier", "entity_id": row["supplier_id"]}
            yield (
                subject
                | _periods(covered, list(covered), first, earlier)
                | {"left_out": [], "is_notable": True}
            )


def _was_watched(observed: set[Month], first: Month, is_lone: bool) -> bool:
    """Whether a source would have shown orders before `first`. A lone payment may come yearly."""
    has_history = sum(month < first for month in observed) >= KNOWN_MONTHS
    return has_history and (not is_lone or first - 12 in observed)
