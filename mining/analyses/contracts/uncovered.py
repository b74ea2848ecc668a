"""The largest purchases to put under a contract: those that have dropped off one, and those that have none."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import LIKELY, POSSIBLE, Finder, Finding, Kind, figures, largest_first, lines_where
from ....schemas.month import Month
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.items import LINES
from ...features.ages import months_since
from ...findings.amounts import in_a_year
from .off_contract import CONTRACTS_IN_USE, LEAST_MONTHS, MEANS, TWO_YEARS_COVERED, TWO_YEARS_OF_ITEMS
from .tables import CONTRACT_LINES

# A tender is worth its cost from this share of twelve months' spend.
LARGE = 0.005
# What is bought in fewer months of the twelve may have been one job.
REGULAR_MONTHS = 6

_ITS_LINES = lines_where(
    f"""o.is_off_contract AND o.supplier_id = coalesce(f.supplier_id, '{UNKNOWN}')
    AND (f.supplier_id IS NOT NULL OR o.item_id = (f.figures->>'item'))""",
    table=f"""(
        SELECT c.*, l.supplier_id, l.item_id
        FROM {CONTRACT_LINES.name} c JOIN {LINES.name} l USING (source, order_id, line_number))""",
)
LAPSED = Kind(
    "contract_lapsed", MEANS, "Check whether its contract has run out, and renew or tender it.", _ITS_LINES
)
NO_CONTRACT = Kind("no_contract", MEANS, "Agree a contract for it, or tender it.", _ITS_LINES)


def _uncovered(
    rows: pl.DataFrame, month: Month, contracts: pl.DataFrame, coverage: pl.DataFrame
) -> Iterator[Finding]:
    """One for each supplier or, where the orders name none, for each item."""
    if rows.is_empty():
        return
    age, spend, off = pl.col("age"), pl.col("spend"), pl.col("off_contract_spend")
    rows = rows.with_columns(age=months_since("month", month))
    # A source without a contract column has spend from before the first contract, which nothing has judged.
    rows = rows.join(coverage.group_by("source").agg(loaded=pl.min("month")), on="source", how="left")
    has_unjudged = pl.col("loaded") < pl.min("month").over("source")
    known = pl.when(has_unjudged).then(age.max().over("source")).otherwise(age.max()) + 1
    rows = rows.with_columns(known=known.clip(None, 12))
    least = LARGE * float(rows.filter(age < 12)["spend"].sum())
    is_named = pl.col("supplier_id") != UNKNOWN
    subject = ("supplier_id", "item")
    # `months` have passed since its last month on contract.
    is_since, is_before = age < pl.col("months"), age.is_between("months", pl.col("months") + 11)
    subjects = (
        rows.lazy()
        .filter(is_named | pl.col("item_id").is_not_null())
        .group_by(
            age, supplier_id=pl.when(is_named).then("supplier_id"), item=pl.when(~is_named).then("item_id")
        )
        .agg(spend.sum(), off.sum(), pl.min("known"))
        .with_columns(pl.min("known").over(*subject))
        .with_columns(
            months=age.filter(spend > off).min().over(*subject).fill_null(pl.col("known")).clip(None, 12)
        )
        .group_by(*subject, "months", "known")
        .agg(
            amount=off.filter(is_since).sum(),
            active_months=(is_since & (off > 0)).sum(),
            spend_before=spend.filter(is_before).sum(),
            covered_before=(spend - off).filter(is_before).sum(),
            was_covered=((age == pl.col("months")) & (spend > off)).any(),
        )
        .filter(pl.col("amount").cast(pl.Float64) >= least)
    )
    for row in largest_first(subjects.collect(), "amount"):
        months, first = row["months"], month - (row["months"] - 1)
        what = "with {supplier_id:supplier}" if row["supplier_id"] else "on “{item:item}”"
        has_lapsed = row["was_covered"] and 2 * row["covered_before"] > row["spend_before"]
        if has_lapsed and row["active_months"] >= LEAST_MONTHS:
            kind, words = LAPSED, f"All spend {what} has been off contract since {{since}}: {{amount:money}}."
            whole = " of {spend_before:money}" * (row["covered_before"] <= row["spend_before"])
            why = f"In up to twelve months before, {{covered_before:money}}{whole} was on contract."
        elif months == row["known"] and row["active_months"] >= REGULAR_MONTHS:
            kind = NO_CONTRACT
            words = (
                f"{{amount:money}} was spent {what} in the last {{months}} months, none of it on contract."
            )
            why = "There were orders in {active_months} of those months."
        else:
            continue
        is_about_supplier = kind is NO_CONTRACT and row["supplier_id"]
        yield Finding(
            kind,
            words,
            row["amount"],
            figures(row, "item", "months", "active_months", "spend_before", "covered_before")
            | {"since": str(first)},
            supplier_id=row["supplier_id"],
            about=(row["item"],) if row["item"] else (),
            first_month=first,
            why=why,
            # A file may list only some of the contracts.
            confidence=POSSIBLE if contracts.height else LIKELY,
            at_stake=in_a_year(row["amount"], months),
            stories=[("more", "supplier", row["supplier_id"])] if is_about_supplier else [],
        )


FINDER = Finder(
    TWO_YEARS_OF_ITEMS,
    _uncovered,
    [LAPSED, NO_CONTRACT],
    {"contracts": CONTRACTS_IN_USE, "coverage": TWO_YEARS_COVERED},
)
