"""Everyone and everything that takes part."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from .customers import make_accounts, make_buyers, make_companies
from .sellers import make_items, make_suppliers


@dataclass(frozen=True)
class World:
    """The columns `company`, `buyer`, `supplier` and `item` are row numbers in their frames."""

    companies: pl.DataFrame
    buyers: pl.DataFrame
    suppliers: pl.DataFrame
    items: pl.DataFrame
    accounts: pl.DataFrame


def make_world(monthly_orders: int, rng: np.random.Generator) -> World:
    companies = make_companies(monthly_orders, rng)
    buyers = make_buyers(monthly_orders, companies, rng)
    suppliers = make_suppliers(monthly_orders, rng)
    return World(
        companies, buyers, suppliers, make_items(suppliers, rng), make_accounts(buyers, suppliers, rng)
    )
