"""A view says what to show, as queries, columns and chart specifications. It holds no HTML and no formatted money.

In its queries, `movers` is the month's rows of results.movers with a name beside each id, and so for each table;
`this_month()` is the month's first day.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import polars as pl

from .month import Month
from .settings.project import Settings
from .step import Topic

Scope = Literal["period", "company", "supplier", "category"]
Place = Literal["opening", "body", "appendix"]
MAIN, ACCENT, QUIET, INK = "#17697a", "#c8622a", "#aab6bf", "#1b2733"
# Drawn about as wide as a phone, so that no label has to shrink there.
HALF_WIDTH, THIRD_WIDTH = 370, 310
SHORT_AMOUNT = "replace(format(datum.value, abs(datum.value) < 1 ? '~f' : '~s'), 'G', 'bn')"
MONTH_AXIS = {
    "field": "month",
    "type": "ordinal",
    "title": "Month",
    "axis": {"labelOverlap": True, "labelAngle": 0},
}


def spend_axis(currency: str) -> dict[str, Any]:
    axis = {"labelExpr": SHORT_AMOUNT, "tickCount": 5}
    return {"field": "spend", "type": "quantitative", "title": f"Spend ({currency})", "axis": axis}


class Words:
    """A template for `Wording`, and its values. A plain string is shown as it is."""

    def __init__(self, template: str, /, **values: Any) -> None:
        self.template, self.values = template, values


@dataclass(frozen=True)
class Nothing:
    """What to say in place of an answer: why a step could not look, if it noted that, or else that none was found."""

    none_found: str
    topics: Sequence[Topic] = ()


Text = str | Words | Nothing


@dataclass(frozen=True)
class Listing:
    title: str
    query: str
    """Its column names are the headings. Those that end in `_id` are kept for links, and not shown."""
    empty: Nothing = Nothing("There are none.")
    formats: Mapping[str, str] = field(default_factory=dict)
    """A format of `Wording`, by heading. A decimal is `money` by default."""
    most: int | None = 8


@dataclass(frozen=True)
class Chart:
    title: str
    query: str
    spec: Mapping[str, Any]
    """Vega-Lite, without data: users' text enters a chart only as the query's rows."""
    caption: Text = ""
    empty: Nothing = Nothing("There is nothing to draw.")
    width: int = HALF_WIDTH


@dataclass(frozen=True)
class Bars:
    """A bar for each row's `value`, under its `label`. A row that `is_quiet` is grey."""

    title: str
    query: str
    axis: str
    figure: str = "{value:money}"
    """A template for the text at each bar's end."""
    caption: Text = ""
    empty: Nothing = Nothing("There is nothing to draw.")


@dataclass(frozen=True)
class Remark:
    title: str
    text: Text


Block = Listing | Chart | Bars | Remark


@dataclass(frozen=True)
class Headline:
    label: str
    figure: Text
    remark: Text


@dataclass(frozen=True)
class Section:
    answer: Text
    rows: Sequence[Sequence[Block]] = ()
    """The blocks of a row stand side by side where there is room."""
    headlines: Sequence[Headline] = ()
    appendix: Sequence[Sequence[Block]] = ()
    """Rows on the method, which the report folds away at its end."""
    warning: Text = ""
    """What could move the headlines. It stands beside them."""


class Results(Protocol):
    """One month of the published warehouse."""

    month: Month
    settings: Settings

    @property
    def is_pack(self) -> bool:
        """It holds one company's own rows, and no others."""
        ...

    def sql(self, query: str, *params: Any) -> pl.DataFrame: ...

    def row(self, query: str, *params: Any) -> dict[str, Any]:
        """The first row, or an empty dict."""
        ...


@dataclass(frozen=True)
class View:
    name: str
    question: str
    section: Callable[[Results], Section]
    scopes: Sequence[Scope] = ()
    """What its figures can be narrowed to. Without any, they hold only for the whole project."""
    place: Place = "body"
    """Where the report has it."""


def view(
    name: str, question: str, scopes: Sequence[Scope] = (), place: Place = "body"
) -> Callable[[Callable[[Results], Section]], View]:
    return lambda section: View(name, question, section, scopes, place)
