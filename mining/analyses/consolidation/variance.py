"""The month's prices against what other companies pay, or else what the company itself paid before."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.items import PURCHASES
from .prices import FIRST_DESCRIPTION, GOODS, backed, comparable, within
from .tables import OTHERS_REFERENCE, OWN_REFERENCE, PRICE_VARIANCE, PRICES

NO_REFERENCE = (
    "Nothing bought this month has an exact description, a price and a recent price to compare with."
)

_BUYING = ("company_id", *GOODS)
_TOTALS = (pl.col("quantity").sum(), (pl.col("quantity") * pl.col("price")).sum().alias("value"))


@step(
    reads={
        "purchases": Read(
            PURCHASES,
            [name for name in PURCHASES.column_names if name != "buyer_id"],
            months=lambda settings: settings.consolidation.recent_months,
            coded=True,
        ),
    },
    writes=[PRICE_VARIANCE],
    settings=["consolidation"],
)
def price_variance(month: Month, consolidation: ConsolidationSettings, purchases: pl.DataFrame) -> Outputs:
    priced = comparable(purchases, consolidation.max_price_ratio)
    priced = priced.filter(pl.col("company_id") != UNKNOWN)
    is_now = pl.col("month") == month.first_day
    references = pl.concat([_others(priced, consolidation.min_companies), _own(priced.filter(~is_now))])
    excess = pl.col("value") - pl.col("quantity") * pl.col("reference_price")
    variances = (
        priced.filter(is_now, pl.col("supplier_id") != UNKNOWN)
        .group_by(*_BUYING, "supplier_id")
        .agg(*_TOTALS, FIRST_DESCRIPTION, paid=pl.col("spend").sum())
        .with_columns(price=pl.col("value") / pl.col("quantity"))
        .join(references, on=_BUYING)
        .filter(
            pl.col("value") > 0,
            backed("reference_quantity", consolidation.min_volume_share),
            within(consolidation.max_price_ratio, "price", "reference_price"),
        )
        .sort(pl.col("reference") == OWN_REFERENCE)
        .unique((*_BUYING, "supplier_id"), keep="first")
        .with_columns(variance=excess * pl.col("paid") / pl.col("value"))
    )
    return {PRICE_VARIANCE: variances} if variances.height else notes({PRICES: NO_REFERENCE})


def _others(priced: pl.DataFrame, min_companies: int) -> pl.DataFrame:
    totals = pl.col("quantity", "value")
    by_company = priced.group_by(_BUYING).agg(_TOTALS).filter(pl.len().over(GOODS) > min_companies)
    return _reference(by_company.with_columns(totals.sum().over(GOODS) - totals), OTHERS_REFERENCE)


def _own(earlier: pl.DataFrame) -> pl.DataFrame:
    totals = earlier.group_by(_BUYING).agg(*_TOTALS, is_repeated=pl.min("first_day") < pl.max("last_day"))
    return _reference(totals.filter("is_repeated"), OWN_REFERENCE)


def _reference(totals: pl.DataFrame, name: str) -> pl.DataFrame:
    return totals.select(
        *_BUYING,
        reference=pl.lit(name),
        reference_price=pl.col("value") / pl.col("quantity"),
        reference_quantity="quantity",
    )
