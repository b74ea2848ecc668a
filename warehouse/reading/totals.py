"""Totals that pass for records, because they carry a date, a supplier or an order id."""

import polars as pl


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
        if any(amount == total and (terms > 1 or (terms and sparser)) for total, terms in sums):
            totals.append(position)
            start, above_start, in_totals = position + 1, before + amount, in_totals + amount
    return rows.filter(~pl.int_range(pl.len()).is_in(totals))
