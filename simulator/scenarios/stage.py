"""Where scenarios add entities of their own to a world, and script their orders."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...schemas.month import Month
from .. import assortment, names
from ..chance import noise
from ..systems import MARKETPLACE, Period
from ..trade import ORDER_VALUE_SPREAD, Trade
from ..world import World

NOON = time(12)
SMALL_ORDER = 700
"""In kroner, like the orders of the two commonest segments."""
FIRST_REGISTRATION = 80_000_001
_SCRIPT = {
    "source": pl.String,
    "time": pl.Datetime("ms"),
    **dict.fromkeys(["order", "buyer", "supplier", "item", "quantity", "price"], pl.Int64),
}


class Line(NamedTuple):
    item: int
    quantity: int
    price: int


class Stage:
    """New entities are numbered on from the background's, and never take part in its random trade."""

    def __init__(self, background: World, calendar: list[Month], rng: np.random.Generator) -> None:
        self.background, self.calendar, self.rng = background, calendar, rng
        self.first_day, self.last_day = calendar[0].first_day, calendar[-1].last_day
        self._stems = names.scenario_stems(rng)
        self._categories = assortment.categories().rows(named=True)
        self._added: dict[str, list[dict[str, Any]]] = {
            frame: [] for frame in ("companies", "buyers", "suppliers", "items")
        }
        self._script: list[tuple[Any, ...]] = []
        self._articles: dict[str, int] = {}
        self._first_article = len(assortment.articles())

    def company(self) -> int:
        """One that uses both systems."""
        number = self._next("companies")
        name = f"{next(self._stems)} {self.rng.choice(names.COMPANY_KINDS)}"
        ids = {"marketplace_id": f"ORG{number + 101}", "eprocurement_id": str(number + 501)}
        return self._add("companies", company=number, name=name, **ids)

    def buyer(self, company: int, source: str = MARKETPLACE, role: str = "Purchaser") -> int:
        row = self._next("buyers")
        number = row + 1001
        source_id = f"B{number}" if source == MARKETPLACE else str(number)
        known_as = {"role": role, "number": number, "name": f"{role} {number}", "source_id": source_id}
        return self._add("buyers", buyer=row, company=company, source=source, **known_as)

    def supplier(self, category: int, renamed_on: date | None = None) -> int:
        number, trade = self._next("suppliers"), self._categories[category]["trade"]
        return self._add(
            "suppliers",
            supplier=number,
            name=f"{next(self._stems)} {trade} A/S",
            former_name=renamed_on and f"{next(self._stems)} {trade} ApS",
            renamed_on=renamed_on,
            category=category,
            marketplace_id=f"S{number + 1001}",
            eprocurement_id=str(FIRST_REGISTRATION + number),
        )

    def item(self, supplier: int, category: int, description: str, kroner: float) -> Line:
        """One of an article that only scenarios sell. Equal descriptions are the same article."""
        article = self._articles.setdefault(description, self._first_article + len(self._articles))
        return self._item(supplier, category, description, kroner, article)

    def charge(self, supplier: int, category: int, description: str, kroner: float) -> Line:
        """A line that is no article, such as freight."""
        return self._item(supplier, category, description, kroner, None)

    def copy_item(self, item: dict[str, Any], supplier: int) -> int:
        return self._add("items", **item | {"item": self._next("items"), "supplier": supplier})

    def order(self, day: date, buyer: int, lines: Sequence[Line], source: str = MARKETPLACE) -> None:
        supplier = self._added["items"][lines[0].item - len(self.background.items)]["supplier"]
        head = (source, datetime.combine(day, NOON), len(self._script), buyer, supplier)
        self._script += [(*head, *line) for line in lines]

    def small_orders(
        self, days: Iterable[date], buyers: Sequence[int], offers: Sequence[Line], source: str = MARKETPLACE
    ) -> None:
        """One each day, by the buyers in turn, for any one of the offers."""
        for turn, day in enumerate(days):
            line = offers[int(self.rng.integers(len(offers)))]
            value = 100 * SMALL_ORDER * noise(ORDER_VALUE_SPREAD, 1, self.rng)[0]
            line = line._replace(quantity=max(1, round(value / line.price)))
            self.order(day, buyers[turn % len(buyers)], [line], source)

    def days(self, monthly: int, since: date = date.min, until: date = date.max) -> list[date]:
        """So many weekdays of each month, one from each equal stretch of it."""
        days = []
        for month in self.calendar:
            span = np.arange(np.datetime64(month.first_day), np.datetime64((month + 1).first_day))
            weekdays = span[np.is_busday(span)]
            places = (np.arange(monthly) + self.rng.random(monthly)) * len(weekdays) / monthly
            days += weekdays[places.astype(int)].tolist()
        return [day for day in days if since <= day <= until]

    def days_ago(self, days: int) -> date:
        """Counted from the last day, and moved back to a weekday."""
        day = self.last_day - timedelta(int(days))
        return day - timedelta(max(0, day.weekday() - 4))

    def world(self) -> World:
        """The background and everyone added so far."""
        frames = {}
        for name, rows in self._added.items():
            added = [pl.DataFrame(rows, infer_schema_length=None)] if rows else []
            frames[name] = pl.concat([getattr(self.background, name), *added], how="diagonal_relaxed")
        return replace(self.background, **frames)

    def script(self) -> pl.DataFrame:
        """Every scripted line, with its order."""
        return pl.DataFrame(self._script, schema=_SCRIPT, orient="row")

    def _item(self, supplier: int, category: int, text: str, kroner: float, article: int | None) -> Line:
        number, price = self._next("items"), round(100 * kroner)
        listing = {"item_number": f"X{number}", "description": text, "article": article, "price": price}
        self._add("items", item=number, supplier=supplier, **listing, **self._categories[category])
        return Line(number, 1, price)

    def _next(self, frame: str) -> int:
        return len(getattr(self.background, frame)) + len(self._added[frame])

    def _add(self, frame: str, **row: Any) -> int:
        self._added[frame].append(row)
        return self._next(frame) - 1


def scripted_trade(world: World, script: pl.DataFrame, period: Period) -> Trade:
    lines = script.filter(
        pl.col("time").dt.month_start().dt.date() == period.month.first_day, source=period.source
    )
    orders = lines.unique("order", maintain_order=True)
    company = world.buyers["company"].gather(orders["buyer"])
    return Trade(
        period,
        orders.select("time", "buyer", company, "supplier", "order"),
        lines.select("order", "item", "quantity", "price"),
    )


def cases(rows: Sequence[tuple[Any, ...]], **columns: Any) -> pl.DataFrame:
    """Each row's `kind`, whether it is a real case or a look-alike, and the `columns`, given by type."""
    return pl.DataFrame(rows, schema={"kind": pl.String, "is_case": pl.Boolean, **columns}, orient="row")
