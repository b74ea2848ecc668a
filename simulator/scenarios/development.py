"""Question 3: companies whose spend with one supplier leaps or drops in the last month."""

import polars as pl

from ..assortment import CATEGORY_NAMES
from .stage import Stage, cases

CATEGORY = CATEGORY_NAMES.index("IT accessories")
MONTHLY_ORDERS = 4
UNIT_KRONER = 5_000
MOVERS = (
    ("rise", "Rack server 2U", 6, 80),
    ("rise", "Interactive screen 86 inch", 4, 60),
    ("fall", "Mobile workstation 16 inch", 64, 4),
    ("large but steady", "Network switch 48 ports", 30, 30),
)
"""Kind, article, and units an order before and in the last month, at the smallest scale."""
NO_CASES = cases([], company=int, supplier=int, change=int)


def plant(stage: Stage, scale: float) -> pl.DataFrame:
    rows = []
    for kind, article, *units in MOVERS:
        company, supplier = stage.company(), stage.supplier(CATEGORY)
        buyer, line = stage.buyer(company), stage.item(supplier, CATEGORY, article, UNIT_KRONER)
        before, after = (round(scale * count) for count in units)
        for day in stage.days(MONTHLY_ORDERS):
            quantity = after if day >= stage.calendar[-1].first_day else before
            stage.order(day, buyer, [line._replace(quantity=quantity)])
        change = MONTHLY_ORDERS * (after - before) * line.price
        rows.append((kind, change != 0, company, supplier, change))
    return pl.DataFrame(rows, NO_CASES.schema, orient="row")
