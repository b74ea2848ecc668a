"""The order in which findings are worth reading."""

from collections import Counter
from typing import Any

from ...schemas.finding import FIRST_FINDINGS

TOP, MOST_OF_A_KIND = 10, 3

Row = dict[str, Any]


def ranked(rows: list[Row]) -> list[Row]:
    """By money at stake times confidence, with a varied top, and each story told once before any is repeated."""
    told: dict[tuple[str, ...], str] = {}
    leading, trailing, repeats = [], [], []
    for row in sorted(rows, key=lambda row: (row["is_echo"], row["is_aside"], -_weight(row))):
        if whole := next((told[story] for story in row["stories"] if story in told), None):
            repeats.append(row | {"part_of": whole})
        else:
            told |= dict.fromkeys(row["stories"], row["finding_id"])
            (trailing if row["is_aside"] else leading).append(row)
    # Findings of one kind have one remedy.
    leading = _varied(_varied(leading, TOP, MOST_OF_A_KIND), FIRST_FINDINGS, 1)
    return [row | {"rank": rank} for rank, row in enumerate([*leading, *trailing, *repeats], 1)]


def _weight(row: Row) -> float:
    return float(row["at_stake"] or 0) * row["confidence"]


def _varied(rows: list[Row], places: int, most_of_a_kind: int) -> list[Row]:
    top, rest, kinds = [], [], Counter()
    for row in rows:
        kinds[row["kind"]] += 1
        (top if len(top) < places and kinds[row["kind"]] <= most_of_a_kind else rest).append(row)
    return top + rest
