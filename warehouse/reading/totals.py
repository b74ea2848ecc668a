"""Totals that pass for records, because they carry a date, a supplier or an order id."""

from collections.abc import Collection

import polars as pl

from .records import any_of

_NAMING = {"orders": ("supplier_id", "supplier_name"), "lines": ("item_number", "description")}
_LABELS = ("order_id", "supplier_name", "item_number", "description")
_ONLY_A_TOTAL = r"(?i)^\W*(?:(?:grand|sub)[\s-]?total|(?:(?:balance|total) )?(?:carried|brought) forward)\W*$"
_ROUNDING = 0.02
"""How far a total may be from the sum of several rows, each rounded for display."""


def without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Drops each row that calls itself a total and does add up the rows above it, or heads all the rest.

    The label alone is not enough: Total also sells fuel. But nobody sells under the name Subtotal.
    """
    names = [pl.col(field).str.contains(_ONLY_A_TOTAL) for field in _LABELS if field in rows.columns]
    rows = rows.filter(~any_of(names))
    if not rows["mentions_total"].any():
        return rows
    # Equalling a single row proves little, unless the file has shown that it holds totals.
    if (totals := _adding_up(rows, trust_single=False)) and len(totals) < rows["mentions_total"].sum():
        totals = _adding_up(rows, trust_single=True)
    rows = rows.filter(~pl.int_range(pl.len()).is_in(totals))
    return rows.slice(1) if _equals_the_rest(rows, 0) and rows["mentions_total"][0] else rows


def _equals_the_rest(rows: pl.DataFrame, position: int) -> bool:
    money = rows["money"]
    return rows.height > 2 and bool(money[position]) and 2 * money[position] == money.sum()


def _adding_up(rows: pl.DataFrame, *, trust_single: bool) -> list[int]:
    """The positions of the labelled rows that equal the sum of a stretch of records above them."""
    money = pl.col("money").fill_null(0)
    # A run of rows starts after anything that is not a record, such as a subtotal already left out.
    starts_run = (pl.col("row_number").diff() != 1).fill_null(True)
    landmarks = rows.select(
        pl.int_range(pl.len()).alias("position"),
        "money",
        above=money.cum_sum() - money,
        labelled="mentions_total",
        starts_run=starts_run,
        sparser=pl.col("filled") < pl.col("filled").shift(),
    ).filter(pl.col("labelled") | pl.col("starts_run"))
    totals: list[int] = []
    in_totals = 0
    # A point in the file is the sum and the count of the records above it.
    run = after_label = after_total = (0, 0)
    sections = {0: 0}
    for position, amount, above, labelled, new_run, sparser in landmarks.iter_rows():
        so_far, count = above - in_totals, position - len(totals)
        if new_run:
            run = (so_far, count)
            sections[so_far] = count
        if not labelled or amount is None:
            continue
        stretches = [
            (so_far - start, count - first) for start, first in (run, after_label, after_total, (0, 0))
        ]
        if count - sections.get(so_far - amount, count) > 1 or any(
            abs(amount - total) <= _ROUNDING
            if terms > 1
            else amount == total and terms and (sparser or trust_single)
            for total, terms in stretches
        ):
            totals.append(position)
            in_totals += amount
            after_label = after_total = (so_far, count)
            sections[so_far] = count
        else:
            after_label = (so_far + amount, count + 1)
    return totals


def without_unlabelled_subtotals(rows: pl.DataFrame, role: str, mapped: Collection[str]) -> pl.DataFrame:
    """Drops each nameless row that ends an order's lines, a day's orders or the file, and adds them up."""
    naming = [field for field in _NAMING[role] if field in mapped]
    if not naming or (role == "orders" and "order_id" in mapped):
        return rows
    nameless = pl.all_horizontal(pl.col(naming).is_null())
    if not rows.select(nameless.any()).item():
        return rows
    if _equals_the_rest(rows, -1) and rows.select(nameless.last() & (nameless.sum() == 1)).item():
        return rows.head(-1)
    money, group = pl.col("money"), pl.col("order_id" if "order_id" in mapped else "order_date")
    runs = rows.select("money", nameless=nameless, run=group.rle_id()).with_columns(
        terms=pl.len().over("run") - 1,
        adds_up=pl.col("run").is_last_distinct()
        & pl.col("nameless")
        & (pl.col("nameless").sum().over("run") == 1)
        & (money + money == money.sum().over("run")).fill_null(False),
    )
    # One such row may be chance. A report that has subtotals has them under most groups.
    subtotals = runs["adds_up"] & (runs["terms"] > 0)
    if 2 * subtotals.sum() <= runs["run"].n_unique() or not (subtotals & (runs["terms"] > 1)).any():
        return rows
    return rows.filter(~subtotals)
