"""How a table is declared. Its DDL, comments, pandera schema and dictionary entry all follow from this."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import cache

import polars as pl

# Float sums depend on the order of their terms; rounding hides the last bits, so reruns store equal values.
FLOAT_DECIMALS = 6


class Type(Enum):
    TEXT = ("VARCHAR", pl.String())
    INTEGER = ("BIGINT", pl.Int64())
    FLOAT = ("DOUBLE", pl.Float64())
    DECIMAL = ("DECIMAL(38,6)", pl.Decimal(38, 6))
    BOOLEAN = ("BOOLEAN", pl.Boolean())
    DATE = ("DATE", pl.Date())
    TIMESTAMP = ("TIMESTAMP", pl.Datetime("us"))
    TEXT_LIST = ("VARCHAR[]", pl.List(pl.String))
    DECIMAL_LIST = ("DECIMAL(38,6)[]", pl.List(pl.Decimal(38, 6)))
    FLOAT_LIST = ("DOUBLE[]", pl.List(pl.Float64))

    def __init__(self, sql: str, polars: pl.DataType) -> None:
        self.sql = sql
        self.polars = polars


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    meaning: str
    unit: str = ""
    nullable: bool = False
    minimum: float | None = None
    maximum: float | None = None
    values: tuple[str, ...] = ()
    refers_to: str = ""
    """The table that names this id, which the `latest` views join in."""

    @property
    def comment(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        values = f": {', '.join(self.values)}" if self.values else ""
        return f"{self.meaning}{unit}{values}"

    def optional(self) -> "Column":
        return replace(self, nullable=True)

    def named(self, name: str, meaning: str) -> "Column":
        return replace(self, name=name, meaning=meaning)


@dataclass(frozen=True)
class Table:
    name: str
    """Qualified by its schema: `core.orders`."""
    grain: str
    """One sentence that says what a row is."""
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    partition: str = "month"
    """The month column by which rows are replaced, hashed and handed to steps."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_shared(self) -> bool:
        """Several steps write it, each replacing only its own rows. No step may read it."""
        return "step" in self.column_names

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({column.name: column.type.polars for column in self.columns})

    def empty(self) -> pl.DataFrame:
        return _empty(self).clone()

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The declared columns, in order and of the declared types. Nullable ones may be left out."""
        if frame.is_empty():
            return self.empty()
        return frame.select(_conforming(self, frozenset(frame.columns)))


@cache
def _empty(table: Table) -> pl.DataFrame:
    """polars takes milliseconds to build one, and a run asks for many."""
    return pl.DataFrame(schema=table.schema)


@cache
def _conforming(table: Table, given: frozenset[str]) -> list[pl.Expr]:
    """Building the expressions takes twice as long as running them on a small frame."""
    return [_conformed(column, column.name in given) for column in table.columns]


def _conformed(column: Column, present: bool) -> pl.Expr:
    source = pl.col(column.name) if present or not column.nullable else pl.lit(None)
    value = source.cast(column.type.polars).alias(column.name)
    return value.round(FLOAT_DECIMALS) if column.type is Type.FLOAT else value
