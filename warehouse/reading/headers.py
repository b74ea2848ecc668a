"""Matching a mapping's headers to a row of cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

Columns = Mapping[str, Sequence[str]]
"""The headers that each field may have, as in the settings."""


def header_key(header: str) -> str:
    """What is left of a header without its case and spacing."""
    return "".join(unicodedata.normalize("NFKC", header).casefold().replace("_", "").split())


def column_names(row: Sequence[str | None]) -> list[str]:
    """A name for every column: `column 11` where the header is blank, `Amount (2)` where it repeats."""
    seen: Counter[str] = Counter()
    names = []
    for position, header in enumerate(row, 1):
        name = header or f"column {position}"
        seen[header_key(name)] += 1
        names.append(name if (count := seen[header_key(name)]) == 1 else f"{name} ({count})")
    return names


def locate(row: Sequence[str | None], columns: Columns) -> dict[str, int]:
    """The position of each field that `row` has a header for. `Amount (1)` is the first `Amount`."""
    keys = [header_key(name) for name in column_names(row)]
    positions = {f"{key}(1)": index for index, key in enumerate(keys)}
    positions |= {key: index for index, key in enumerate(keys)}
    return {
        field: found[0]
        for field, headers in columns.items()
        if (found := [positions[key] for key in map(header_key, headers) if key in positions])
    }


def missing(positions: Mapping[str, int], columns: Columns) -> list[str]:
    """The fields that must have a header and have none."""
    return [field for field, headers in columns.items() if field not in positions and "" not in headers]


def position_among(headers: Sequence[str]) -> int | None:
    """The position, from 1, that the first header like `column 3` stands for."""
    return next(
        (int(found[1]) for header in headers if (found := re.fullmatch(r"column ([1-9]\d*)", header))), None
    )
