"""Totals that pass for records, because they carry a date, a supplier or an order id."""

import polars as pl


def without_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Drops each row that calls itself a total and does add up the rows above it.

    The label alone is not enough: Total also sells fuel.
    """
    labelled = rows["mentions_total"].arg_true()
    if labelled.is_empty():
        return rows
    money = pl.col("money")
    candidates = rows.select(
        "money",
        position=pl.int_range(pl.len()),
        above=money.fill_null(0).cum_sum() - money.fill_null(0),
        sparser=pl.col("filled") < pl.col("filled").shift(),
    )[labelled]
    totals: list[int] = []
    start, before_start, in_totals = 0, 0, 0
    for amount, position, above, sparser in candidates.iter_rows():
        adds_up = amount in (above - before_start, above - in_totals)
        if adds_up and (sparser or (amount and (position - start > 1 or len(totals) > 1))):
            totals.append(position)
            start, before_start, in_totals = position + 1, above + amount, in_totals + amount
    return rows.filter(~pl.int_range(pl.len()).is_in(totals))
