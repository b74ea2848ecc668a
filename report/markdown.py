"""Tables for Prefect's artifacts."""

import polars as pl

from .cells import shown
from .escaping import markdown_text


def markdown_table(rows: pl.DataFrame) -> str:
    header = [name.replace("_", " ") for name in rows.columns]
    rule = ["--:" if dtype.is_numeric() else ":--" for dtype in rows.dtypes]
    body = [[markdown_text(shown(value, name)) for name, value in row.items()] for row in rows.to_dicts()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))
