"""Question 2: one company pays too much, and five only seem to.

Each has articles of its own, so no price paid elsewhere can be a benchmark for it.
"""

from collections.abc import Callable
from datetime import date

import polars as pl

from ..assortment import CATEGORY_NAMES
from .stage import Line, Stage, cases

CATEGORY = CATEGORY_NAMES.index("Paper and envelopes")
MONTHLY_ORDERS = 2
SAVING_MONTHS = 12
STALE_MONTHS = 10
"""The stale price ended this long before the end."""
BARGAIN_DAYS_AGO = 40
OVERPRICED = {
    "Plotter roll 914 mm x 50 m": (260, 200),
    "Archive carton 40 cm, pack of 25": (390, 300),
    "Kraft wrapping 70 cm x 100 m": (180, 150),
}
"""Kroner at the dear and at the cheap supplier."""
NO_CASES = cases([], company=int, category=str, supplier=int, cheaper_supplier=int, saving=int)

Basket = Callable[[date], list[Line]]


def plant(stage: Stage) -> pl.DataFrame:
    dear, cheap = stage.supplier(CATEGORY), stage.supplier(CATEGORY)
    rows = []
    for kind, baskets in _baskets(stage, dear, cheap).items():
        company = stage.company()
        buyer = stage.buyer(company)
        orders = [(day, basket(day)) for basket in baskets for day in stage.days(MONTHLY_ORDERS)]
        orders = [(day, _in_bulk(stage, lines)) for day, lines in orders]
        for day, lines in orders:
            stage.order(day, buyer, lines)
        is_case = kind == "dear supplier"
        saving = _overpaid(stage, orders) if is_case else 0
        rows.append((kind, is_case, company, CATEGORY_NAMES[CATEGORY], dear, cheap, saving))
    return pl.DataFrame(rows, NO_CASES.schema, orient="row")


def _baskets(stage: Stage, dear: int, cheap: int) -> dict[str, tuple[Basket, Basket]]:
    """For each kind, what is ordered on a given day from the one supplier and from the other."""

    def item(supplier: int, description: str, kroner: float) -> Line:
        return stage.item(supplier, CATEGORY, description, kroner)

    def always(*lines: Line) -> Basket:
        return lambda day: list(lines)

    def halved(line: Line, is_low: Callable[[date], bool]) -> Basket:
        return lambda day: [line._replace(price=line.price // 2) if is_low(day) else line]

    def with_freight(supplier: int, kroner: float) -> Basket:
        freight = stage.charge(supplier, CATEGORY, "Freight", kroner)
        return always(item(supplier, "Bubble wrap 50 cm x 75 m", 140), freight._replace(quantity=0))

    raised_on = (stage.calendar[-1] - (STALE_MONTHS - 1)).first_day
    bargain: list[date] = []

    def is_bargain(day: date) -> bool:
        if not bargain and day >= stage.days_ago(BARGAIN_DAYS_AGO):
            bargain.append(day)
        return day in bargain

    return {
        "dear supplier": (
            always(*(item(dear, name, price) for name, (price, _) in OVERPRICED.items())),
            always(*(item(cheap, name, price) for name, (_, price) in OVERPRICED.items())),
        ),
        "another size": (
            always(item(dear, "Tracing paper A3 90 g, 250 sheets", 190)),
            always(item(cheap, "Tracing paper A4 90 g, 250 sheets", 120)),
        ),
        "another pack": (
            always(item(dear, "Mailing tube 75 cm, box of 10", 150)),
            always(item(cheap, "Mailing tube 75 cm", 15)),
        ),
        "one-off low price": (
            always(item(dear, "Certificate folder navy, pack of 20", 160)),
            halved(item(cheap, "Certificate folder navy, pack of 20", 160), is_bargain),
        ),
        "stale price": (
            always(item(dear, "Carbonless forms 3-part, 500 sets", 220)),
            halved(item(cheap, "Carbonless forms 3-part, 500 sets", 220), lambda day: day < raised_on),
        ),
        "freight": (with_freight(dear, 149), with_freight(cheap, 49)),
    }


def _in_bulk(stage: Stage, lines: list[Line]) -> list[Line]:
    """A line with no quantity is a charge, made once."""
    return [line._replace(quantity=int(stage.rng.integers(10, 60)) if line.quantity else 1) for line in lines]


def _overpaid(stage: Stage, orders: list[tuple[date, list[Line]]]) -> int:
    since = stage.calendar[-SAVING_MONTHS].first_day
    return sum(
        line.quantity * (line.price - 100 * lowest)
        for day, lines in orders
        for line, (_, lowest) in zip(lines, OVERPRICED.values(), strict=True)
        if day >= since
    )
