"""Question 3: what changed this month, and who moved most by money? The segments step says who changed kind."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.project import Settings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.table import Type
from ....schemas.tables.columns import ALL_SOURCES, ENTITIES, UNKNOWN
from ....schemas.tables.features import CLOSED, PANELS, SOURCE_MONTHS, TRADE
from ....schemas.wording import listed
from ...features.ages import months_since
from ...features.coverage import comparable_with, without_gaps
from .moves import PAIR, LastMonths, began_or_closed, is_mostly_moved, moved_trade
from .tables import MONTHLY_CHANGES, MOVERS, MOVES

USUAL_MONTHS = 6
MOVERS_EACH_WAY = 20
# Unusual is this many times the highest earlier month, or as far below the lowest.
BEYOND = 1.5
FEWEST_EARLIER_MONTHS = 3
# The season is read from at least this many entities with at least this many orders a month.
FEWEST_PEERS, REGULAR_ORDERS = 10, 2
# A source with this share of an entity's spend is one of its main ones.
MAIN_SHARE = 0.1

_COLUMNS = ("month", "source", "orders", "spend", "spend_change", "spend_change_yoy", "tenure_months")


def _months_of_trade(settings: Settings) -> int:
    """With one source, no trade can move."""
    return USUAL_MONTHS + 1 if len(settings.sources) > 1 else 1


@step(
    reads={
        **{entity: Read(PANELS[entity], (f"{entity}_id", *_COLUMNS), months=13) for entity in ENTITIES},
        "coverage": Read(SOURCE_MONTHS, months=13),
        "trade": Read(TRADE, ("month", "source", *PAIR, "buyer_id", "spend"), _months_of_trade, coded=True),
    },
    writes=[MONTHLY_CHANGES, MOVERS],
    settings=["last_months"],
)
def development(
    month: Month, last_months: LastMonths, coverage: pl.DataFrame, trade: pl.DataFrame, **panels: pl.DataFrame
) -> Outputs:
    earlier = coverage.filter(pl.col("month") < month.first_day)
    starting = (
        coverage.filter(month=month.first_day).join(earlier, on="source", how="anti")["source"].to_list()
    )
    alike = without_gaps(comparable_with(month, coverage))
    is_other = began_or_closed(coverage, last_months, pl.lit((month - 1).first_day), pl.lit(month.first_day))
    is_other |= pl.col("source").is_in(coverage.filter(gap=CLOSED)["source"].to_list())
    others = trade.filter(is_other)
    shared = (
        trade.join(others, on=PAIR, how="semi")
        .cast({pl.Categorical: pl.String})
        .with_columns(is_other=is_other)
    )
    changes, movers = [], []
    for entity, panel in panels.items():
        panel = panel.rename({f"{entity}_id": "entity_id"})
        label = pl.lit(entity).alias("entity")
        changes.append(_changes(panel.filter(month=month.first_day), starting).with_columns(label))
        movers.append(_movers(panel, alike, shared, entity, month).with_columns(label))
    outputs = {MONTHLY_CHANGES: pl.concat(changes), MOVERS: pl.concat(movers)}
    if earlier.is_empty():
        return outputs | notes({MOVES: "There is no earlier month to compare with."})
    if gaps := sorted(coverage.drop_nulls("gap").filter(month=month.first_day)["source"]):
        note = {
            MOVES: f"The month's changes leave out {listed(gaps)}, whose spend in {month} is not fully known."
        }
        return outputs | (notes({}, note) if month.first_day in alike["month"] else notes(note))
    return outputs


def _changes(now: pl.DataFrame, starting: list[str]) -> pl.DataFrame:
    """When a source starts, everyone in it is first seen, and nobody can be called new."""
    known = pl.col("entity_id") != UNKNOWN
    # Orders from a source's first, partial month are only in the rows for all sources.
    is_covered = pl.len().over("entity_id") > 1
    changes = (
        pl.when(pl.col(name).count() > 0).then(pl.col(name).sum())
        for name in ("spend_change", "spend_change_yoy")
    )
    totals = (
        now.with_columns(is_covered=is_covered)
        .group_by("source")
        .agg(
            pl.col("orders", "spend").sum(),
            *changes,
            active=(known & (pl.col("orders") > 0)).sum(),
            new=(known & pl.col("is_covered") & (pl.col("tenure_months") == 0)).sum(),
        )
    )
    unknowable = [*starting, ALL_SOURCES] if starting else []
    return totals.with_columns(new=pl.when(~pl.col("source").is_in(unknowable)).then("new"))


def _movers(
    panel: pl.DataFrame, coverage: pl.DataFrame, trade: pl.DataFrame, entity: str, month: Month
) -> pl.DataFrame:
    """Each source is compared with its own past, so one that starts later is not growth."""
    is_now = pl.col("month") == month.first_day
    is_recent = ~is_now & (pl.col("month") >= pl.col("usual_from"))
    spans = coverage.filter(~is_now).group_by("source").agg(earlier_months=pl.len())
    spend, orders = pl.col("spend"), pl.col("orders")
    usual = _usual_months(panel, coverage, month).lazy()
    by_source = (
        panel.lazy()
        .join(coverage.lazy(), on=("month", "source"), how="semi")
        .join(usual, on=("source", "entity_id"))
        .group_by("source", "entity_id")
        .agg(
            pl.first("usual_from", "usual_months"),
            spend=spend.filter(is_now).sum(),
            orders=orders.filter(is_now).sum(),
            # The end of a run of credits is no rise.
            recent_spend=spend.filter(is_recent).sum().cast(pl.Float64).clip(0),
            recent_orders=orders.filter(is_recent).sum(),
            highest=spend.filter(~is_now).max().cast(pl.Float64),
            lowest=spend.filter(~is_now).min().cast(pl.Float64),
            active_months=(orders.filter(~is_now) > 0).sum(),
        )
        .join(spans.lazy(), on="source")
        .with_columns(season=_season())
    )
    mean = pl.col("recent_spend") / pl.col("usual_months")
    entities = by_source.group_by("entity_id").agg(
        pl.col("spend", "orders").sum(),
        pl.col("active_months", "earlier_months").max(),
        pl.min("usual_from"),
        lowest_spend=pl.col("lowest").sum().round(2),
        mean_spend=mean.sum().round(2),
        usual_spend=(mean * pl.col("season")).sum().round(2),
        highest=(pl.col("highest") * pl.col("season").clip(1)).sum(),
        lowest=(pl.col("lowest") * pl.col("season").clip(None, 1)).sum(),
    )
    amount, moved = spend.cast(pl.Float64), pl.col("moved")
    least, most = amount - moved.clip(0), amount - moved.clip(None, 0)
    is_beyond = (least > BEYOND * pl.col("highest")) | (most < pl.col("lowest") / BEYOND)
    ranked = (
        entities.join(_moved(trade, usual, entity, month), on="entity_id", how="left")
        .with_columns(moved.fill_null(0))
        .with_columns(
            change=spend - pl.col("usual_spend").cast(Type.DECIMAL.polars),
            is_unusual=is_beyond & (pl.col("earlier_months") >= FEWEST_EARLIER_MONTHS),
        )
        .remove(is_mostly_moved())
        .sort(-pl.col("change").abs(), "entity_id")
    )
    largest = ranked.filter(
        pl.col("change") != 0, pl.int_range(pl.len()).over(pl.col("change") > 0) < MOVERS_EACH_WAY
    )
    return largest.with_row_index("rank", offset=1).collect()


def _moved(trade: pl.DataFrame, usual: pl.LazyFrame, entity: str, month: Month) -> pl.LazyFrame:
    """Between each entity's `usual` months and this one."""
    day, spend = pl.col("month"), pl.col("spend").cast(pl.Float64)
    rows = (
        trade.lazy()
        .with_columns(entity_id=f"{entity}_id")
        .join(usual.group_by("entity_id").agg(pl.min("usual_from")), on="entity_id")
        .filter(day >= pl.col("usual_from"))
        .with_columns(
            change=pl.when(day == month.first_day)
            .then(spend)
            .otherwise(-spend / months_since("usual_from", month))
        )
    )
    return moved_trade(
        rows.join(usual, on=("source", "entity_id"), how="semi"), rows.filter("is_other"), entity
    )


