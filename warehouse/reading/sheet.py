"""A grid of text: what every format becomes before anything is interpreted."""

from dataclasses import dataclass

import polars as pl

from .limits import MAX_CELL_LENGTH, cell_too_long

_PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Sheet:
    cells: pl.DataFrame
    """Every row from the first, header and all. Text is stripped, and a blank is null."""
    name: str = ""
    is_number: pl.DataFrame | None = None
    """Which cells the file stores as numbers, in formats that have types."""
    widths: pl.Series | None = None
    """How many fields each row has, in text files, where a stray separator shifts the rest."""
    ends_mid_line: bool = False
    hidden: bool = False


def tidied(cells: pl.DataFrame) -> pl.DataFrame:
    """`cells` stripped, with null for blank and columns named by position."""
    if cells.is_empty():
        return pl.DataFrame()
    for column in cells.select(pl.all().str.len_bytes().max()).iter_columns():
        if (column.item() or 0) > MAX_CELL_LENGTH:
            raise cell_too_long()
    stripped = cells.select(
        pl.nth(index).str.strip_chars(_PADDING).alias(str(index)) for index in range(cells.width)
    )
    return stripped.select(pl.when(pl.all() != "").then(pl.all()))
