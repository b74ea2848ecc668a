"""One delivery on its way into the books."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from ....schemas.wording import counted, listed
from ...journal.entries import Delivery
from ..reviews import Doubt
from ..shapes import order_number
from .books import Books, apart_from, old, old_side, updated
from .periods import FEW, Period


@dataclass
class Posting:
    books: Books
    delivery: Delivery
    new: pl.DataFrame
    """Its versions."""
    mode: str | None
    """The `load` setting."""
    ask: Callable[[Doubt], str]
    files: dict[int, str]
    """The name of each delivery."""
    rejected_ids: pl.Series
    """The order id of each rejected row, where readable."""
    repeated: list[pl.DataFrame] = field(default_factory=list)
    """The pairs in which it has replaced a version so far."""

    def supersede(self, pairs: pl.DataFrame) -> None:
        self.new = self.books.supersede(self.new, pairs)
        self.repeated.append(pairs.select("version", "version_old", "load_id_old", "is_identical"))

    def mark(self, pairs: pl.DataFrame, **values: pl.Expr) -> None:
        self.new = updated(self.new, pairs, **values)

    def names(self, load_ids: pl.Series) -> str:
        return listed([self.files[load_id] for load_id in load_ids.unique().sort()], most=3)

    def are_the_same(self, kind: str, pairs: pl.DataFrame, question: str, earlier: int | None = None) -> bool:
        """Asks whether each pair is one purchase or two. `question` may name `rows`, `file` and `earlier`."""
        if pairs.is_empty():
            return False
        words = {"rows": counted(pairs.height, "order"), "file": self.delivery.file}
        doubt = Doubt(
            kind,
            self.delivery,
            question.format(**words, earlier=self.names(pairs["load_id_old"])),
            choices={
                "add": "They are separate: count both",
                "merge": "They are the same: the newer replaces the older",
            },
            rows=old_side(pairs).with_columns(
                value=pl.max_horizontal(pl.col("value").abs(), pairs["value"].abs()), beside=pairs["version"]
            ),
            leaving={"merge": old_side(pairs)},
            about=earlier,
        )
        return self.ask(doubt) == "merge"

    def settle_lacking(self, lacking: list[pl.DataFrame], period: Period, *, is_plain: bool) -> None:
        """Removes the orders that a re-issue lacks if it `is_plain` that they were deleted, and otherwise asks."""
        repeated = pl.concat(self.repeated)
        # A small file that the re-issue should have taken in, or another unit's.
        is_small = pl.len() <= FEW * int(repeated["is_identical"].sum())
        others = self.books.standing.filter(
            (period.holds().all() & is_small).over("load_id"),
            ~pl.col("load_id").is_in(repeated["load_id_old"].implode()),
        )
        gone = pl.concat([self.new.clear(), *lacking])
        # An export that was filtered lacks a whole company, and a rejected row may be a lacking order's.
        ids = order_number(pl.lit(self.rejected_ids))
        is_among = order_number(pl.col("exported_key")).is_in(ids.implode())
        is_rejected = self.rejected_ids.has_nulls() or gone.select(is_among.any()).item()
        if is_plain and not is_rejected and gone["company"].is_in(self.new["company"].implode()).all():
            self.books.remove(gone["version"])
            gone = gone.clear()
        gone = pl.concat([gone, apart_from(others, gone["version"])])
        if gone.is_empty():
            return
        doubt = Doubt(
            "missing",
            self.delivery,
            f"{self.delivery.file} repeats earlier orders, but lacks {counted(gone.height, 'order')} that "
            f"{self.names(gone['load_id'])} had for the same period.",
            choices={"keep": "They still count", "remove": "They were deleted"},
            rows=gone,
            leaving={"remove": gone},
        )
        if self.ask(doubt) == "remove":
            self.books.remove(gone["version"])


def gap_days() -> pl.Expr:
    """From the old version of a pair to the new."""
    return (pl.col("order_date") - old("order_date")).dt.total_days()
