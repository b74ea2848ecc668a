"""What the commands print. Users' text is never taken for markup or control codes."""

import re

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from ..report.cells import shown

_SHORT_CELL = 20

console = Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text)


def say(text: str = "", style: str = "") -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def show(title: str, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for name, dtype in rows.schema.items():
        # Only prose gives way on a narrow screen.
        is_short = max(len(shown(value)) for value in rows[name]) <= _SHORT_CELL
        justify = "right" if dtype.is_numeric() else "left"
        table.add_column(name.replace("_", " "), justify=justify, no_wrap=is_short, overflow="fold")
    for row in rows.to_dicts():
        table.add_row(*(printable(shown(value, name)) for name, value in row.items()))
    say(f"\n{title}", style="bold")
    console.print(table)
