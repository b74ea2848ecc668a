"""What it means when a file brings an order id that is known: an amendment, more of the order, or another one."""

import polars as pl

from .books import old, old_side
from .pairing import IDENTICAL, pair
from .periods import FEW, Period, lacked, period_of
from .posting import Posting, gap_days

_PARTIES = ("supplier", "company", "buyer")
_HEAD = ("order_date", *_PARTIES)
_TIERS = [
    ("number", *likeness)
    for likeness in (
        (*IDENTICAL, "key"),
        IDENTICAL,
        (*_HEAD, "is_credit", "status"),
        (*_HEAD, "is_credit"),
        ("value", *_PARTIES),
        ("order_date", "value"),
        (*_PARTIES, "is_credit"),
        ("order_date",),
        (),
    )
]
HALF_A_YEAR, A_WEEK = 182, 7

_SAME, _SEPARATE, _DOUBT = "same", "separate", "doubt"
_QUESTIONS = {
    "credit": "{file} has {rows} with an id that {earlier} has, but the opposite sign.",
    "lines": "{file} has other lines for {rows} than {earlier} has: more of the order, or an amendment.",
    "known_id": "{file} has {rows} with an id that {earlier} has for what may be another purchase.",
}


def known_pairs(new: pl.DataFrame, standing: pl.DataFrame) -> pl.DataFrame:
    standing = standing.filter("has_id", pl.col("number").is_in(new["number"].implode()))
    so_far = standing.group_by(order_old="order").agg(amount_so_far=pl.col("amount").sum())
    return pair(new, standing, _TIERS).join(so_far, on="order_old", maintain_order="left")


def post_known_ids(posting: Posting, pairs: pl.DataFrame, *, lines_apart: bool) -> None:
    if pairs.is_empty():
        return
    is_basket = lines_apart and posting.delivery.role == "lines"
    period = None if is_basket else period_of(posting.new, posting.books.standing, pairs["version_old"])
    pairs = _judged(posting, pairs, period, lines_apart)
    for kind, question in _QUESTIONS.items():
        is_asked = (pl.col("verdict") == _DOUBT) & (pl.col("kind") == kind)
        if posting.are_the_same(kind, pairs.filter(is_asked), question):
            pairs = pairs.with_columns(verdict=pl.when(is_asked).then(pl.lit(_SAME)).otherwise("verdict"))
    same, separate = pairs.filter(verdict=_SAME), pairs.filter(pl.col("verdict") != _SAME)
    posting.supersede(same)
    if posting.delivery.role == "lines":
        posting.books.remove(_absorbed(posting, same))
        continues = _unchanged(*_HEAD, "status", "currency", "total") & (is_basket | ~pl.col("is_identical"))
        posting.mark(separate.filter(continues), order=old("order"))
    if period and not posting.mode:
        _settle_lacking(posting, same, period)


def _judged(posting: Posting, pairs: pl.DataFrame, period: Period | None, lines_apart: bool) -> pl.DataFrame:
    """`pairs` with a `verdict`, and the `kind` of question that it would be."""
    has_lines = posting.delivery.role == "lines"
    gap, identical = gap_days().abs().fill_null(0), pl.col("is_identical")
    changes = pl.sum_horizontal(
        ~_unchanged("order_date"),
        ~_unchanged("value"),
        ~_unchanged("supplier"),
        ~_unchanged("company", "buyer"),
    )
    is_credit = pl.col("is_credit") != old("is_credit")
    is_another = ~is_credit & ((changes >= 3) | (changes >= 2) & (gap > HALF_A_YEAR))
    is_more_lines = has_lines & _unchanged(*_PARTIES) & ~is_credit & ~is_another
    is_near = (gap < A_WEEK) | _was_exported(posting)
    if lines_apart:
        # Weeks later and with another total, or none, a header may as well be a call-off's or a credit note's.
        is_redated = (pl.col("value") == old("value")).fill_null(False) & (gap <= HALF_A_YEAR)
        is_amendment = _unchanged(*_PARTIES) & (is_near | is_redated)
        is_amendment |= _unchanged("order_date", "company") & (changes <= 1)
    else:
        is_amendment = (changes <= 1) & is_near & _unchanged("company")
    verdict = (
        pl.when(is_credit).then(pl.when(gap > 0).then(pl.lit(_SEPARATE)).otherwise(pl.lit(_DOUBT)))
        .when(is_another).then(pl.lit(_SEPARATE))
        .when(is_more_lines).then(_lines_verdict(posting, pairs, is_amendment, lines_apart))
        .when(identical | is_amendment).then(pl.lit(_SAME))
        .otherwise(pl.lit(_DOUBT))
    )  # fmt: skip
    kind = pl.when(is_credit).then(pl.lit("credit")).when(is_more_lines & ~identical).then(pl.lit("lines"))
    pairs = pairs.with_columns(
        verdict=verdict, kind=kind.otherwise(pl.lit("known_id")), is_another=is_another
    )
    if posting.mode == "add":
        return pairs.with_columns(verdict=pl.lit(_SEPARATE))
    if posting.mode == "merge":
        # Where a file uses ids for other purchases, those that look like amendments may be so by chance.
        is_renumbered = (
            pl.col("is_another").any() & (2 * (pl.col("verdict") != _SAME).sum() > pl.len())
        ).over("load_id_old")
        asked = is_renumbered | (pl.col("verdict") == _SEPARATE)
        return pairs.with_columns(verdict=pl.when(asked).then(pl.lit(_DOUBT)).otherwise(pl.lit(_SAME)))
    return _in_the_light_of_the_file(pairs, period)


