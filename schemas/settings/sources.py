"""`[sources.NAME]`: where a system's exports are, and what their columns mean."""

import codecs
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from ..month import Month
from ..tables.core import SPEND_LINES
from ..tables.inputs import (
    CATEGORY_FILE_COLUMNS,
    FIELDS,
    HEADER_ONLY_FIELDS,
    INPUTS,
    LINE_ONLY_FIELDS,
    TRADE_ROLES,
    has_amount,
)
from .databases import DatabaseUrl, Select, Window
from .section import MonthSetting, Section, refuse_unknown

Currency = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{3}$", to_upper=True)]
OneOrMore = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Expression(Section):
    sql: str = Field(min_length=1)
    """A DuckDB expression over the file's columns, which are text unless put in `number()`."""


def _cell_source(given: Any) -> Any:
    """A position is a header too: `column 3`."""
    if isinstance(given, dict | Expression):
        return Expression.model_validate(given)
    headers = given if isinstance(given, list | tuple) else [given]
    if not headers or not all(isinstance(h, str) or (type(h) is int and h > 0) for h in headers):
        raise ValueError('give a header, a list of them, a position from 1, or { sql = "..." }.')
    return tuple(header if isinstance(header, str) else f"column {header}" for header in headers)


CellSource = Annotated[tuple[str, ...] | Expression, BeforeValidator(_cell_source)]


class ExportSettings(Section):
    files: OneOrMore = ()
    """A glob pattern, or a list of them, relative to the project folder. Case is ignored."""
    database: DatabaseUrl | None = None
    """In place of `files`: a SQLAlchemy URL, in which `${NAME}` comes from the environment and is escaped
    for you. If it is the whole URL, escape that yourself. Errors show `***` for such values. A password written
    here is refused, because spendtide.toml is archived."""
    query: Select | None = None
    """The SELECT to run on `database`. Its column names are the headers."""
    window: Window | None = None
    """Reads only recent months of `query`, like `{ column = "ordered_on", months = 3 }`. The month of the last
    extract counts as one of them. The column must be a date or timestamp (in SQLite, ISO text); index it."""
    columns: dict[str, CellSource]
    """Each field's header, its position from 1, or `{ sql = "..." }`. Of a list of headers, the first that a
    file has is read; a last `""` allows none. With positions alone, a file needs no header row."""
    dimensions: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")], CellSource] = {}
    """Further columns to keep with orders and lines, such as `cost_centre`, mapped as fields are. Each is a
    column of `core.spend`, so it cannot take another's name. An order has these, and `contract`, if its lines agree."""
    not_spend: dict[str, str] = {}
    """For each reason, a SQL condition on the rows that are not spend for it."""
    fill_down: OneOrMore = ()
    """The fields and dimensions whose blank cells take the value above; with `order_id` among them, never from
    the order before."""
    sheet: str | None = None
    """The one sheet of a workbook to read. By default, every sheet that has the headers."""
    load: Literal["add", "merge", "replace"] | None = None
    """How a file relates to earlier ones. `add`: every row is new. `merge`: rows replace those with their id,
    unless plainly another purchase, which is a review; without ids, equal rows count once. `replace`: it replaces
    the days from its first to its last, strays in an outlying month aside. By default
    [clear cases load](loading.md#how-a-file-relates-to-earlier-ones)."""

    @field_validator("files")
    @classmethod
    def _name_files(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if not all(PurePath(pattern).name for pattern in patterns):
            raise ValueError('a pattern must name files, like "inbox/orders*".')
        return patterns

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.files) == bool(self.database) or bool(self.database) != bool(self.query):
            raise ValueError("give either `files`, or `database` and `query`.")
        if self.database and (self.load or self.sheet or self.fill_down):
            raise ValueError("`load`, `sheet` and `fill_down` are for `files`, not for a `database`.")
        if self.window and not self.database:
            raise ValueError("`window` is for a `database`, not for `files`.")
        return self


