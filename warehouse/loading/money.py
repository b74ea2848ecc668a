"""The rate that turns each order into the project's currency."""

from decimal import Decimal

import polars as pl

from ...schemas.errors import ExportError, SettingsError
from ..store import Store

RATE = pl.Decimal(20, 10)


def daily_rates(store: Store, currency: str, rates: pl.DataFrame) -> pl.DataFrame:
    """For each currency and day with an order, the newest of `rates` on or before that day."""
    needed = store.sql("""
        SELECT DISTINCT coalesce(upper(h.currency), sources.currency) AS currency, order_date
        FROM standing_headers h JOIN sources USING (source) ORDER BY order_date
    """)
    found = needed.join_asof(
        rates.sort("date"), left_on="order_date", right_on="date", by="currency", check_sortedness=False
    ).with_columns(rate=pl.when(currency=currency).then(pl.lit(Decimal(1), RATE)).otherwise("rate"))
    for foreign, day in found.filter(pl.col("rate").is_null()).select("currency", "order_date").iter_rows():
        raise SettingsError(
            f"Orders of {day} are in {foreign}, and there is no rate to {currency} on or before that day. "
            f'Set rates = "rates.csv" in spendtide.toml, with the columns currency, date and rate.'
        )
    return found.select("order_date", "rate", original_currency="currency")


def refuse_lines_in_other_currencies(lines: pl.DataFrame) -> None:
    """Lines are converted at their order's rate."""
    for line in lines.drop_nulls("other_currency").iter_rows(named=True):
        raise ExportError(
            f"Order {line['order_id']} of {line['source']} has a line in {line['other_currency']}, which is not its "
            "header's currency. Map `currency` in `orders`, or export the lines in their order's currency."
        )