def _lines_verdict(
    posting: Posting, pairs: pl.DataFrame, is_amendment: pl.Expr, lines_apart: bool
) -> pl.Expr:
    """For lines under a known id, from the same parties."""
    amount, total, identical = pl.col("amount"), pl.col("total"), pl.col("is_identical")
    together = (amount + pl.col("amount_so_far")).abs()
    fits = (together <= total.abs()) & _unchanged("total") & (amount != 0)
    shared = _items("items").list.set_intersection(_items("items_old")).list.len()
    is_itemised = (_items("items").list.len() > 0) & (_items("items_old").list.len() > 0)
    all_new = is_itemised & (shared == 0)
    is_next_page = pl.col("is_first") & old("is_last") & (pairs.height == 1 < posting.new.height)
    # With neither a date nor a total to go by, one item in another quantity may as well be a second call-off.
    is_bare = lines_apart & total.is_null() & (shared < 2) & ~pl.col("has_amended_header")
    # An export of changed lines lacks the others.
    is_remnant = total.is_null() & (2 * pl.col("rows") < old("rows"))
    return (
        pl.when(identical).then(pl.when(fits).then(pl.lit(_DOUBT)).otherwise(pl.lit(_SAME)))
        .when(lines_apart & all_new & ~pl.col("is_spend")).then(pl.lit(_SEPARATE))
        .when(~_unchanged("order_date")).then(
            pl.when(all_new).then(pl.lit(_SEPARATE))
            .when(is_amendment & _unchanged("content")).then(pl.lit(_SAME))
            .otherwise(pl.lit(_DOUBT))
        )
        .when(amount == total).then(pl.lit(_SAME))
        .when(fits & ((together == total.abs()) | all_new) | is_next_page & all_new).then(pl.lit(_SEPARATE))
        .when(fits | is_next_page | all_new | is_bare | is_remnant).then(pl.lit(_DOUBT))
        .otherwise(pl.lit(_SAME))
    )  # fmt: skip


def _in_the_light_of_the_file(pairs: pl.DataFrame, period: Period | None) -> pl.DataFrame:
    """Two files mostly use their ids alike: for the same orders, or for different ones."""

    def most(condition: pl.Expr) -> pl.Expr:
        return (2 * condition.sum() > pl.len()).over("load_id_old")

    verdict, is_plain_id = pl.col("verdict"), pl.col("kind") == "known_id"
    is_reissue = (2 * (pl.col("is_identical") & (verdict == _SAME)).sum() >= pl.len()).over("load_id_old")
    would_be_listed = period.holds("order_date_old") if period else pl.lit(False)
    return pairs.with_columns(
        verdict=pl.when((verdict == _DOUBT) & is_reissue & would_be_listed).then(pl.lit(_SAME))
        .when((verdict == _DOUBT) & most(pl.col("is_another"))).then(pl.lit(_SEPARATE))
        .when((verdict == _SAME) & most(pl.col("is_another") | is_plain_id & (verdict == _DOUBT))).then(pl.lit(_DOUBT))
        .otherwise(verdict)
    )  # fmt: skip


def _absorbed(posting: Posting, same: pl.DataFrame) -> pl.Series:
    """The other pieces of an amended order, which its new lines replace too."""
    others = posting.books.standing.select(pl.all().name.suffix("_other"))
    others = same.join(others, left_on="number", right_on="number_other")
    same_head = pl.all_horizontal(
        old(name).eq_missing(pl.col(f"{name}_other")) for name in (*_HEAD, "is_credit")
    )
    same_file, same_order = (old(name) == pl.col(f"{name}_other") for name in ("load_id", "order"))
    theirs = _items("items_other")
    gained = _items("items").list.set_difference(_items("items_old"))
    has_moved_here = (theirs.list.len() > 0) & (theirs.list.set_difference(gained).list.len() == 0)
    is_a_page = (pl.col("is_first") | pl.col("is_last")) & (
        _items("items").list.set_intersection(theirs).list.len() == 0
    )
    is_whole = ~pl.col("is_identical") & (~is_a_page | (pl.col("amount") == pl.col("total")).fill_null(False))
    replaced = same_file & (same_head | has_moved_here | (posting.mode == "merge")) | same_order & is_whole
    return others.filter(replaced)["version_other"]


def _settle_lacking(posting: Posting, same: pl.DataFrame, period: Period) -> None:
    """A file of amendments lacks most orders and means nothing by it. A re-issue repeats most, unchanged."""
    lacking, is_plain = [], True
    standing = pl.concat([posting.books.standing, old_side(same)], how="diagonal")
    for (load_id,), pairs in same.group_by("load_id_old", maintain_order=True):
        inside, edges = lacked(standing.filter(load_id=load_id), pairs["version_old"], period)
        identical, gone = int(pairs["is_identical"].sum()), inside.height + edges.height
        unchanged = pairs.filter("is_identical", _unchanged("status")).height
        if 2 * unchanged >= pairs.height >= inside.height or 0 < gone <= FEW * pairs.height:
            lacking += [inside, edges]
            is_plain &= edges.is_empty() and gone <= FEW * identical
    if lacking:
        posting.settle_lacking(lacking, period, is_plain=is_plain)


def _unchanged(*columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(column).eq_missing(old(column)) for column in columns)


def _items(column: str) -> pl.Expr:
    return pl.col(column).list.drop_nulls()


def _was_exported(posting: Posting) -> pl.Expr:
    """Whether the old version's file covered the new one's date, and so would have had it were it another order."""
    spans = posting.books.standing.group_by("load_id").agg(
        first=pl.col("order_date").min(), last=pl.col("order_date").max()
    )
    first, last = (old("load_id").replace_strict(spans["load_id"], spans[end]) for end in ("first", "last"))
    return pl.col("order_date").is_between(first.dt.month_start(), last)
