"""Recent prices against the same months of last year, with price told apart from quantity."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, notes, step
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
from .tables import LAST_YEAR, PRICE_CHANGES

NOTHING_ALIKE = "It takes item, quantity and price columns, and an item bought both lately and a year before."

_KEY = ("company_id", "supplier_id", *GOODS)


def _period(settings: ConsolidationSettings) -> int:
    """A longer one would overlap last year's."""
    return min(settings.recent_months, 12)


@step(
    reads={
        "purchases": Read(
            PURCHASES, PRICE_COLUMNS, months=lambda settings: 12 + _period(settings.consolidation), coded=True
        ),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[PRICE_CHANGES],
    settings=["consolidation", "internal_suppliers"],
)
def price_changes(
    month: Month,
    consolidation: ConsolidationSettings,
    internal_suppliers: tuple[str, ...],
    purchases: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    # A short history shortens both periods, so that their quantities still compare.
    start = purchases.select(pl.min("month")).item()
    if start is None or Month.of(start) + 12 > month:
        return notes({LAST_YEAR: NOTHING_ALIKE})
    first = (Month.of(start) + 12).first_day
    is_now, is_then = pl.col("month") >= first, pl.col("month") <= (month - 12).first_day
    bought = purchases.filter(is_now | is_then, is_external(suppliers, internal_suppliers))
    priced = comparable(bought, consolidation.max_price_ratio)
    price = pl.col("value") / pl.col("quantity")
    earlier = (
        priced.filter(is_then)
        .group_by(_KEY)
        .agg(*TOTALS, was_repeated=IS_REPEATED)
        .select(*_KEY, "was_repeated", earlier_quantity="quantity", earlier_price=price)
    )
    at_old_price, paid, value = pl.col("quantity") * pl.col("earlier_price"), pl.col("paid"), pl.col("value")
    changes = (
        priced.filter(is_now)
        .group_by(_KEY)
        .agg(
            *TOTALS,
            FIRST_DESCRIPTION,
            paid=pl.sum("spend"),
            lowest_price=pl.min("price"),
            is_repeated=IS_REPEATED,
        )
        .with_columns(NAME, price=price)
        .join(earlier, on=_KEY)
        .filter(
            value > 0,
            backed("earlier_quantity", consolidation.min_volume_share),
            within(consolidation.max_price_ratio, "price", "earlier_price"),
        )
        .with_columns(
            first_month=first,
            is_repeated=pl.col("is_repeated") & pl.col("was_repeated"),
            price_effect=(value - at_old_price) * paid / value,
            quantity_effect=(at_old_price - pl.col("earlier_quantity") * pl.col("earlier_price"))
            * paid
            / value,
        )
    )
    return {PRICE_CHANGES: changes} if changes.height else notes({LAST_YEAR: NOTHING_ALIKE})
