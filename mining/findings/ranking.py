"""The order in which findings are worth reading."""

from collections import Counter
from typing import Any

TOP, MOST_OF_A_KIND = 10, 3

Row = dict[str, Any]


def ranked(rows: list[Row]) -> list[Row]:
    """By money at stake times confidence, with a varied top, and each story told once before any is repeated."""
    told: dict[tuple[str, ...], str] = {}
    leading, trailing, repeats = [], [], []
    for row in sorted(rows, key=lambda row: (row["is_aside"], -_weight(row))):
        if whole := next((told[story] for story in row["stories"] if story in told), None):
            repeats.append(row | {"part_of": whole})
        else:
            told |= dict.fromkeys(row["stories"], row["finding_id"])
            (trailing if row["is_aside"] else leading).append(row)
    return [row | {"rank": rank} for rank, row in enumerate([*_varied(leading), *trailing, *repeats], 1)]


def _weight(row: Row) -> float:
    return float(row["at_stake"] or 0) * row["confidence"]


def _varied(rows: list[Row]) -> list[Row]:
    top, rest, kinds = [], [], Counter()
    for row in rows:
        kinds[row["kind"]] += 1
        (top if len(top) < TOP and kinds[row["kind"]] <= MOST_OF_A_KIND else rest).append(row)
    return top + rest
