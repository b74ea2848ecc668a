"""The table to be mined, and what mining it gives."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import polars as pl
import polars.selectors as cs

from ...schemas.errors import ExportError, SettingsError
from ...schemas.project import Project
from ...warehouse.published import open_published
from ...warehouse.reading.plain_table import read_table

_QUERY = re.compile(r"\s*\(?\s*(select|from|with|pivot|unpivot|values)\b", re.IGNORECASE)
_ID_NAME = re.compile(r"(?i:(^|[ _])id)$|[a-z]I[dD]$")


@dataclass
class Mined:
    """`files` are keyed by what is added to the name of the output."""

    sentences: list[str] = field(default_factory=list)
    shown: dict[str, pl.DataFrame] = field(default_factory=dict)
    files: dict[str, pl.DataFrame] = field(default_factory=dict)


def is_file(source: str) -> bool:
    return not _QUERY.match(source) or (len(source) < 256 and Path(source).is_file())


def load_table(
    source: str, project: Path, as_text: Collection[str] = (), decimal: str | None = None
) -> pl.DataFrame:
    """`source` is a file, or a query on the project's warehouse."""
    if not is_file(source):
        with open_published(Project.open(project), other_files=False) as warehouse:
            try:
                table = warehouse.sql(source)
            except pl.exceptions.ComputeError as error:
                raise SettingsError(
                    "The query gives an interval. Turn it into a number with epoch()."
                ) from error
    elif Path(source).is_file():
        table = read_table(Path(source), as_text, decimal)
    else:
        raise ExportError(f"{source} is neither a file nor a query that starts with SELECT, FROM or WITH.")
    if table.is_empty():
        raise ExportError("The input has no rows.")
    _require(table, as_text)
    return table.fill_nan(None).with_columns((cs.by_name(as_text) & cs.numeric()).cast(pl.String))


def _require(table: pl.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if name not in table.columns:
            raise SettingsError(f"The input has no column {name!r}. It has {', '.join(table.columns)}.")


def chosen_columns(
    table: pl.DataFrame, columns: Sequence[str], ignore: Sequence[str], named: Sequence[str], mined: Mined
) -> list[str]:
    """`columns`, or else all but the ignored and those that only identify rows. `named` must exist too."""
    _require(table, (*columns, *ignore, *named))
    if columns:
        return [name for name in dict.fromkeys(columns) if name not in ignore]
    kept = [name for name in table.columns if name not in ignore]
    if ids := [name for name in kept if name not in named and _identifies(table[name])]:
        mined.sentences.append(
            f"Left out what only identifies rows: {', '.join(ids)}. --columns chooses others."
        )
    return [name for name in kept if name not in ids]


def _identifies(column: pl.Series) -> bool:
    is_label = column.dtype == pl.String or (column.dtype.is_integer() and _ID_NAME.search(column.name))
    return bool(is_label) and column.n_unique() > max(0.9 * len(column), 10)


def beside(table: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """The input keeps a column that `added` also has, under `input_` and its name."""
    for name in [name for name in table.columns if name in added.columns]:
        free = next(new for times in count(1) if (new := "input_" * times + name) not in table.columns)
        table = table.rename({name: free})
    return table.hstack(added)


@contextmanager
def user_faults() -> Iterator[None]:
    """The algorithms refuse what they cannot use with a ValueError that says why."""
    try:
        yield
    except ValueError as error:
        raise SettingsError(str(error)) from error
