"""Totals that pass for records, because they carry a date, a supplier or an order id."""

from collections.abc import Collection

import polars as pl

_NAMING = {"orders": ("supplier_id", "supplier_name"), "lines": ("item_number", "description")}
_ROUNDING = 0.02
"""How far a total may be from the sum of several rows, each rounded for display."""


def without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Drops each row that calls itself a total and does add up the rows above it.

    The label alone is not enough: Total also sells fuel.
    """
    labelled = rows["mentions_total"].arg_true()
    if labelled.is_empty():
        return rows
    money = pl.col("money").fill_null(0)
    above = money.cum_sum() - money
    # A run of rows starts after anything that is not a record, such as a subtotal already left out.
    run = (pl.col("row_number").diff() != 1).fill_null(True).cum_sum()
    candidates = rows.with_columns(above=above, run=run, position=pl.int_range(pl.len())).select(
        "position",
        "money",
        "above",
        run_start=pl.col("position").first().over("run"),
        above_run=pl.col("above").first().over("run"),
        sparser=pl.col("filled") < pl.col("filled").shift(),
    )[labelled]
    totals: list[int] = []
    start, above_start, in_totals = 0, 0, 0
    for position, amount, before, run_start, above_run, sparser in candidates.iter_rows():
        sums = (
            (before - above_start, position - start),
            (before - above_run, position - run_start),
            (before - in_totals, position - len(totals)),
        )
        # Equalling a single row proves little, unless the label's row has fewer cells filled too.
        if amount is not None and any(
            abs(amount - total) <= _ROUNDING if terms > 1 else amount == total and terms and sparser
            for total, terms in sums
        ):
            totals.append(position)
            start, above_start, in_totals = position + 1, before + amount, in_totals + amount
    return rows.filter(~pl.int_range(pl.len()).is_in(totals))


def without_unlabelled_subtotals(rows: pl.DataFrame, role: str, mapped: Collection[str]) -> pl.DataFrame:
    """Drops each row that ends an order's lines, or a day's orders, names nothing, and adds them up."""
    naming = [field for field in _NAMING[role] if field in mapped]
    if not naming or (role == "orders" and "order_id" in mapped):
        return rows
    nameless = pl.all_horizontal(pl.col(naming).is_null())
    if not rows.select(nameless.any()).item():
        return rows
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
