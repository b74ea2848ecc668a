"""What has come of the savings that were found, going by all that has been bought since."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, step
from ....schemas.tables.items import PURCHASES
from ...features.internal import SUPPLIER_NAMES, is_external
from .prices import GOODS, GROUP, within, worth_at
from .tables import CONSOLIDATION_ITEMS, REALISED_SAVINGS

FOLLOWED_MONTHS = 12

_BUYING = (*GROUP, *GOODS)
_FOUND = (*_BUYING, "month", "description", "rate", "target_supplier_id", "benchmark_price")


@step(
    reads={
        "followed": Read(REALISED_SAVINGS, before=True),
        "found": Read(CONSOLIDATION_ITEMS, (*_FOUND, "saving", "usual_price"), before=True),
        "purchases": Read(
            PURCHASES,
            (*_BUYING, "month", "supplier_id", "price", "quantity", "spend"),
            FOLLOWED_MONTHS,
            coded=True,
        ),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[REALISED_SAVINGS],
    settings=["consolidation", "internal_suppliers"],
)
def realised_savings(
    month: Month,
    consolidation: ConsolidationSettings,
    internal_suppliers: tuple[str, ...],
    followed: pl.DataFrame,
    found: pl.DataFrame,
    purchases: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    followed = followed.filter(pl.col("found_month") >= (month - FOLLOWED_MONTHS).first_day)
    new = (
        found.filter(pl.col("saving") > 0)
        .join(followed, on=_BUYING, how="anti")
        .group_by(_FOUND)
        .agg(pl.sum("saving"), pl.min("usual_price"))
        .with_columns(found_month="month", quantity=0, realised=0)
    )
    accounts = pl.concat([followed, REALISED_SAVINGS.conform(new)]).with_row_index("row")
    if accounts.is_empty():
        return {}
    quantity, usual = pl.col("quantity"), pl.col("usual_price")
    # A fall below the benchmark is the market's doing, and no part of the saving.
    floor = pl.min_horizontal("benchmark_price", usual)
    gross, floored = (
        (quantity * usual - cost).sum()
        for cost in (pl.col("worth"), pl.max_horizontal("worth", quantity * floor))
    )
    # The floor may cut a gain, but makes no loss.
    gain = pl.max_horizontal(floored, gross.clip(None, 0))
    terms = accounts.select(
        pl.col(_BUYING).cast(pl.Categorical), "row", "found_month", "rate", "usual_price", "benchmark_price"
    )
    since = (
        purchases.lazy()
        .join(terms.lazy(), on=_BUYING)
        .filter(
            pl.col("month") > pl.col("found_month"),
            pl.col("price") > 0,
            is_external(suppliers, internal_suppliers),
        )
        # A credit undoes only what was bought at its own price.
        .group_by("row", "usual_price", "benchmark_price", "supplier_id", "price")
        .agg(quantity.sum(), worth=worth_at(pl.col("rate")).sum())
        .filter(quantity > 0)
        .with_columns(price=pl.col("worth") / quantity)
        .filter(within(consolidation.max_price_ratio, "price", "usual_price"))
        .group_by("row")
        .agg(units=quantity.sum(), gain=gain)
        .collect(engine="streaming")
    )
    return {
        REALISED_SAVINGS: accounts.join(since, on="row", how="left").with_columns(
            quantity=pl.col("units").fill_null(0), realised=pl.col("gain").fill_null(0)
        )
    }
