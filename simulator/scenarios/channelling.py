"""Question 5: companies whose ordering passes to one or two buyers, and others that only look it."""

from typing import NamedTuple

import polars as pl

from ..assortment import CATEGORY_NAMES
from .stage import Stage, cases

CATEGORY = CATEGORY_NAMES.index("Office supplies")
CHANGED_MONTHS = 4
HUGE_ORDER_KRONER = 300_000
ARTICLES = {"Desk organiser": 43.15, "Name badge": 12.35, "Wall planner": 58.7, "Clipboard": 21.95}
NO_CASES = cases([], company=int, buyers=int, active_buyers=int, since=pl.Date)


class Staffing(NamedTuple):
    """Buyers and the company's monthly orders, before and after the change."""

    kind: str
    buyers: int
    orders: int
    buyers_after: int
    orders_after: int


CHANNELLED = (Staffing("channelled", 8, 18, 1, 18), Staffing("channelled", 10, 22, 2, 22))
LOOKALIKES = (
    Staffing("one buyer", 1, 12, 1, 12),
    Staffing("one huge order", 8, 14, 8, 14),
    Staffing("shrinking", 8, 20, 2, 5),
    Staffing("small", 3, 1, 1, 1),
)


def plant(stage: Stage, count: int) -> pl.DataFrame:
    supplier = stage.supplier(CATEGORY)
    offers = [stage.item(supplier, CATEGORY, *article) for article in ARTICLES.items()]
    last_before, first_after = stage.calendar[-CHANGED_MONTHS - 1], stage.calendar[-CHANGED_MONTHS]
    rows = []
    for plan in (*(CHANNELLED[turn % len(CHANNELLED)] for turn in range(count)), *LOOKALIKES):
        company = stage.company()
        buyers = [stage.buyer(company) for _ in range(plan.buyers)]
        stage.small_orders(stage.days(plan.orders, until=last_before.last_day), buyers, offers)
        remaining = buyers[: plan.buyers_after]
        stage.small_orders(stage.days(plan.orders_after, since=first_after.first_day), remaining, offers)
        if plan.kind == "one huge order":
            huge = offers[0]._replace(quantity=100 * HUGE_ORDER_KRONER // offers[0].price)
            stage.order(stage.days_ago(10), buyers[0], [huge])
        rows.append(
            (plan.kind, plan in CHANNELLED, company, plan.buyers, len(remaining), first_after.first_day)
        )
    return pl.DataFrame(rows, NO_CASES.schema, orient="row")
