"""Question 6: much-bought items that must never be recommended."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..trade import Trade
from .stage import Line, Stage, cases

FREIGHT_SUPPLIER = 0
"""The largest in the commonest category."""
FREIGHT_CHANCE, FREIGHT_KRONER = 0.6, 49


def plant(stage: Stage) -> Line:
    category = stage.background.suppliers["category"][FREIGHT_SUPPLIER]
    return stage.charge(FREIGHT_SUPPLIER, category, "Freight and handling", FREIGHT_KRONER)


def with_freight(trade: Trade, freight: Line, rng: np.random.Generator) -> Trade:
    orders = trade.orders.filter(supplier=FREIGHT_SUPPLIER)
    charged = orders.filter(rng.random(len(orders)) < FREIGHT_CHANCE).select("order")
    lines = charged.join(pl.DataFrame([freight._asdict()]), how="cross")
    return replace(trade, lines=pl.concat([trade.lines, lines]))


def never_recommended(items: pl.DataFrame, freight: Line, lost: pl.Series) -> pl.DataFrame:
    gone = items.filter(pl.col("supplier").is_in(lost.implode()), pl.col("article").is_not_null())
    kinds = {"freight": items.filter(item=freight.item), "lost supplier": gone}
    rows = [
        (kind, False, *item)
        for kind, frame in kinds.items()
        for item in frame.select("supplier", "item_number", "description").iter_rows()
    ]
    return cases(rows, supplier=int, item_number=str, description=str)
