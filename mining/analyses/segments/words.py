"""The words of segments' names, such as "high spend, frequent small orders", and when each is true."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import inf

# From this many times the average member's spend, a member is a giant.
GIANT = 5
TOP_SPEND = "top spend"


@dataclass(frozen=True)
class Word:
    text: str
    column: str
    median: tuple[float, float]
    """Where a segment's median lies when it is given the word."""
    member: tuple[float, float]
    """Outside these, the word is untrue of a member."""


# Where medians overlap, the first word that is true is given.
SPENDS = (
    MINIMAL := Word("minimal spend", "spend_ratio", (0, 0.04), (0, 0.2)),
    LOW := Word("low spend", "spend_ratio", (0, 0.25), (0, 1)),
    Word("mid spend", "spend_ratio", (0.15, 1.25), (0.08, GIANT)),
    Word("high spend", "spend_ratio", (1.25, inf), (0.6, inf)),
)
PACES = (
    Word("rare", "orders_per_year", (0, 4), (0, 12)),
    Word("occasional", "orders_per_year", (4, 20), (2, 52)),
    Word("regular", "orders_per_year", (20, 100), (8, 260)),
    Word("frequent", "orders_per_year", (100, inf), (40, inf)),
)
SIZES = (
    Word("small", "size_ratio", (0, 0.5), (0, 1.25)),
    Word("mid-sized", "size_ratio", (0.5, 2), (0.2, 5)),
    Word("large", "size_ratio", (2, 10), (1, inf)),
    Word("very large", "size_ratio", (10, inf), (4, inf)),
)
DETAILS = (
    Word("many {others}", "counterparties", (4, inf), (2, inf)),
    Word("many lines", "lines_per_order", (5, inf), (2, inf)),
    Word("few {others}", "counterparties", (0, 2), (0, 4)),
    Word("few lines", "lines_per_order", (0, 2), (0, 5)),
)


@dataclass(frozen=True)
class Name:
    """It leaves out what the members differ in."""

    spend: Word | None = None
    pace: Word | None = None
    size: Word | None = None
    detail: Word | None = None

    @property
    def words(self) -> list[Word]:
        return [word for word in (self.spend, self.pace, self.size, self.detail) if word]

    def is_vaguer_than(self, other: "Name") -> bool:
        """Minimal spend is also low, but the two side by side would read as if low were more."""
        return len(self.words) < len(other.words) or (self.spend, other.spend) == (LOW, MINIMAL)

    def text(self, entity: str) -> str:
        habit = " ".join(word.text for word in (self.pace, self.size) if word)
        parts = (
            self.spend.text if self.spend else "mixed spend",
            habit and f"{habit} orders",
            self.detail and self.detail.text.format(others="buyers" if entity == "supplier" else "suppliers"),
        )
        return ", ".join(part for part in parts if part)


def numbered(text: str, number: int) -> str:
    return text if number == 1 else f"{text} ({number})"


def parsed(text: str, entity: str) -> Name | None:
    return _names(entity).get(re.sub(r" \(\d+\)$", "", text))


def segment_id(text: str) -> str:
    return "-".join(re.findall(r"\w+", text))


@cache
def _names(entity: str) -> dict[str, Name]:
    choices = product(*((None, *words) for words in (SPENDS, PACES, SIZES, DETAILS)))
    return {name.text(entity): name for name in (Name(*words) for words in choices)}
