"""Rows without ids: an invoice that a later file gives again with another date."""

import polars as pl

from .books import old
from .pairing import pair
from .periods import SEVERAL
from .posting import Posting, gap_days

_INVOICE = ("reference", "coding", "supplier", "company", "currency")
# A standing charge may keep its number. It returns after these many months, give or take a payment run.
_CYCLES = (1, 2, 3, 6, 12)
_MONTH_DAYS = 365.25 / 12
_SLACK_DAYS = 5


def settle_redated(posting: Posting, unpaired: pl.DataFrame) -> None:
    """Asks about the same number and amount on another day, unless that looks like a recurring charge."""
    if not unpaired["reference"].count():
        return
    new = _billed_once(posting.new).join(unpaired, on="version", how="semi", maintain_order="left")
    standing = posting.books.standing.filter(pl.col("reference").is_in(new["reference"].implode()))
    is_cycle = pl.any_horizontal(
        (gap_days().abs() - months * _MONTH_DAYS).abs() <= _SLACK_DAYS for months in _CYCLES
    )
    pairs = pair(new, _billed_once(standing), [(*_INVOICE, "value")])
    pairs = pairs.filter(gap_days() != 0, ~(pl.col("has_id") & old("has_id")))
    plain, cyclic = pairs.filter(~is_cycle), pairs.filter(is_cycle)
    question = "{file} has {rows} with the invoice number, supplier and amount of one in {earlier}, "
    if posting.are_the_same("redated", plain, question + "on another day."):
        posting.supersede(plain)
    # Where a file moves many invoices, as to their day of payment, some land a month away by chance.
    question += "whole months apart, as a standing charge would be."
    if plain.height >= max(SEVERAL, cyclic.height) and posting.are_the_same("recurring", cyclic, question):
        posting.supersede(cyclic)


def _billed_once(versions: pl.DataFrame) -> pl.DataFrame:
    """An amount on several days is paid in instalments, and one beside its credit was reversed and booked anew."""
    bookings = pl.struct("order_date", "is_credit").n_unique().over(*_INVOICE, pl.col("value").abs())
    return versions.filter(pl.col("reference").is_not_null(), "is_spend").filter(bookings == 1)