class SourceSettings(Section):
    channel: Literal["marketplace", "outside"] = "marketplace"
    """`outside` for a system that also sees trade beyond the marketplace."""
    currency: Currency | None = None
    """The currency of orders that name none. By default, the project's."""
    cancelled_statuses: OneOrMore = ("cancelled", "canceled")
    """The values of the `status` field, in any case, that mean an order was cancelled."""
    spend_statuses: OneOrMore | None = None
    """The values of `status` and `type` that are spend. Any other that is not a common one is a review. By
    default, those of the first delivery."""
    off_contract_values: OneOrMore = ("no", "n", "false", "0", "none", "n/a", "-")
    """The values of the `contract` field, in any case, that mean none. A blank always does."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Only settles dates that a file leaves ambiguous."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Only settles numbers that a file leaves ambiguous."""
    encoding: str | None = None
    """The encoding of text files, such as `cp1250`, if accents come out wrong. By default, UTF-8, UTF-16,
    UTF-32, cp1252, cp850 and cp1251 are detected."""
    separator: Annotated[str, StringConstraints(min_length=1, max_length=1)] | None = None
    """The character between the cells of text files. By default, comma, semicolon, tab, vertical bar, `~` and `^`
    are detected."""
    last_month: MonthSetting | None = None
    """The last month of a system that has closed, so that no later delivery is expected."""
    quiet_months: tuple[MonthSetting, ...] = ()
    """Months in which it really had few orders or none, as in a shutdown. They are no gaps, and not held against the
    usual by the gate."""
    orders: ExportSettings | None = None
    """Files with a row for each order."""
    lines: ExportSettings | None = None
    """Files with a row for each line. Without `orders`, every row carries its order's fields."""
    buyers: ExportSettings | None = None
    """A master file that names buyers."""
    companies: ExportSettings | None = None
    """A master file that names companies."""
    suppliers: ExportSettings | None = None
    """A master file that names suppliers and gives their registration numbers."""
    items: ExportSettings | None = None
    """A master file that describes and classifies items."""
    categories: ExportSettings | None = None
    """A master file that names categories."""

    @property
    def exports(self) -> dict[str, ExportSettings]:
        """The kinds of file that this source has, by role."""
        return {role: export for role in INPUTS if (export := getattr(self, role))}

    def is_expected_in(self, month: Month) -> bool:
        return self.last_month is None or month <= self.last_month

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError as error:
            raise ValueError(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or cp850.") from error

    @model_validator(mode="after")
    def _maps_enough(self) -> Self:
        for role, export in self.exports.items():
            fields = INPUTS[role].columns[1:]
            refuse_unknown(export.columns, [field.name for field in fields])
            refuse_unknown(export.fill_down, [*export.columns, *export.dimensions])
            if taken := export.dimensions.keys() & FIELDS:
                raise ValueError(
                    f"{min(taken)!r} is a field. Map it in `columns`, or give the dimension another name."
                )
            if taken := export.dimensions.keys() & {*SPEND_LINES.column_names, *CATEGORY_FILE_COLUMNS}:
                raise ValueError(
                    f"{min(taken)!r} is a column of core.spend or of the categories file. "
                    "Give the dimension another name."
                )
            self._require(role, *(field.name for field in fields if not field.nullable))
            if (export.load or export.not_spend or export.dimensions) and role not in TRADE_ROLES:
                raise ValueError(
                    f"`{role}` is a master file, and takes no `load`, `not_spend` or `dimensions`."
                )
            if export.window and role not in TRADE_ROLES:
                raise ValueError(f"`{role}` is a master file, and takes no `window`.")
        if len({e.window and e.window.months for e in (self.orders, self.lines) if e and e.database}) > 1:
            raise ValueError("give `orders` and `lines` a `window` of the same months, on the order's date.")
        if not self.orders and not self.lines:
            raise ValueError("a source needs `orders`, `lines` or both.")
        if self.orders and self.lines:
            self._require("orders", "order_id")
            self._require("lines", "order_id")
            self._forbid("orders", LINE_ONLY_FIELDS, "lines")
            self._forbid("lines", HEADER_ONLY_FIELDS, "orders")
        elif self.lines:
            self._require("lines", "order_date")
        mapped = {field for export in (self.orders, self.lines) if export for field in export.columns}
        if not has_amount(mapped):
            raise ValueError("map an amount: `total`, `amount`, or `quantity` and `unit_price`.")
        return self

    def _require(self, role: str, *fields: str) -> None:
        for field in fields:
            if field not in self.exports[role].columns:
                raise ValueError(f"the columns of `{role}` must include {field!r}.")

    def _forbid(self, role: str, fields: tuple[str, ...], home: str) -> None:
        for field in fields:
            if field in self.exports[role].columns:
                raise ValueError(f"with both `orders` and `lines`, {field!r} is mapped in `{home}` alone.")
