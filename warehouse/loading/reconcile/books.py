"""The versions that stand in one role of one source, as its deliveries are posted one by one."""

from dataclasses import dataclass, field, replace

import polars as pl

from ....schemas.settings.sources import SourceSettings
from ..shapes import MENTIONS, without_leading_zeros

TRAITS = ("order_date", "value", "supplier", "company", "buyer")
"""What tells one purchase from another, beside its id and content."""


def with_traits(versions: pl.LazyFrame, source: SourceSettings, currency: str) -> pl.LazyFrame:
    """Staged versions, cut down to what they are compared by. Each begins as an order of its own."""

    def party(entity: str) -> pl.Expr:
        own_id, *others = MENTIONS[entity]
        return pl.coalesce(without_leading_zeros(pl.col(own_id)), *others).str.to_lowercase().hash()

    def dimension(name: str) -> pl.Expr:
        is_mapped = any(name in export.dimensions for export in source.exports.values())
        return pl.col("dimensions").str.json_path_match(f"$.{name}") if is_mapped else pl.lit(None, pl.String)

    # Without a digit from 1 to 9, as in `n/a` or `Rent`, it names no one invoice.
    stated = (dimension("invoice"), pl.col("cited_invoice"), dimension("reference"))
    reference = pl.coalesce(pl.when(text.str.contains("[1-9]")).then(text) for text in stated)
    value = pl.coalesce("total", "amount")
    status = pl.concat_str("status", "not_spend_reason", separator=" ", ignore_nulls=True).str.to_lowercase()
    return versions.select(
        *("version", "load_id", "key", "part", "has_id", "number", "fingerprint", "content", "items"),
        *("order_date", "total", "amount", "rows", "unpriced"),
        **{entity: party(entity) for entity in MENTIONS},
        status=status,
        currency=pl.col("currency").str.to_uppercase().fill_null(source.currency or currency),
        coding=pl.col("dimensions").hash(),
        has_invoice=dimension("invoice").is_not_null(),
        reference=pl.when(reference.is_not_null()).then(reference.hash()),
        value=value,
        spend=pl.when(pl.col("not_spend_reason").is_null()).then(value).fill_null(0),
        is_spend=pl.col("not_spend_reason").is_null(),
        is_credit=(value < 0).fill_null(False),
        is_first=pl.col("first_row") == pl.col("first_row").min(),
        is_last=pl.col("last_row") == pl.col("last_row").max(),
        exported_key="key",
        order="version",
        since="load_id",
        is_known=False,
        is_overlap=False,
        has_amended_header=False,
    )


@dataclass
class Books:
    """Versions that share an `order` are its successive states or, if they stand together, pieces of it."""

    standing: pl.DataFrame
    retired: list[pl.DataFrame] = field(default_factory=list)
    corrected: set[int] = field(default_factory=set)
    """The deliveries that had an order changed or removed."""

    def copy(self) -> "Books":
        return replace(self, retired=[*self.retired], corrected={*self.corrected})

    def everything(self) -> pl.DataFrame:
        """Only what stands is in order: sorting would copy the retired, which may be a hundred times as many."""
        parts = [
            self.standing.sort("version").with_columns(stands=True),
            *(rows.with_columns(stands=False) for rows in self.retired),
        ]
        return pl.concat(parts)

    def add(self, versions: pl.DataFrame) -> None:
        self.standing = pl.concat([self.standing, versions])

    def remove(self, versions: pl.Series, *, is_correction: bool = True) -> None:
        if versions.is_empty():
            return
        is_gone = self.standing["version"].is_in(versions.implode())
        gone, self.standing = self.standing.filter(is_gone), self.standing.filter(~is_gone)
        self.retired.append(gone)
        if is_correction:
            self.corrected |= {*gone["load_id"].unique(), *gone["since"].unique()}

    def supersede(self, new: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
        """Retires the old side of `pairs`, and returns `new` with the new side in its place."""
        if pairs.is_empty():
            return new
        is_same = pl.col("is_identical") & pl.col("status").eq_missing(old("status"))
        self.remove(pairs.filter(is_same)["version_old"], is_correction=False)
        self.remove(pairs.filter(~is_same)["version_old"])
        by_id = pl.col("has_id") & old("has_id")
        return updated(
            new,
            pairs,
            order=old("order"),
            # An id keeps the leading zeros that a spreadsheet took.
            key=pl.when(by_id & (pl.col("number") == old("number"))).then(old("key")).otherwise("key"),
            since=pl.when(is_same).then(old("since")).otherwise("since"),
            is_known=(pl.col("fingerprint") == old("fingerprint")) | ~by_id & is_same,
        )


def old(column: str) -> pl.Expr:
    """In a pair, the value of the version that stood before."""
    return pl.col(f"{column}_old")


def updated(versions: pl.DataFrame, pairs: pl.DataFrame, **values: pl.Expr) -> pl.DataFrame:
    """`versions`, with `values` for those that are the new side of `pairs`."""
    if pairs.is_empty():
        return versions
    return versions.update(pairs.with_columns(**values).select("version", *values), on="version")


def apart_from(versions: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    return versions.filter(~pl.col("version").is_in(taken.implode()))


def old_side(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(pl.col("^.*_old$").name.map(lambda name: name.removesuffix("_old")))
