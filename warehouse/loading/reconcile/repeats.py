"""Rows without ids: when those that an earlier file has too are the same purchases again."""

import polars as pl

from ....schemas.month import Month
from .books import TRAITS, apart_from, old
from .pairing import IDENTICAL, pair
from .periods import FEW, SEVERAL, Period, lacked, own_period, period_of
from .posting import Posting, gap_days
from .redated import settle_redated

# This many equal rows are no chance, whatever else the file adds.
MANY = 10
_PENDING = r"pend|authori[sz]|hold|reserv|uncleared|unposted|attente|vorgemerkt|afvent"
_SETTLES_WITHIN_DAYS = 14

_EQUAL = [("number",), IDENTICAL]
_CORRECTED = [TRAITS, *([trait for trait in TRAITS if trait != changed] for changed in reversed(TRAITS))]


def repeated_versions(posting: Posting) -> pl.Series:
    """The standing versions that the file has too, as they were or corrected."""
    return pair(posting.new, _comparable(posting), [*_EQUAL, *_CORRECTED[:-1]])["version_old"]


def post_repeats(posting: Posting) -> None:
    """Holds the file against each earlier one, beginning with the one that it repeats most."""
    standing = _comparable(posting)
    days = posting.new["order_date"]
    near = standing.filter(pl.col("order_date").is_between(days.min(), days.max()))
    equal = pl.struct(IDENTICAL).hash()
    loads = near.group_by("load_id").agg(
        equal=equal.is_in(posting.new.select(equal).to_series().implode()).sum(), rows=pl.len()
    )
    loads = loads.filter((pl.col("equal") > 0) | (pl.col("rows") >= SEVERAL))
    reissue = _Reissue(posting, posting.new)
    for load_id in loads.sort("equal", "load_id", descending=True)["load_id"]:
        if reissue.unpaired.height:
            reissue.hold_against(standing.filter(load_id=load_id), load_id)
    if reissue.period and not posting.mode:
        posting.settle_lacking(reissue.lacking, reissue.period, is_plain=reissue.is_plain)
    if not posting.mode:
        settle_redated(posting, _settle_pending(posting, _settle_invoices(posting, reissue.unpaired)))


class _Reissue:
    def __init__(self, posting: Posting, unpaired: pl.DataFrame) -> None:
        self.posting = posting
        self.unpaired = unpaired
        self.lacking: list[pl.DataFrame] = []
        self.is_plain = True
        self.period: Period | None = None

    def hold_against(self, earlier: pl.DataFrame, load_id: int) -> None:
        posting, equal = self.posting, pair(self.unpaired, earlier, _EQUAL)
        if posting.mode:
            return self._take(equal)
        period = period_of(posting.new, earlier, equal["version_old"])
        corrected = self._corrected(earlier, equal, period)
        both = pl.concat([equal, corrected])
        inside, edges = lacked(earlier, both["version_old"], period)
        if self._is_plain_reissue(earlier, equal, both, inside, period):
            self._take(both)
            self.is_plain &= edges.is_empty()
        elif doubtful := self._doubt(earlier, equal, corrected, period):
            pairs, question = doubtful
            self.unpaired = apart_from(self.unpaired, pairs["version"])
            if not posting.are_the_same("repeated", pairs, question, load_id):
                return posting.mark(equal, is_overlap=pl.lit(True))
            self._take(pairs)
            inside, edges = lacked(earlier, pairs["version_old"], period)
            self.is_plain = False
        else:
            return None
        self.lacking += [inside, edges]
        self.period = period
        return None

    def _take(self, pairs: pl.DataFrame) -> None:
        self.posting.supersede(pairs)
        self.unpaired = apart_from(self.unpaired, pairs["version"])

    def _corrected(self, earlier: pl.DataFrame, equal: pl.DataFrame, period: Period) -> pl.DataFrame:
        """Pairs that differ in one thing, on the days that both files cover. A misdated stray counts too."""
        own = own_period(earlier)
        theirs = apart_from(earlier, equal["version_old"]).filter(
            period.holds() | ~own.holds() & (equal.height > 0)
        )
        ours = apart_from(self.unpaired, equal["version"]).filter(
            pl.col("order_date") <= Month.of(own.last).last_day
        )
        pairs = pair(ours, theirs, _CORRECTED)
        return pairs.filter(period.holds("order_date_old") | (gap_days() != 0))

    def _is_plain_reissue(
        self,
        earlier: pl.DataFrame,
        equal: pl.DataFrame,
        both: pl.DataFrame,
        lacking: pl.DataFrame,
        period: Period,
    ) -> bool:
        # Rows that differ in a dimension may have been recoded, or may be another unit's standing charges.
        if 2 * equal.filter(pl.col("coding") == old("coding")).height <= both.height:
            return False
        if earlier.height - both.height <= FEW * equal.height:
            return True
        # Only part of the earlier file is in the period: a rolling window, a boundary day, one month of many.
        own, shared = own_period(earlier), equal.filter(period.holds())
        day = pl.col("order_date")
        added = apart_from(self.unpaired, both["version"]).filter(
            day > own.first, day < own.last, period.holds()
        )
        unexplained = (
            lacking.height + both.height - shared.height + (added.height if shared.height < MANY else 0)
        )
        is_boundary = period.first < period.last and (own.last <= period.first or period.last <= own.first)
        is_a_stretch = is_boundary or shared["order_date"].n_unique() > 1
        return is_a_stretch and shared.height >= SEVERAL and unexplained <= FEW * shared.height

    def _doubt(
        self, earlier: pl.DataFrame, equal: pl.DataFrame, corrected: pl.DataFrame, period: Period
    ) -> tuple[pl.DataFrame, str] | None:
        if equal.height:
            return equal, "{file} has {rows} without an id that {earlier} has too."
        alike = corrected.filter(pl.col("company") == old("company"))
        theirs = earlier.filter(period.holds()).height
        if alike.height >= max(SEVERAL, (1 - FEW) * theirs) and 2 * theirs >= earlier.height:
            return alike, "{file} has {rows} that {earlier} has too, but for one detail in each."
        if earlier["has_id"].any() != self.unpaired["has_id"].any():
            same_day = pair(self.unpaired, earlier, [("order_date", "supplier", "company")])
            if same_day.height:
                return (
                    same_day,
                    "{file} and {earlier}, of which one has ids, share the day and supplier of {rows}.",
                )
        return None


