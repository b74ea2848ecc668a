"""The month's prices against what other companies pay, or else what the company itself paid before."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.items import PURCHASES
from ...features.internal import SUPPLIER_NAMES
from .prices import (
    FIRST_DESCRIPTION,
    GOODS,
    IS_REPEATED,
    NAME,
    PRICE_COLUMNS,
    TOTALS,
    backed,
    comparable,
    is_external,
    within,
)
from .tables import OTHERS_REFERENCE, OWN_REFERENCE, PRICE_VARIANCE, PRICES

NO_REFERENCE = (
    "It takes item, quantity and price columns, and an item bought both this month and shortly before."
)

_BUYING = ("company_id", *GOODS)


@step(
    reads={
        "purchases": Read(
            PURCHASES,
            PRICE_COLUMNS,
            months=lambda settings: settings.consolidation.recent_months,
            coded=True,
        ),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[PRICE_VARIANCE],
    settings=["consolidation", "internal_suppliers"],
)
def price_variance(
    month: Month,
    consolidation: ConsolidationSettings,
    internal_suppliers: tuple[str, ...],
    purchases: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    priced = comparable(
        purchases.filter(is_external(suppliers, internal_suppliers)), consolidation.max_price_ratio
    )
    is_now = pl.col("month") == month.first_day
    totals = priced.group_by(*_BUYING, is_now=is_now).agg(*TOTALS, is_repeated=IS_REPEATED)
    own = _reference(totals.filter(~pl.col("is_now"), "is_repeated"), OWN_REFERENCE, pl.lit(0))
    references = pl.concat([_others(totals, consolidation.min_companies), own])
    excess = pl.col("value") - pl.col("quantity") * pl.col("reference_price")
    variances = (
        priced.filter(is_now)
        .group_by(*_BUYING, "supplier_id")
        .agg(*TOTALS, FIRST_DESCRIPTION, paid=pl.col("spend").sum())
        .with_columns(NAME, price=pl.col("value") / pl.col("quantity"))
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


def _others(totals: pl.DataFrame, min_companies: int) -> pl.DataFrame:
    sums, companies = pl.col("quantity", "value"), pl.col("companies")
    others = (
        totals.filter(pl.col("company_id") != UNKNOWN)
        .group_by(_BUYING)
        .agg(sums.sum())
        .with_columns(sums.sum().over(GOODS) - sums, companies=pl.len().over(GOODS) - 1)
    )
    return _reference(others.filter(companies >= min_companies), OTHERS_REFERENCE, companies)


def _reference(totals: pl.DataFrame, name: str, other_companies: pl.Expr) -> pl.DataFrame:
    return totals.select(
        *_BUYING,
        reference=pl.lit(name),
        reference_price=pl.col("value") / pl.col("quantity"),
        reference_quantity="quantity",
        other_companies=other_companies.cast(pl.Int64),
    )
