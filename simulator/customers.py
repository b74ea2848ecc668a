"""Companies, their buyers, and whom each buyer orders from."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from . import names
from .assortment import CATEGORY_NAMES, CATEGORY_PAIRS, SUPPLIER_PAIRS
from .chance import Choices, apportion, long_tail, noise
from .systems import EPROCUREMENT, MARKETPLACE, MONTHLY_SHARES


@dataclass(frozen=True)
class Segment:
    """Usual habits, in DKK. Picks of one item make one line, and two accounts may be with one supplier."""

    segment: str
    share: float
    monthly_orders: float
    order_value: float
    lines: float
    suppliers: float


SEGMENTS = (
    Segment("occasional", share=0.35, monthly_orders=1.5, order_value=900, lines=1.5, suppliers=2),
    Segment("frequent small", share=0.25, monthly_orders=12, order_value=600, lines=1.8, suppliers=3),
    Segment("bulk", share=0.2, monthly_orders=2.5, order_value=24_000, lines=13, suppliers=3),
    Segment("broad", share=0.2, monthly_orders=10, order_value=4_500, lines=5.5, suppliers=18),
)
HABITS = ("monthly_orders", "order_value", "lines", "suppliers")
HABIT_SPREAD = 0.2
"""How much buyers of one segment differ, as the standard deviation of each habit's logarithm."""

MONTHLY_ORDERS_PER_COMPANY = 50
FEWEST_COMPANIES = 5
CONTRACT_LOYALTY = 0.6
"""The chance that a buyer uses its company's usual supplier for a category."""
NO_SUPPLIER = -1


def make_companies(monthly_orders: int, rng: np.random.Generator) -> pl.DataFrame:
    """Of every five, three use both systems, one only the marketplace and one only e-procurement."""
    size = max(FEWEST_COMPANIES, monthly_orders // MONTHLY_ORDERS_PER_COMPANY)
    company = pl.col("company")
    return pl.DataFrame({"company": np.arange(size), "name": names.company_names(size, rng)}).with_columns(
        marketplace_id=pl.when(company % 5 != 4).then(pl.format("ORG{}", company + 101)),
        eprocurement_id=pl.when(company % 5 != 2).then((company + 501).cast(pl.String)),
    )


def make_buyers(monthly_orders: int, companies: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each buyer works in one system, and has its segment's habits give or take."""
    buyers = pl.concat(
        _system_buyers(source, monthly_orders * share, companies, rng)
        for source, share in MONTHLY_SHARES.items()
    )
    number = pl.col("buyer") + 1001
    return buyers.with_columns(
        *(pl.col(habit) * pl.Series(noise(HABIT_SPREAD, len(buyers), rng)) for habit in HABITS),
        buyer=pl.int_range(pl.len()),
        role=pl.Series(rng.choice(names.ROLES, len(buyers))),
    ).with_columns(
        number=number,
        name=pl.format("{} {}", "role", number),
        source_id=pl.when(source=MARKETPLACE)
        .then(pl.format("B{}", number))
        .otherwise(number.cast(pl.String)),
    )


def _system_buyers(
    source: str, orders: float, companies: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    segments = pl.DataFrame(SEGMENTS)
    shares = segments["share"].to_numpy()
    size = round(orders / float(shares @ segments["monthly_orders"].to_numpy()))
    segment = rng.permutation(np.repeat(np.arange(len(segments)), apportion(size, shares)))
    employers = companies.drop_nulls(f"{source}_id")["company"].to_numpy()
    weights = long_tail(employers, 0.8)
    company = rng.choice(employers, size, p=weights / weights.sum())
    return segments[segment].with_columns(source=pl.lit(source), company=pl.Series(company))


def make_accounts(buyers: pl.DataFrame, suppliers: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The suppliers each buyer uses, sorted by buyer. An order there may bring one to `follow_up`."""
    sellers = {MARKETPLACE: suppliers.filter("on_marketplace"), EPROCUREMENT: suppliers}
    return pl.concat(
        _accounts(buyers.filter(source=source), sellers[source], rng) for source in MONTHLY_SHARES
    )


def _accounts(buyers: pl.DataFrame, suppliers: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    by_category = suppliers.sort("category", "supplier")
    choices = Choices(by_category["category"].to_numpy(), by_category["popularity"].to_numpy())

    def supplier_in(category: np.ndarray) -> np.ndarray:
        return by_category["supplier"].to_numpy()[choices.draw(category, rng)]

    categories = np.arange(len(CATEGORY_NAMES))
    row = np.repeat(np.arange(len(buyers)), np.rint(buyers["suppliers"].to_numpy()).clip(1).astype(int))
    company = buyers["company"].to_numpy()[row]
    usual = supplier_in(np.tile(categories, (company.max() + 1, 1)))
    demand = long_tail(categories, 0.25)
    category = rng.choice(categories, len(row), p=demand / demand.sum())
    is_loyal = rng.random(len(row)) < CONTRACT_LOYALTY
    supplier = np.where(is_loyal, usual[company, category], supplier_in(category))

    follow_up = np.full(len(row), NO_SUPPLIER)
    for first, second in numbered(CATEGORY_PAIRS):
        follow_up[category == first] = usual[company[category == first], second]
    for first, second in numbered(SUPPLIER_PAIRS):
        follow_up[supplier == first] = second
    return pl.DataFrame(
        {
            "buyer": buyers["buyer"].gather(row),
            "supplier": supplier,
            "follow_up": follow_up,
            "weight": noise(0.5, len(row), rng),
        }
    )


def numbered(pairs: dict[str, str]) -> list[tuple[int, int]]:
    """Pairs of category names as category numbers, which are also their largest suppliers' numbers."""
    return [(CATEGORY_NAMES.index(first), CATEGORY_NAMES.index(second)) for first, second in pairs.items()]
