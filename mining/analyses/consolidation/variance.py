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
            [name for name in PURCHASES.column_names if name != "buyer_id"],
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
    references = pl.concat([_others(priced, consolidation.min_companies), _own(priced.filter(~is_now))])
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


def _others(priced: pl.DataFrame, min_companies: int) -> pl.DataFrame:
    totals = pl.col("quantity", "value")
    named = priced.filter(pl.col("company_id") != UNKNOWN)
    by_company = named.group_by(_BUYING).agg(TOTALS).filter(pl.len().over(GOODS) > min_companies)
    others = by_company.with_columns(totals.sum().over(GOODS) - totals)
    return _reference(others, OTHERS_REFERENCE, pl.len().over(GOODS) - 1)


def _own(earlier: pl.DataFrame) -> pl.DataFrame:
    totals = earlier.group_by(_BUYING).agg(*TOTALS, is_repeated=IS_REPEATED)
    return _reference(totals.filter("is_repeated"), OWN_REFERENCE, pl.lit(0))


def _reference(totals: pl.DataFrame, name: str, other_companies: pl.Expr) -> pl.DataFrame:
    return totals.select(
        *_BUYING,
        reference=pl.lit(name),
        reference_price=pl.col("value") / pl.col("quantity"),
        reference_quantity="quantity",
        other_companies=other_companies.cast(pl.Int64),
    )
