"""Numbers as people write them. The decimal mark is settled for a column as a whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.table import Type
from ...schemas.tables.inputs import LARGEST_NUMBER
from .currencies import MEANINGS

DECIMAL = Type.DECIMAL.polars
_STRAY_SHARE = 0.05
"""Up to this share of the telling cells may have the other mark, and count as slips."""
_PLAIN = r"^ |^-?\d+(?:[.,](?:\d\d?|\d{4,}))?$"
_PARTS = (
    r"^(?<before>\D*?(?:[A-Za-z]\.)?\s*)(?<digits>[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][+-]?\d+)?)(?<after>\D*)$"
)
_SIGNS = r"^(?:\+?|-|\(\))$"


def _pattern(mark: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}'’\s]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return rf"^(?:(?:\d+|{grouped})(?:[{mark}]\d+)?|[{mark}]\d+)$|^\d+(?:[{mark}]\d+)?[eE][+-]?\d+$"


@dataclass(frozen=True)
class Numbers:
    """A column of texts, each read with both decimal marks."""

    texts: pl.Series
    readings: pl.DataFrame
    """For each distinct `text`: its `count`, its value under `.` and under `,`, and its currency `symbol`."""

    def evident_mark(self) -> str | None:
        """The mark that the column shows by itself, if it does."""
        points, commas = (int(rows["count"].sum()) for rows in self._telling)
        if min(points, commas) > _STRAY_SHARE * (points + commas) or points == commas:
            return None
        return "." if points > commas else ","

    def parsed(self, fallback: str | None = None) -> pl.DataFrame:
        """Each cell's `value`, null if unreadable, and currency `symbol`. `fallback` settles an open mark."""
        mark = self.evident_mark() or fallback or self._immaterial_mark()
        values = self.readings.select("text", "symbol", value=pl.col(mark))
        return (
            self.texts.to_frame("text")
            .join(values, on="text", how="left", maintain_order="left")
            .drop("text")
        )

    @cached_property
    def _telling(self) -> list[pl.DataFrame]:
        """The readings that only a point allows, and those that only a comma does."""
        return [
            self.readings.filter(pl.col(mark).is_not_null(), pl.col(other).is_null())
            for mark, other in (".,", ",.")
        ]

    def _immaterial_mark(self) -> str:
        cure = 'Set `decimal = "."` or `decimal = ","` for this source'
        points, commas = self._telling
        if points.height and commas.height:
            raise ExportError(
                f"{self.texts.name!r} mixes decimal points ({points['text'][0]!r}) with decimal commas "
                f"({commas['text'][0]!r}). {cure} to reject the others, or export it again with one mark."
            )
        doubtful = self.readings.filter(pl.col(".") != pl.col(","))
        if doubtful.height:
            text, point, comma = doubtful.select("text", ".", ",").row(0)
            raise ExportError(
                f"the numbers in {self.texts.name!r} are ambiguous: {text!r} may be "
                f"{point.normalize():f} or {comma.normalize():f}. {cure}."
            )
        return "."


def read_numbers(texts: pl.Series, is_number: pl.Series | None = None) -> Numbers:
    """Messages call the column by the name of the series. `is_number` marks cells stored as numbers."""
    if is_number is not None and is_number.any():
        # Through a float for its shortest spelling, and with a prefix that no stripped text has.
        shortest = (
            pl.when(texts.str.contains(r"\.\d{9}$"))
            .then(texts.cast(pl.Float64, strict=False).cast(pl.String))
            .otherwise(texts)
        )
        texts = pl.select(
            pl.when(is_number).then(" " + shortest).otherwise(texts).alias(texts.name)
        ).to_series()
    distinct = texts.drop_nulls().to_frame("text").group_by("text", maintain_order=True).len("count")
    return Numbers(texts, _readings(distinct))


def common_mark(columns: Iterable[Numbers]) -> str | None:
    """The decimal mark on which the columns that show one agree."""
    marks = {column.evident_mark() for column in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def _readings(distinct: pl.DataFrame) -> pl.DataFrame:
    is_plain = distinct["text"].str.contains(_PLAIN)
    if is_plain.all():
        return _parse_plain(distinct)
    return pl.concat([_parse_plain(distinct.filter(is_plain)), _parse_formatted(distinct.filter(~is_plain))])


def _parse_plain(distinct: pl.DataFrame) -> pl.DataFrame:
    """Parse the common case quickly: stored numbers, and digits with no thousands separator."""
    text = pl.col("text")
    value = text.str.strip_prefix(" ").str.replace(",", ".", literal=True).cast(DECIMAL, strict=False)
    return distinct.with_columns(value=value).select(
        "text",
        "count",
        *(
            pl.when(text.str.starts_with(" ") | ~text.str.contains(other, literal=True))
            .then(_within_bounds(pl.col("value")))
            .alias(mark)
            for mark, other in (".,", ",.")
        ),
        symbol=pl.lit(None, pl.String),
    )


def _parse_formatted(distinct: pl.DataFrame) -> pl.DataFrame:
    """Parse numbers with thousands separators, brackets, trailing signs or currencies."""
    text, digits, affix, signs, symbol = map(pl.col, ("text", "digits", "affix", "signs", "symbol"))
    # 12,- is twelve whole crowns, and a lone dash is how accountants write zero.
    spelt = (
        text.str.replace_all("[−–—]", "-")
        .str.replace(r"(\d)[.,]-+(\D*)$", "${1}${2}")
        .str.replace(r"^([^\d-]*)-([^\d-]*)$", "${1}0${2}")
    )
    parts = (
        distinct.lazy()
        .with_columns(parts=spelt.str.extract_groups(_PARTS))
        .unnest("parts")
        .with_columns(
            affix=(pl.col("before") + " " + pl.col("after"))
            .str.to_uppercase()
            .str.replace(r"\bCR\b", "-")
            .str.replace(r"\bDR\b", "+")
        )
        .with_columns(
            signs=affix.str.replace_all(r"[^-+()]", ""), symbol=affix.str.replace_all(r"[-+()\s.']", "")
        )
    )
    sound = signs.str.contains(_SIGNS) & symbol.is_in(["", *MEANINGS])
    minus = pl.when(signs.is_in(["-", "()"])).then(pl.lit("-")).otherwise(pl.lit(""))

    def value(mark: str, group: str) -> pl.Expr:
        ungrouped = digits.str.replace_all(rf"[{group}'’\s]", "").str.replace(",", ".", literal=True)
        number = _within_bounds((minus + ungrouped).cast(DECIMAL, strict=False))
        return pl.when(sound & digits.str.contains(_pattern(mark, group))).then(number).alias(mark)

    return parts.select(
        "text", "count", value(".", ","), value(",", "."), pl.when(sound & (symbol != "")).then(symbol)
    ).collect()


def _within_bounds(number: pl.Expr) -> pl.Expr:
    return pl.when(number.abs() <= LARGEST_NUMBER).then(number)
