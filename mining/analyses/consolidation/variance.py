"""The month's prices against a reference, and recent prices against the same months of last year."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.settings.project import Settings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.items import PURCHASES
from ...features.internal import SUPPLIER_NAMES, is_external
from .credits import net_of_credits
from .prices import (
    DAYS,
    FIRST_DESCRIPTION,
    GOODS,
    TELLING_PART,
    backed,
    comparable,
    median_prices,
    within,
)
from .tables import LAST_YEAR, OTHERS_REFERENCE, OWN_REFERENCE, PRICE_CHANGES, PRICE_VARIANCE, PRICES

_IT_TAKES = "It takes item, quantity and price columns, and an item bought"
NO_REFERENCE = f"{_IT_TAKES} both this month and shortly before."
NOTHING_ALIKE = f"{_IT_TAKES} both lately and a year before."

_BUYING = ("company_id", "goods")
_KEY = (*_BUYING, "supplier_id")
_WHAT = ("month", "company_id", "supplier_id", *GOODS)
_COLUMNS = (*_WHAT, "price", "quantity", "spend", "first_day", "last_day")
_TOTALS = (pl.sum("quantity"), (pl.col("quantity") * pl.col("price")).sum().alias("value"))
_BILLED = (pl.min("lowest_billed"), pl.max("highest_billed"))
_PRICE = pl.col("value") / pl.col("quantity")
_IS_REPEATED = pl.col("first_day") < pl.col("last_day")


class _YearBefore(Read):
    """The same months of last year, without those in between."""

    def window(self, month: Month, first: Month, settings: Settings) -> tuple[Month, Month]:
        return super().window(month - 12, first, settings)


@step(
    reads={
        "recent": Read(
            PURCHASES,
            (*_COLUMNS, "description"),
            months=lambda settings: settings.consolidation.recent_months,
            coded=True,
        ),
        "year_before": _YearBefore(
            PURCHASES,
            _COLUMNS,
            months=lambda settings: min(settings.consolidation.recent_months, 12),  # Or the two overlap.
            coded=True,
        ),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[PRICE_VARIANCE, PRICE_CHANGES],
    settings=["consolidation", "internal_suppliers"],
)
def price_variance(
    month: Month,
    consolidation: ConsolidationSettings,
    internal_suppliers: tuple[str, ...],
    recent: pl.DataFrame,
    year_before: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    external = is_external(suppliers, internal_suppliers)
    variances = _variances(month, _net(recent, month, external), consolidation)
    changes = PRICE_CHANGES.empty()
    if start := year_before.select(pl.min("month")).item():
        # A short history shortens both periods, so that their quantities still compare.
        first = Month.of(start) + 12
        now = _net(recent, first, external).filter(pl.col("month") >= first.first_day)
        changes = _changes(now, _net(year_before, first, external), consolidation)
        changes = changes.with_columns(first_month=first.first_day)
    unanswered = {} if variances.height else {PRICES: NO_REFERENCE}
    unanswered |= {} if changes.height else {LAST_YEAR: NOTHING_ALIKE}
    return {PRICE_VARIANCE: variances, PRICE_CHANGES: changes} | notes(unanswered)


def _net(purchases: pl.DataFrame, first: Month, external: pl.Expr) -> pl.LazyFrame:
    """Priced purchases with their credits, which count in their own period: from `first`, or before it."""
    return (
        purchases.with_columns(lowest_billed="price", highest_billed="price")
        .pipe(net_of_credits, pl.col("month") >= first.first_day)
        .lazy()
        .filter(external, pl.col("price") > 0)
        .with_columns(pl.when(pl.col("quantity") > 0).then(pl.col("first_day", "last_day")))
    )


def _variances(month: Month, purchases: pl.LazyFrame, settings: ConsolidationSettings) -> pl.DataFrame:
    """Against what other companies pay, or else what the company itself paid before."""
    medians = median_prices(purchases)
    priced = comparable(purchases, medians, settings.max_price_ratio)
    is_now = pl.col("month") == month.first_day
    paid = _paid(priced.filter(is_now), medians)
    before = priced.filter(~is_now).group_by(_BUYING).agg(*_TOTALS, *DAYS).collect(engine="streaming")
    own = _reference(before.lazy().filter(_IS_REPEATED), OWN_REFERENCE, pl.lit(0))
    totals = pl.concat([rows.lazy().select(*_BUYING, "quantity", "value") for rows in (paid, before)])
    excess = pl.col("value") - pl.col("quantity") * pl.col("reference_price")
    return (
        paid.lazy()
        .join(pl.concat([_others(totals, settings.min_companies), own]), on=_BUYING)
        .filter(
            pl.col("value") > 0,
            backed("reference_quantity", settings.min_volume_share),
            within(settings.max_price_ratio, "price", "reference_price"),
        )
        # The company's own reference has no other companies, and so comes second.
        .filter(pl.col("other_companies") == pl.max("other_companies").over(_KEY))
        .with_columns(variance=excess * pl.col("paid") / pl.col("value"))
        .collect()
    )


def _others(totals: pl.LazyFrame, min_companies: int) -> pl.LazyFrame:
    sums, companies = pl.col("quantity", "value"), pl.col("companies")
    others = (
        totals.filter(pl.col("company_id") != UNKNOWN)
        .group_by(_BUYING)
        .agg(sums.sum())
        .with_columns(sums.sum().over("goods") - sums, companies=pl.len().over("goods") - 1)
    )
    return _reference(others.filter(companies >= min_companies), OTHERS_REFERENCE, companies)


def _reference(totals: pl.LazyFrame, name: str, other_companies: pl.Expr) -> pl.LazyFrame:
    return totals.select(
        *_BUYING,
        reference=pl.lit(name),
        reference_price=_PRICE,
        reference_quantity="quantity",
        other_companies=other_companies.cast(pl.Int64),
    )


def _changes(now: pl.LazyFrame, then: pl.LazyFrame, settings: ConsolidationSettings) -> pl.DataFrame:
    """Tells price apart from quantity."""
    medians = median_prices(pl.concat([now.drop("description"), then]))
    now, then = (comparable(rows, medians, settings.max_price_ratio) for rows in (now, then))
    units = pl.col("quantity").cast(pl.Float64)
    is_common = units >= settings.min_volume_share * units.sum()
    has_recurred = _IS_REPEATED | (units.sum() >= 2 * units).over("goods", "supplier_id", "price")
    earlier = (
        then.group_by(*_KEY, "price")
        .agg(*_TOTALS, *DAYS, *_BILLED)
        .with_columns(has_recurred=has_recurred)
        .group_by(_KEY)
        .agg(
            pl.sum("quantity", "value"),
            *DAYS,
            *_BILLED,
            earlier_top_price=pl.when("has_recurred", is_common).then("price").max(),
        )
        .select(
            *_KEY,
            "earlier_top_price",
            "lowest_billed",
            "highest_billed",
            was_repeated=_IS_REPEATED,
            earlier_quantity="quantity",
            earlier_price=_PRICE,
        )
        .collect(engine="streaming")
    )
    paid, value, old_price = pl.col("paid"), pl.col("value"), pl.col("earlier_price")
    at_old_price = pl.col("quantity") * old_price
    return (
        _paid(now, medians)
        .join(earlier, on=_KEY, suffix="_then")
        .join(_latest(now), on=_KEY, how="left")
        .filter(
            value > 0,
            backed("earlier_quantity", settings.min_volume_share),
            within(settings.max_price_ratio, "price", "earlier_price"),
        )
        .with_columns(
            pl.min_horizontal("lowest_billed", "lowest_billed_then"),
            pl.max_horizontal("highest_billed", "highest_billed_then"),
            is_repeated=_IS_REPEATED & pl.col("was_repeated"),
            price_effect=(value - at_old_price) * paid / value,
            quantity_effect=(at_old_price - pl.col("earlier_quantity") * old_price) * paid / value,
        )
    )


def _latest(priced: pl.LazyFrame) -> pl.DataFrame:
    """One small order does not show that a price has come down."""
    units = pl.col("quantity")
    months = priced.filter(units > 0).group_by(*_KEY, "month").agg(units.sum(), pl.max("price"))
    is_telling = TELLING_PART * units.max_by("month") >= units.sum()
    latest = months.group_by(_KEY).agg(latest_price=pl.when(is_telling).then(pl.col("price").max_by("month")))
    return latest.collect(engine="streaming")


def _paid(priced: pl.LazyFrame, medians: pl.LazyFrame) -> pl.DataFrame:
    """`value` is in the goods' own currency, and `paid` in the project's."""
    return (
        priced.group_by(_KEY)
        .agg(*_TOTALS, *DAYS, *_BILLED, FIRST_DESCRIPTION, paid=pl.sum("spend"), lowest_price=pl.min("price"))
        .join(medians, on="goods")
        .with_columns(pl.coalesce("description", "article"), price=_PRICE)
        .collect(engine="streaming")
    )
