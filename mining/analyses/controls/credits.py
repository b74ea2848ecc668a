"""Which orders and repeats the credits have cancelled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import accumulate
from typing import Any

import polars as pl

from .likeness import IN_TIME, ORDER, SAME, with_references

_ACCOUNT = ("company_id", "supplier_id", "original_currency")
# A standing reference may gather any number of credits, which are no parts of one.
MOST_PARTS = 10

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


@dataclass(eq=False)
class _Run:
    """Equal orders, of which each but the first repeats another."""

    amount: Decimal
    since: date
    bills: set[str | None] = field(default_factory=lambda: {None})
    standing: list[Row] = field(default_factory=list)

    def cancel(self, count: int, bill: str | None) -> list[int]:
        if bill:
            self.standing.sort(key=lambda row: (row["reference"] != bill, row["earlier_reference"] != bill))
        cancelled, self.standing = self.standing[:count], self.standing[count:]
        return [row["row"] for row in cancelled]


class _Ledger:
    """One account's repeats. A credit that names a known `bill` is for the runs with that one alone."""

    def __init__(self, repeats: list[Row], orders: Iterable[tuple[Decimal, str | None]]) -> None:
        runs: dict[tuple[str, str], _Run] = {}
        for row in repeats:
            first = _Run(row["original_total"], row["earlier_order_date"])
            run = runs.setdefault((row["earlier_source"], row["earlier_order_id"]), first)
            runs[row["source"], row["order_id"]] = run
            run.bills |= {row["reference"], row["earlier_reference"]}
            run.standing.append(row)
        self._runs = list(dict.fromkeys(runs.values()))
        self._parts: dict[str | None, list[Decimal]] = defaultdict(list)
        self._amounts: dict[str | None, set[Decimal]] = defaultdict(set)
        for amount, reference in orders:
            self._amounts[reference].add(amount)
            self._amounts[None].add(amount)

    def credit(self, amount: Decimal, day: date, reference: str | None) -> list[int]:
        """The `row` of each repeat that it cancels."""
        bill = reference if reference in self._amounts else None
        due = [run for run in self._runs if run.standing and run.since <= day and bill in run.bills]
        if amount in self._amounts[bill] or any(run.amount == amount for run in due):
            return next((run.cancel(1, bill) for run in due if run.amount == amount), [])
        parts = [amount, *self._parts.pop(bill, ())][:MOST_PARTS]
        for total in accumulate(parts):
            if counts := _coming_to(total, due):
                return [row for run, count in counts.items() for row in run.cancel(count, bill)]
        if bill:
            self._parts[bill] = parts
        return []


def _coming_to(total: Decimal, due: list[_Run]) -> dict[_Run, int]:
    """How many orders of each run make up `total`: its repeats, all, or half; or else some of one run."""
    sizes = {run: len(run.standing) + 1 for run in due}
    ways = [
        {run: size - 1 for run, size in sizes.items()},
        sizes,
        {run: size // 2 for run, size in sizes.items()},
    ]
    ways += [{run: min(int(total // run.amount), size)} for run, size in sizes.items()]
    return next((way for way in ways if sum(run.amount * count for run, count in way.items()) == total), {})


def _credits(orders: pl.DataFrame) -> pl.DataFrame:
    """Turned round, so that each is the `SAME` as an order that it cancels."""
    return orders.filter(pl.col("total") < 0).with_columns(-pl.col("original_total"))
