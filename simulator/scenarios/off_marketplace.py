"""Question 1: most invoices are a second record of a marketplace order, and the rest are the answer."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..systems import EPROCUREMENT, Period
from ..trade import Trade, combined
from .stage import Stage

INVOICE_CHANCE = 0.7
LONGEST_DELAY = 28
"""In days; a weekend can add two."""
VAT_CHANCE, VAT_RATE = 0.2, 0.25
ORDERS_PER_TWIN = 200


class Invoicing:
    """Invoices marketplace orders, and holds each invoice until the month in which it is dated."""

    def __init__(self, stage: Stage) -> None:
        world = stage.world()
        self._clerks = {
            company: stage.buyer(company, EPROCUREMENT, "Bookkeeper")
            for company in world.companies.drop_nulls()["company"]
        }
        sellers = world.suppliers.select("supplier", "category").rows()
        self._vat_items = pl.Series(
            [stage.charge(supplier, category, "VAT 25%", 0).item for supplier, category in sellers]
        )
        self._background_buyers = len(stage.background.buyers)
        self._pending: list[Trade] = []

    def invoice(self, trade: Trade, rng: np.random.Generator) -> Trade:
        """Invoices most of the month's orders. Returns the month with a few twins, which get no invoice."""
        is_drawn = pl.Series(rng.random(len(trade.orders)) < INVOICE_CHANCE)
        invoiced = trade.where(pl.col("company").is_in(list(self._clerks)) & is_drawn)
        self._pending = [*self._pending[-2:], self._invoices(invoiced, rng)]
        # A twin of a scripted order would change another question's answer.
        unscripted = invoiced.where(pl.col("buyer") < self._background_buyers)
        twins = unscripted.where(pl.int_range(1, pl.len() + 1) % ORDERS_PER_TWIN == 0)
        return combined(trade.period, [trade, twins])

    def due(self, period: Period) -> Trade:
        """The invoices dated in the month: for its own orders and those of the two months before."""
        in_month = pl.col("time").dt.month_start().dt.date() == period.month.first_day
        return combined(period, [invoices.where(in_month) for invoices in self._pending])

    def _invoices(self, trade: Trade, rng: np.random.Generator) -> Trade:
        ordered = trade.orders["time"].dt.date().to_numpy()
        dated = np.busday_offset(ordered + rng.integers(0, LONGEST_DELAY + 1, len(ordered)), 0, "forward")
        orders = trade.orders.with_columns(
            pl.col("time") + pl.Series((dated - ordered).astype("timedelta64[ms]")),
            buyer=pl.col("company").replace_strict(self._clerks, return_dtype=pl.Int64),
        )
        taxed = orders.filter(rng.random(len(orders)) < VAT_CHANCE).join(
            trade.totals(), on="order", maintain_order="left"
        )
        vat = taxed.select(
            "order",
            item=self._vat_items.gather(taxed["supplier"]),
            quantity=pl.repeat(1, pl.len(), dtype=pl.Int64),
            price=(pl.col("total") * VAT_RATE).round(mode="half_away_from_zero").cast(pl.Int64),
        )
        return replace(trade, orders=orders, lines=pl.concat([trade.lines, vat]))


def tally(outside: Trade, mirrored: Trade) -> list[dict[str, object]]:
    """A month's invoices by kind."""
    kinds = {"no marketplace order": outside, "invoice for a marketplace order": mirrored}
    return [
        {
            "month": trade.period.month.first_day,
            "kind": kind,
            "is_case": trade is outside,
            "orders": len(trade.orders),
            "spend": trade.spend,
        }
        for kind, trade in kinds.items()
    ]