def _usual_months(panel: pl.DataFrame, coverage: pl.DataFrame, month: Month) -> pl.DataFrame:
    """For each entity in each source, the months that make its usual.

    They begin with the youngest of its main sources, or trade that has moved there would count in both.
    """
    day, source = pl.col("month"), pl.col("source")
    recent = coverage.filter(day.is_between((month - USUAL_MONTHS).first_day, (month - 1).first_day))
    covering = coverage.filter(month=month.first_day)["source"].implode()
    size = pl.col("spend").abs().cast(pl.Float64)
    youngest = pl.when(size > MAIN_SHARE * size.sum()).then("usual_from").max().over("entity_id")
    own = (
        panel.filter(
            source.is_in(covering), pl.col("entity_id") != UNKNOWN, day >= (month - USUAL_MONTHS).first_day
        )
        .group_by(source, "entity_id")
        .agg(pl.sum("spend"), pl.max("month"))
        .filter(month=month.first_day)
        .join(recent.group_by(source).agg(usual_from=day.min()), on="source")
        .select(source, "entity_id", pl.max_horizontal("usual_from", youngest))
    )
    spans = (
        own.select(source, "usual_from")
        .unique()
        .join(recent, on="source")
        .filter(day >= pl.col("usual_from"))
    )
    return own.join(spans.group_by(source, "usual_from").len("usual_months"), on=("source", "usual_from"))


def _season() -> pl.Expr:
    """How busy a source's regular entities are, against their usual. Summer and December move nobody.

    It holds for each only as far as its own orders follow, since the rent has no season.
    """
    usual = pl.col("recent_orders") / pl.col("usual_months")
    is_regular, own = usual >= REGULAR_ORDERS, pl.col("orders") / usual
    peers = pl.when(is_regular.sum() >= FEWEST_PEERS).then(own.filter(is_regular).median()).otherwise(1.0)
    followed = own.clip(peers.clip(None, 1).over("source"), peers.clip(1).over("source"))
    return pl.when(is_regular).then(followed).otherwise(followed.clip(1)).fill_nan(1)
