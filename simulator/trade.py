"""One system's orders in one month."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from .chance import Choices, noise
from .customers import NO_SUPPLIER
from .systems import Period
from .world import World

FOLLOW_UP_CHANCE = 0.85
COMPANION_CHANCE = 0.7
WEEKDAY_WEIGHTS = np.array([1.15, 1.1, 1.05, 1.0, 0.7, 0, 0])
OFFICE_SECONDS = (7 * 3600, 17 * 3600)
ORDER_VALUE_SPREAD = 0.45
LINE_VALUE_SPREAD = 0.5
PROJECT_CHANCE = 0.01
"""Now and then an order fits out a whole building: the heavy tail of order values."""
SMALLEST_PROJECT, LARGEST_PROJECT = 3, 30
"""As multiples of the buyer's usual order."""


@dataclass(frozen=True)
class Trade:
    """Money is in øre, so totals are exact."""

    period: Period
    orders: pl.DataFrame
    """order, time, buyer, company, supplier"""
    lines: pl.DataFrame
    """order, item, quantity, price"""

    def totals(self) -> pl.DataFrame:
        return self.lines.group_by("order").agg(total=(pl.col("quantity") * pl.col("price")).sum())

    @property
    def spend(self) -> int:
        return int((self.lines["quantity"] * self.lines["price"]).sum())

    def where(self, condition: pl.Expr) -> "Trade":
        orders = self.orders.filter(condition)
        return Trade(self.period, orders, self.lines.filter(pl.col("order").is_in(orders["order"].implode())))

    def numbered_from(self, first: int) -> "Trade":
        order = pl.col("order") + first
        return Trade(self.period, self.orders.with_columns(order), self.lines.with_columns(order))


def combined(period: Period, parts: Sequence[Trade]) -> Trade:
    """The orders of all the parts, numbered from zero by their time."""
    orders = pl.concat(trade.orders.with_columns(part=part) for part, trade in enumerate(parts))
    lines = pl.concat(trade.lines.with_columns(part=part) for part, trade in enumerate(parts))
    orders = orders.sort("time", maintain_order=True).with_columns(number=pl.int_range(pl.len()))
    lines = lines.join(orders.select("part", "order", "number"), on=["part", "order"])
    orders, lines = (frame.with_columns(order="number").drop("part", "number") for frame in (orders, lines))
    return Trade(period, orders, lines.sort("order", "item"))


def make_trade(world: World, period: Period, rng: np.random.Generator) -> Trade:
    orders = _orders(world, period, rng)
    return Trade(period, orders, _lines(world, orders, rng))


def _orders(world: World, period: Period, rng: np.random.Generator) -> pl.DataFrame:
    buyers = world.buyers.filter(source=period.source)
    rates = buyers["monthly_orders"].to_numpy()
    buyer = np.repeat(buyers["buyer"].to_numpy(), rng.multinomial(period.orders, rates / rates.sum()))
    orders = pl.DataFrame(
        {
            "time": _times(period, rng),
            "buyer": buyer,
            "company": world.buyers["company"].gather(buyer),
            "supplier": _suppliers(world.accounts, buyer, rng),
        }
    )
    return orders.sort("time", maintain_order=True).with_columns(order=pl.int_range(pl.len()))


def _times(period: Period, rng: np.random.Generator) -> pl.Series:
    days = pl.date_range(period.month.first_day, period.month.last_day, eager=True)
    weights = WEEKDAY_WEIGHTS[days.dt.weekday().to_numpy() - 1]
    day = rng.choice(days.to_numpy(), period.orders, p=weights / weights.sum())
    time = day + rng.integers(*OFFICE_SECONDS, period.orders).astype("timedelta64[s]")
    return pl.Series(time.astype("datetime64[ms]"))


def _suppliers(accounts: pl.DataFrame, buyer: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A follow-up takes the place of the buyer's next order, so planting it changes nobody's frequency."""
    drawn = accounts[Choices(accounts["buyer"].to_numpy(), accounts["weight"].to_numpy()).draw(buyer, rng)]
    follow_up = np.roll(drawn["follow_up"].to_numpy(), 1)
    follows = (buyer == np.roll(buyer, 1)) & (follow_up != NO_SUPPLIER)
    follows &= rng.random(len(buyer)) < FOLLOW_UP_CHANCE
    # An order that was itself replaced brings no follow-up.
    follows &= ~np.roll(follows, 1)
    return np.where(follows, follow_up, drawn["supplier"].to_numpy())


def _lines(world: World, orders: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    habits = world.buyers.select("lines", "order_value")[orders["buyer"]]
    row = np.repeat(np.arange(len(orders)), 1 + rng.poisson((habits["lines"].to_numpy() - 1).clip(0)))
    catalogue = Choices(world.items["supplier"].to_numpy(), world.items["popularity"].to_numpy())
    picked = pl.DataFrame({"row": row, "item": catalogue.draw(orders["supplier"].to_numpy()[row], rng)})
    companions = picked.with_columns(item=world.items["companion"].gather(picked["item"])).filter(
        pl.col("item").is_not_null(), pl.Series(rng.random(len(picked)) < COMPANION_CHANCE)
    )
    lines = pl.concat([picked, companions]).unique().sort("row", "item")

    row = lines["row"].to_numpy()
    budget = _order_values(habits["order_value"].to_numpy(), rng) / np.bincount(row)
    price = world.items["price"].gather(lines["item"])
    quantity = budget[row] * noise(LINE_VALUE_SPREAD, len(lines), rng) / price.to_numpy()
    return pl.DataFrame(
        {
            "order": orders["order"].gather(row),
            "item": lines["item"],
            "quantity": np.rint(quantity).clip(1).astype(np.int64),
            "price": price,
        }
    )


def _order_values(usual_kroner: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size = len(usual_kroner)
    factor = np.exp(rng.uniform(np.log(SMALLEST_PROJECT), np.log(LARGEST_PROJECT), size))
    project = np.where(rng.random(size) < PROJECT_CHANCE, factor, 1)
    return 100 * usual_kroner * noise(ORDER_VALUE_SPREAD, size, rng) * project
