"""Commands that only read a project."""

import csv
import json
import math
import shutil
import sys
from decimal import Decimal
from typing import Any, Literal

from ..schemas.errors import SpendtideError
from .options import HERE, ProjectFolder

TABLE_ROWS = 200
_PIPE_WIDTH = 10_000


def status(*, project: ProjectFolder = HERE) -> None:
    """Show the sources and months, what is stale or blocked, and why."""
    from .status import show_status

    show_status(project)


def sql(
    query: str, /, *, format: Literal["table", "csv", "json"] = "table", project: ProjectFolder = HERE
) -> None:
    """Query the published warehouse.

    Args:
        query: DuckDB SQL, such as "FROM latest.segments".
        format: A table shows 200 rows at most; csv and json give them all.
    """
    from ..report.escaping import spreadsheet_text
    from ..schemas.project import Project
    from ..warehouse.published import open_published

    with open_published(Project.open(project)) as warehouse:
        if format == "table":
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
            return warehouse.show(query, TABLE_ROWS, width)
        names, rows = warehouse.rows(query)
    if format == "json":
        if twice := [name for name in names if names.count(name) > 1]:
            raise SpendtideError(f"Two columns are named {twice[0]}, and JSON keeps one. Rename one with AS.")
        records = [dict(zip(names, row, strict=True)) for row in rows]
        return print(json.dumps(_finite(records), default=_as_json))
    return csv.writer(sys.stdout, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in (names, *rows)
    )


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, which DuckDB gives for a division by zero."""
    match value:
        case float() if not math.isfinite(value):
            return None
        case list() | tuple():
            return [_finite(part) for part in value]
        case dict():
            return {key: _finite(part) for key, part in value.items()}
    return value


def _as_json(value: Any) -> float | str:
    """Money is a number, unless a double could not hold it exactly."""
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return str(value)
