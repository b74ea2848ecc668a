"""Posts one delivery, unless it would undo later ones and the user says that it should not."""

from dataclasses import replace

import polars as pl

from ....schemas.settings.sources import SourceSettings
from ....schemas.wording import counted
from ..reviews import Doubt
from .books import Books, apart_from
from .known_ids import known_pairs, post_known_ids
from .periods import FEW, period_of, reaching_further
from .posting import Posting
from .renumbered import settle_renumbered
from .repeats import post_repeats, repeated_versions


def posted(posting: Posting, source: SourceSettings) -> Books | None:
    """The books with the delivery in them, or None if it counts for nothing."""
    delivery = posting.delivery
    if delivery.repeats is None:
        if not posting.mode and _is_outdated(posting, source):
            return None
    elif posting.mode == "add":
        return None
    elif not delivery.overwrites:
        return _restored(posting, source)
    _post(posting, source)
    return posting.books


def _post(posting: Posting, source: SourceSettings) -> None:
    books, lines_apart = posting.books, bool(source.orders and source.lines)
    if books.standing.height:
        has_ids = posting.new["has_id"].all()
        is_basket = lines_apart and posting.delivery.role == "lines"
        new, standing = posting.new, books.standing
        if has_ids and not (posting.mode or is_basket):
            new, standing = settle_renumbered(posting)
        pairs = known_pairs(new, standing) if has_ids else None
        by_content = posting.mode != "add" and not (has_ids and books.standing["has_id"].all())
        if posting.mode == "replace" and not is_basket:
            pairs = _replace_period(posting, pairs)
        if pairs is not None:
            post_known_ids(posting, pairs, lines_apart=lines_apart)
        if by_content and posting.mode != "replace":
            post_repeats(posting)
    books.add(posting.new)


def _replace_period(posting: Posting, pairs: pl.DataFrame | None) -> pl.DataFrame | None:
    """Removes what the file lacks on its days, and returns the `pairs` that lie outside them."""
    standing = posting.books.standing
    repeated = repeated_versions(posting) if pairs is None else pairs["version_old"]
    period = period_of(posting.new, standing, repeated)
    if pairs is None:
        post_repeats(posting)
    else:
        posting.supersede(pairs.filter(period.holds("order_date_old")))
    posting.books.remove(posting.books.standing.filter(period.holds())["version"])
    return None if pairs is None else pairs.filter(~period.holds("order_date_old"))


def _restored(posting: Posting, source: SourceSettings) -> Books | None:
    """The books with a file put back that had been corrected, if the user wants that."""
    trial = _tried(posting, source)
    changed = trial.new.filter(~pl.col("is_known"))
    if changed.is_empty():
        return None
    doubt = Doubt(
        "returned",
        posting.delivery,
        f"{posting.delivery.file} was delivered before, and later files have since changed "
        f"{counted(changed.height, 'order')} in it.",
        choices={"ignore": "The later files stand", "restore": "This file undoes their changes"},
        rows=changed,
        leaving={"restore": apart_from(posting.books.standing, trial.books.standing["version"])},
        entering={"restore": trial.new},
        can_block=False,
    )
    return trial.books if posting.ask(doubt) == "restore" else None


def _is_outdated(posting: Posting, source: SourceSettings) -> bool:
    """A year-to-date export that stops short of a loaded one may correct it, or may have been taken before it."""
    standing = posting.books.standing
    if (longer := reaching_further(posting.new, standing)).is_empty():
        return False
    trial = _tried(posting, source)
    repeats = sum(pairs["load_id_old"].is_in(longer.implode()).sum() for pairs in trial.repeated)
    if repeats < (1 - FEW) * posting.new.height:
        return False
    unchanged = pl.concat(trial.repeated).join(trial.new.filter("is_known"), on="version", how="semi")
    lost = apart_from(standing, pl.concat([trial.books.standing["version"], unchanged["version_old"]]))
    if lost.is_empty():
        return False
    doubt = Doubt(
        "older",
        posting.delivery,
        f"{posting.delivery.file} ends before {posting.names(longer)} does, and changes or lacks "
        f"{counted(lost.height, 'order')} in it.",
        choices={"correct": "It is a correction", "ignore": "It is an older export"},
        rows=lost,
        leaving={"ignore": trial.new.filter(~pl.col("is_known"))},
        entering={"ignore": lost},
    )
    return posting.ask(doubt) == "ignore"


def _tried(posting: Posting, source: SourceSettings) -> Posting:
    """On a copy of the books, with the file overruling all that it can."""
    books = posting.books.copy()
    trial = replace(posting, books=books, repeated=[], ask=lambda doubt: list(doubt.choices)[-1])
    _post(trial, source)
    return trial