def _comparable(posting: Posting) -> pl.DataFrame:
    """Two orders that both have an id are told apart by it."""
    standing = posting.books.standing
    return standing.filter(~pl.col("has_id")) if posting.new["has_id"].all() else standing


def _settle_invoices(posting: Posting, unpaired: pl.DataFrame) -> pl.DataFrame:
    """Returns the other rows. On another account, it is another part of the invoice."""
    new, standing = (rows.filter("has_invoice") for rows in (unpaired, _comparable(posting)))
    invoice = ("coding", "order_date", "company")
    pairs = pair(new, standing, [(*invoice, "supplier", "is_credit"), (*invoice, "value", "currency")])
    # A supplier may have been renamed, but then it takes a true number to know its invoice by.
    pairs = pairs.filter((pl.col("supplier") == old("supplier")) | pl.col("reference").is_not_null())
    question = "{file} has {rows} with the invoice number, date, and supplier or amount of one in {earlier}."
    if posting.are_the_same("invoice", pairs, question):
        posting.supersede(pairs)
    return apart_from(unpaired, pairs["version"])


def _settle_pending(posting: Posting, unpaired: pl.DataFrame) -> pl.DataFrame:
    """Returns the other rows. A pending charge returns once posted, often on a later day and for another amount."""
    is_pending = pl.col("status").str.contains(_PENDING).fill_null(False)
    if (pending := _comparable(posting).filter(is_pending)).is_empty():
        return unpaired
    parties = ["supplier", "company", "buyer"]
    candidates = unpaired.filter(~is_pending).join(
        pending.select(pl.all().name.suffix("_old")),
        left_on=parties,
        right_on=[f"{p}_old" for p in parties],
        coalesce=False,
    )
    nearest = candidates.filter(gap_days().is_between(0, _SETTLES_WITHIN_DAYS)).sort(
        (pl.col("value") - old("value")).abs(), gap_days(), "version", "version_old"
    )
    taken: set[int] = set()
    chosen = []
    for index, versions in enumerate(nearest.select("version", "version_old").iter_rows()):
        if taken.isdisjoint(versions):
            taken.update(versions)
            chosen.append(index)
    pairs = nearest[chosen].with_columns(is_identical=False)
    if posting.are_the_same("pending", pairs, "{file} seems to post {rows} that {earlier} had as pending."):
        posting.supersede(pairs)
    return apart_from(unpaired, pairs["version"])
