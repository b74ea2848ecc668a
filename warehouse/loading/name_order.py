"""The order of files that were dropped at once, which only their names can tell."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..reading.dates import month_number

_WORD, _NUMBER = re.compile(r"[^\W\d_]+"), re.compile(r"\d+")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def places_by_name(paths: Sequence[str]) -> list[int]:
    """`orders 9` before `orders 10`, `march` before `march-corrected`, and `YTD Mar` before `YTD Apr`."""
    stems = [str(Path(path).with_suffix("")).casefold() for path in paths]
    order = sorted(range(len(paths)), key=lambda place: (_padded(stems[place]), paths[place]))
    # Names that differ only in a date trade their turns among themselves.
    series = defaultdict(list)
    for turn, place in enumerate(order):
        if _month(stems[place]):
            others = tuple(word for word in _WORD.findall(stems[place]) if not month_number(word))
            series[others, bool(_year(stems[place]))].append(turn)
    for turns in series.values():
        places = [order[turn] for turn in turns]
        first = _first_month([stems[place] for place in places])
        places.sort(key=lambda place: (_year(stems[place]), (_month(stems[place]) - first) % 12))
        for turn, place in zip(turns, places, strict=True):
            order[turn] = place
    return order


def _padded(stem: str) -> str:
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), stem)


def _month(stem: str) -> int:
    """The last that it names, or 0."""
    return next(filter(None, map(month_number, reversed(_WORD.findall(stem)))), 0)


def _year(stem: str) -> str:
    return max(_YEAR.findall(stem), default="")


def _first_month(stems: list[str]) -> int:
    """Without years to go by, the one after the longest gap: December comes before January."""
    if any(map(_year, stems)):
        return 1
    months = sorted(set(map(_month, stems)))
    gaps = {month: (month - months[place - 1]) % 12 for place, month in enumerate(months)}
    return max(gaps, key=gaps.__getitem__)
