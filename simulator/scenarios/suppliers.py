"""Question 4: suppliers that are lost or have moved off the marketplace, and others that only look it."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

import numpy as np
import polars as pl

from ..assortment import CATEGORY_NAMES, SUPPLIER_PAIRS
from ..customers import numbered
from ..systems import EPROCUREMENT, MARKETPLACE
from ..trade import Trade
from .recommendations import FREIGHT_SUPPLIER
from .stage import Line, Stage, cases

LOST, MOVED = "lost", "moved_off_marketplace"
LEFT_DAYS_AGO = (125, 190)
CANDIDATES_PER_CASE = 4
ORDERS_PER_TRIAL = 10
"""A successor has a little of the trade beforehand, or it could be the same firm under a new id."""
MONTHLY_ORDERS = 4
CUSTOMERS = 3
SLOW_GAP_DAYS = 105
CHRISTMAS_ENDS = (1, 8)
CATEGORY = CATEGORY_NAMES.index("Groceries")

FEWEST_ORDER_DAYS, SILENT_DAYS, SILENT_GAPS = 3, 90, 3
"""What being lost means."""


class Takeovers:
    """Busy background suppliers, each of whose trade passes to a small rival from some day on."""

    def __init__(self, stage: Stage, count: int) -> None:
        world, rows, heirs = stage.background, [], {}
        for supplier in stage.rng.choice(_busiest(stage, CANDIDATES_PER_CASE * count), count, replace=False):
            successor = stage.supplier(world.suppliers["category"][int(supplier)])
            rows.append((LOST, True, int(supplier), successor, _leaving_day(stage)))
            for item in world.items.filter(supplier=supplier).iter_rows(named=True):
                heirs[item["item"]] = stage.copy_item(item | {"companion": None}, successor)
        self.cases, self._heirs = _cases(rows), heirs

    def apply(self, trade: Trade) -> Trade:
        handovers = self.cases.select("supplier", "successor", "since")
        orders = trade.orders.join(handovers, on="supplier", how="left", maintain_order="left")
        is_trial = pl.col("since").is_not_null() & (pl.col("order") % ORDERS_PER_TRIAL == 0)
        is_taken = is_trial | (pl.col("time").dt.date() >= pl.col("since"))
        taken = orders.filter(is_taken)["order"].implode()
        supplier = pl.when(is_taken).then("successor").otherwise("supplier")
        item = (
            pl.when(pl.col("order").is_in(taken)).then(pl.col("item").replace(self._heirs)).otherwise("item")
        )
        return replace(
            trade,
            orders=orders.with_columns(supplier=supplier).select(trade.orders.columns),
            lines=trade.lines.with_columns(item=item),
        )


def plant(stage: Stage, moved: int) -> pl.DataFrame:
    """The suppliers that move, and the look-alikes."""
    companies = [stage.company() for _ in range(CUSTOMERS)]
    buyers = [stage.buyer(company) for company in companies]
    outside_buyers = [stage.buyer(company, EPROCUREMENT) for company in companies]
    rows = []
    for _ in range(moved):
        supplier, since = stage.supplier(CATEGORY), _leaving_day(stage)
        offers = _offers(stage, supplier)
        stage.small_orders(stage.days(MONTHLY_ORDERS, until=since - timedelta(1)), buyers, offers)
        stage.small_orders(stage.days(MONTHLY_ORDERS, since=since), outside_buyers, offers, EPROCUREMENT)
        rows.append((MOVED, True, supplier, None, since))
    for kind, days in _lookalike_days(stage).items():
        renamed_on = _leaving_day(stage) if kind == "renamed" else None
        supplier = stage.supplier(CATEGORY, renamed_on)
        stage.small_orders(days, buyers, _offers(stage, supplier))
        rows.append((kind, False, supplier, None, renamed_on))
    return _cases(rows)


def order_days(trade: Trade) -> pl.DataFrame:
    days = trade.orders.select("supplier", day=pl.col("time").dt.date()).unique()
    return days.with_columns(on_marketplace=trade.period.source == MARKETPLACE)


def with_chance_cases(planted: pl.DataFrame, days: pl.DataFrame, end: date) -> pl.DataFrame:
    """Adds the background suppliers whose `order_days` happen to meet the definitions."""
    quiet = days.filter(
        (
            pl.col("day").filter("on_marketplace").max().over("supplier") < end - timedelta(SILENT_DAYS)
        ).fill_null(True),
        ~pl.col("supplier").is_in(planted["supplier"].implode()),
    )
    histories = quiet.group_by("supplier").agg("day", marketplace=pl.col("day").filter("on_marketplace"))
    rows = []
    for supplier, anywhere, marketplace in histories.sort("supplier").iter_rows():
        if _is_lost(anywhere, end):
            rows.append((LOST, True, supplier, None, max(anywhere) + timedelta(1)))
        elif _is_lost(marketplace, end) and (end - max(anywhere)).days <= SILENT_DAYS:
            rows.append((MOVED, True, supplier, None, max(marketplace) + timedelta(1)))
    return pl.concat([planted.with_columns(by_chance=False), _cases(rows).with_columns(by_chance=True)])


def _is_lost(days: list[date], end: date) -> bool:
    days = sorted(set(days))
    if len(days) < FEWEST_ORDER_DAYS:
        return False
    usual_gap = median((later - earlier).days for earlier, later in pairwise(days))
    return (end - days[-1]).days > max(SILENT_DAYS, SILENT_GAPS * usual_gap)


def _lookalike_days(stage: Stage) -> dict[str, list[date]]:
    history = (stage.last_day - stage.first_day).days
    return {
        "Christmas only": [
            day for day in stage.days(8) if day.month == 12 or (day.month, day.day) <= CHRISTMAS_ENDS
        ],
        "one-off": [stage.days_ago(200)],
        "renamed": stage.days(MONTHLY_ORDERS),
        "slow but regular": [
            stage.days_ago(ago) for ago in range(SLOW_GAP_DAYS - 7, history - 2, SLOW_GAP_DAYS)
        ],
        "returned": [
            *stage.days(MONTHLY_ORDERS, until=stage.days_ago(200)),
            *stage.days(MONTHLY_ORDERS, since=stage.calendar[-1].first_day),
        ],
    }


def _busiest(stage: Stage, count: int) -> np.ndarray:
    """By expected marketplace orders, leaving out those that other plantings need."""
    needed = [FREIGHT_SUPPLIER, *(supplier for pair in numbered(SUPPLIER_PAIRS) for supplier in pair)]
    accounts = stage.background.accounts.join(stage.background.buyers.filter(source=MARKETPLACE), on="buyer")
    orders = pl.col("monthly_orders") * pl.col("weight") / pl.col("weight").sum().over("buyer")
    expected = accounts.with_columns(orders=orders).group_by("supplier").agg(pl.sum("orders").round(6))
    ranked = expected.filter(~pl.col("supplier").is_in(needed)).sort("orders", "supplier", descending=True)
    return ranked["supplier"].head(count).to_numpy()


def _offers(stage: Stage, supplier: int) -> list[Line]:
    """Its own recipes, so that nobody else's price compares."""
    prices = stage.rng.uniform(20, 60, 3).round(2)
    return [
        stage.item(supplier, CATEGORY, f"{dish} no. {supplier}", price)
        for dish, price in zip(("Lunch platter", "Layer cake", "Gift hamper"), prices, strict=True)
    ]


def _leaving_day(stage: Stage) -> date:
    return stage.days_ago(int(stage.rng.integers(*LEFT_DAYS_AGO)))


def _cases(rows: list[tuple]) -> pl.DataFrame:
    return cases(rows, supplier=int, successor=int, since=date)
