"""A table of mixed columns, with gaps, becomes a matrix of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

# Rarer values share one column, and rarer members of sets are left out.
MAX_VALUES = 30


@dataclass(frozen=True)
class Kinds:
    """Columns whose kind their type does not show. Other numbers and dates are quantities, lists are sets,
    and the rest are categories."""

    categorical: Sequence[str] = ()
    ordinal: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each column's values, lowest first."""
    cyclic: Mapping[str, float] = field(default_factory=dict)
    """Each column's period: 24 for hours."""
    sets: Sequence[str] = ()
    """Columns of text that lists members, separated by `,`, `;` or `|`."""

    @property
    def columns(self) -> list[str]:
        return [*self.categorical, *self.ordinal, *self.cyclic, *self.sets]


def formatter(table: pl.DataFrame, kinds: Kinds | None = None) -> Pipeline:
    """An unfitted transformer for frames with the columns of `table`."""
    kinds = kinds or Kinds()
    if absent := [name for name in kinds.columns if name not in table.columns]:
        raise ValueError(f"There is no column {absent[0]!r} among those used: {', '.join(table.columns)}.")
    parts = [
        (str(index), *_transformer(column, kinds)) for index, column in enumerate(table) if column.count()
    ]
    if not parts:
        raise ValueError("No column has any values.")
    return make_pipeline(
        FunctionTransformer(_plain, kw_args={"kinds": kinds}), ColumnTransformer(parts, sparse_threshold=0)
    )


def source_columns(fitted: Pipeline) -> list[int]:
    """For each column of a formatter's matrix, the place in the table of the column that it came from."""
    spans = fitted.steps[-1][1].output_indices_.items()
    return [int(name) for name, span in spans for _ in range(span.start, span.stop)]


def _is_quantity(column: pl.Series, kinds: Kinds) -> bool:
    measurable = column.dtype.is_numeric() or column.dtype.is_temporal()
    return measurable and (column.name in kinds.cyclic or column.name not in kinds.columns)


def _is_set(column: pl.Series, kinds: Kinds) -> bool:
    return column.dtype == pl.List or column.name in kinds.sets


def _transformer(column: pl.Series, kinds: Kinds) -> tuple[BaseEstimator, str | list[str]]:
    name = column.name
    scaled = (SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler())
    if name in kinds.cyclic:
        if not column.dtype.is_numeric() or kinds.cyclic[name] <= 0:
            raise ValueError(f"The cyclic column {name!r} needs numbers, and a period above zero.")
        return FunctionTransformer(_on_circle, kw_args={"period": kinds.cyclic[name]}), [name]
    if name in kinds.ordinal:
        order = list(kinds.ordinal[name])
        if unplaced := sorted(set(_text(column).drop_nulls()) - set(order)):
            raise ValueError(f"The order given for {name!r} lacks {unplaced[0]!r}.")
        ranks = OrdinalEncoder(categories=[order], handle_unknown="use_encoded_value", unknown_value=np.nan)  # pyright: ignore[reportArgumentType]
        return make_pipeline(ranks, *scaled), [name]
    if _is_set(column, kinds):
        return CountVectorizer(analyzer=list, binary=True, max_features=MAX_VALUES), name  # pyright: ignore[reportArgumentType]
    if _is_quantity(column, kinds):
        return make_pipeline(*scaled), [name]
    return OneHotEncoder(max_categories=MAX_VALUES, handle_unknown="infrequent_if_exist"), [name]


def _plain(table: pl.DataFrame, kinds: Kinds) -> pd.DataFrame:
    """Floats with NaN, lists of text, and text with "" for a gap: what the transformers take."""
    columns = {}
    for column in table:
        if _is_set(column, kinds):
            members = column if column.dtype == pl.List else _text(column).str.extract_all(r"[^,;|\s][^,;|]*")
            members = members.list.eval(pl.element().cast(pl.String).str.strip_chars().drop_nulls())
            columns[column.name] = [row or [] for row in members.to_list()]
        elif _is_quantity(column, kinds):
            numbers = (
                (column.to_physical() if column.dtype.is_temporal() else column).cast(pl.Float64).to_numpy()
            )
            columns[column.name] = np.where(np.isfinite(numbers), numbers, np.nan)
        else:
            columns[column.name] = _text(column).fill_null("").to_numpy()
    return pd.DataFrame(columns)


def _text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String)


def _on_circle(values: pd.DataFrame, period: float) -> np.ndarray:
    """23:00 lies beside 00:00, and a gap lies in the middle."""
    angle = 2 * np.pi * values.to_numpy() / period
    return np.nan_to_num(np.hstack([np.sin(angle), np.cos(angle)]))
