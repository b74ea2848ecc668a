"""Tables and sections for Prefect's artifacts."""

from collections.abc import Iterator

import polars as pl

from .cells import shown
from .escaping import markdown_text
from .resolved import ShownSection, Table, could_not_look


def markdown_table(rows: pl.DataFrame) -> str:
    header = {name.replace("_", " "): dtype.is_numeric() for name, dtype in rows.schema.items()}
    return _table(header, [[shown(value, name) for name, value in row.items()] for row in rows.to_dicts()])


def markdown_section(section: ShownSection) -> Iterator[str]:
    """Its paragraphs, without its charts."""
    yield markdown_text(section.answer)
    for block in section.blocks:
        if isinstance(block, Table):
            yield f"### {markdown_text(block.title)}"
            yield _table({heading: style == "number" for heading, style in block.columns.items()}, block.rows)
        elif could_not_look(block):
            yield f"**{markdown_text(block.title)}.** {markdown_text(block.reason)}"


def _table(is_number: dict[str, bool], rows: list[list[str]]) -> str:
    rule = ["--:" if number else ":--" for number in is_number.values()]
    body = [[markdown_text(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (is_number, rule, *body))
