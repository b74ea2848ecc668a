"""Which orders and repeats the credits have cancelled."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from itertools import islice
from operator import itemgetter
from typing import Any

import polars as pl

from .likeness import IN_TIME, ORDER, SAME, with_references

_ACCOUNT = ("company_id", "supplier_id", "original_currency")

Row = dict[str, Any]


def unrefunded(orders: pl.DataFrame) -> pl.DataFrame:
    """Each credit cancels the last equal order before it that still stands."""
    bought = orders.filter(pl.col("total") > 0)
    credits = _credits(orders)
    events = pl.concat([bought.join(credits, on=SAME, how="semi"), credits])
    standing = pl.when(pl.col("total") > 0).then(1).otherwise(-1).cum_sum()
    refunded = events.sort("order_date", pl.col("total") < 0, *ORDER).filter(
        (standing.cum_min(reverse=True) < standing).over(SAME)
    )
    return bought.join(refunded, on=ORDER, how="anti")


def uncredited(repeats: pl.DataFrame, orders: pl.DataFrame, invoiced: pl.DataFrame) -> pl.DataFrame:
    """`repeats` are in the order of time, each with its `reference` and `earlier_reference`."""
    credits = _credits(orders).join(repeats, on=_ACCOUNT, how="semi")
    if credits.is_empty():
        return repeats
    bought = pl.concat([orders, invoiced]).filter(pl.col("total") > 0).join(credits, on=_ACCOUNT, how="semi")
    known = with_references(bought).select(*SAME, "reference").unique().rows_by_key(_ACCOUNT)
    due = (
        repeats.with_row_index("row").join(credits, on=_ACCOUNT, how="semi").rows_by_key(_ACCOUNT, named=True)
    )
    in_turn = with_references(credits).sort(IN_TIME).select(*SAME, "order_date", "reference")
    cancelled = []
    for account, own in in_turn.rows_by_key(_ACCOUNT).items():
        ledger = _Ledger(due[account], known[account])
        cancelled += [row for credit in own for row in ledger.credit(*credit)]
    return repeats.remove(pl.int_range(pl.len()).is_in(cancelled))


class _Ledger:
    """One account's repeats that stand. A credit that names an invoice is for the repeats beside that one alone."""

    def __init__(self, repeats: list[Row], orders: Iterable[tuple[Decimal, str | None]]) -> None:
        self._standing: dict[Decimal, list[Row]] = defaultdict(list)
        self._since: dict[str | None, dict[Decimal, date]] = defaultdict(dict)
        self._amounts: dict[str | None, set[Decimal]] = defaultdict(set)
        self._parts: dict[str | None, Decimal] = defaultdict(Decimal)
        for row in sorted(repeats, key=itemgetter("earlier_order_date", "row")):
            self._standing[row["original_total"]].append(row)
            for bill in (row["reference"], row["earlier_reference"], None):
                self._since[bill].setdefault(row["original_total"], row["earlier_order_date"])
        for amount, reference in orders:
            self._amounts[reference].add(amount)
            self._amounts[None].add(amount)

    def credit(self, amount: Decimal, day: date, reference: str | None) -> list[int]:
        """The `row` of each repeat that it cancels."""
        bill = reference if reference in self._amounts else None
        due = {own: len(self._standing[own]) for own, since in self._since[bill].items() if since <= day}
        if amount in due:
            return self._cancel(amount, 1, bill)
        if amount in self._amounts[bill]:
            return []
        counts = _coming_to(total := self._parts[bill] + amount, due)
        self._parts[bill] = total if bill and not counts else Decimal()
        return [row for own, count in counts.items() for row in self._cancel(own, count, bill)]

    def _cancel(self, amount: Decimal, count: int, bill: str | None) -> list[int]:
        rows = self._standing[amount]
        if bill:
            rows.sort(key=lambda row: (row["reference"] != bill, row["earlier_reference"] != bill))
        self._standing[amount] = rows[count:]
        return [row["row"] for row in rows[:count]]


def _coming_to(total: Decimal, due: dict[Decimal, int]) -> dict[Decimal, int]:
    """How many repeats of each amount make up `total`: all, or some of one. Their originals may be in it too."""
    due = {amount: count for amount, count in sorted(due.items(), reverse=True) if count}
    repeats = sum(amount * count for amount, count in due.items())
    if total in (repeats, repeats + sum(due)):
        return due
    fitting = (
        amount for amount, count in due.items() if total % amount == 0 and total <= (count + 1) * amount
    )
    return {amount: int(total // amount) for amount in islice(fitting, 1)}


def _credits(orders: pl.DataFrame) -> pl.DataFrame:
    """Turned round, so that each is the `SAME` as an order that it cancels."""
    return orders.filter(pl.col("total") < 0).with_columns(-pl.col("original_total"))
