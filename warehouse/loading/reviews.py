"""Reviews: the one mechanism for every doubt. A doubt that the journal has no answer to becomes a question."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

import polars as pl

from ...schemas.errors import SettingsError
from ...schemas.tables.meta import REVIEWS
from ...schemas.wording import counted, listed
from ..journal.entries import Answer, Delivery
from ..journal.journal import Journal

EXAMPLES = 3


@dataclass(frozen=True)
class Doubt:
    """Its frames hold versions of orders, each with at least version, order_date, currency, value and spend."""

    kind: str
    delivery: Delivery
    question: str
    choices: Mapping[str, str]
    """What each would do. The first loses no row, and applies until the user answers."""
    rows: pl.DataFrame
    """What is at stake. A column `beside` gives the version to show with each."""
    leaving: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """What each choice takes out of the books, compared with the first."""
    entering: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    about: object = None
    """What tells it from the delivery's other doubts of its kind."""
    topic: str = ""
    can_block: bool = True

    @property
    def id(self) -> str:
        return "-".join(
            str(part) for part in (self.delivery.load_id, self.kind, self.about) if part is not None
        )

    @property
    def full_topic(self) -> str:
        return self.topic or f"{self.kind}: {self.delivery.source}.{self.delivery.role}"


class Questions:
    def __init__(self, journal: Journal) -> None:
        answers = journal.all(Answer)
        self._by_id = {answer.review_id: answer.choice for answer in answers}
        latest = {answer.review_id: answer for answer in answers}
        self._by_topic = {a.topic: a.choice for a in answers if a.always and latest[a.review_id] is a}
        self.open: list[Doubt] = []

    def given(self, review_id: str, topic: str = "") -> str | None:
        return self._by_id.get(review_id) or self._by_topic.get(topic)

    def ask(self, doubt: Doubt) -> str:
        if (choice := self.given(doubt.id, doubt.full_topic)) and choice in doubt.choices:
            return choice
        self.open.append(doubt)
        return next(iter(doubt.choices))


@dataclass(frozen=True)
class Scale:
    """What doubts are weighed and shown with."""

    spend: Mapping[date, Decimal]
    """By month, with every doubt at its first choice."""
    threshold: float
    converted: Callable[[pl.DataFrame, str], pl.Series]
    """A column of amounts, in the project's currency."""
    described: Callable[[list[int]], dict[int, str]]
    """A line of text on each of some versions."""


def reviews_of(doubts: list[Doubt], scale: Scale) -> pl.DataFrame:
    """The rows of meta.reviews. A delivery's doubts about a month are added up before they are weighed."""
    stakes = [_stake(doubt, scale) for doubt in doubts]
    in_doubt: dict[tuple[int, date | None], Decimal] = {}
    for doubt, stake in zip(doubts, stakes, strict=True):
        for month, amount in stake.items() if doubt.can_block else ():
            key = (doubt.delivery.load_id, month)
            in_doubt[key] = in_doubt.get(key, Decimal()) + amount
    usual = sum(map(abs, scale.spend.values())) / max(len(scale.spend), 1)
    is_large = {
        (load_id, month): amount
        > scale.threshold * float(abs(scale.spend.get(month, usual) if month else usual))
        for (load_id, month), amount in in_doubt.items()
    }
    rows = [
        _review(doubt, scale)
        | {
            "amount": sum(stake.values(), Decimal()),
            "is_blocking": doubt.can_block
            and any(is_large[doubt.delivery.load_id, month] for month in stake),
        }
        for doubt, stake in zip(doubts, stakes, strict=True)
    ]
    return pl.DataFrame(rows, schema=REVIEWS.schema)


def record_answer(
    journal: Journal, reviews: pl.DataFrame, review_id: str, choice: str, *, always: bool
) -> None:
    """`reviews` are the open ones. One that was answered can be answered again."""
    known = {answer.review_id: (answer.choices, answer.topic) for answer in journal.all(Answer)}
    known |= {row[0]: row[1:] for row in reviews.select("review_id", "choices", "topic").iter_rows()}
    if review_id not in known:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(review_id, known, n=1))
        raise SettingsError(f"There is no review {review_id}.{hint} `spendtide review` lists the open ones.")
    choices, topic = known[review_id]
    if choice not in choices:
        raise SettingsError(
            f"{choice!r} is no answer to {review_id}. Its choices are {listed(choices, most=99)}."
        )
    journal.add(Answer(review_id=review_id, choice=choice, choices=choices, topic=topic, always=always))


def held_back_message(reviews: pl.DataFrame) -> str | None:
    """Why the run fails, if one of these open reviews blocks."""
    if (blocking := reviews.filter("is_blocking")).is_empty():
        return None
    first = blocking.row(0, named=True)
    choices = "; ".join(
        f"{choice} ({meaning[0].lower()}{meaning[1:]}) gives a total of {total:,.2f}"
        for choice, meaning, total in zip(first["choices"], first["meanings"], first["totals"], strict=True)
    )
    others = f" {counted(blocking.height - 1, 'more review')} must be answered too." * (blocking.height > 1)
    return (
        f"The books stay as they were until a review is answered. {first['question']} At stake is "
        f"{first['amount']:,.2f}: {choices}. Answer with `spendtide review {first['review_id']} CHOICE`.{others} "
        "`spendtide review` shows example rows."
    )


def _stake(doubt: Doubt, scale: Scale) -> dict[date | None, Decimal]:
    rows = doubt.rows.with_columns(value=pl.coalesce("value", "spend"))
    amounts = rows.select(
        month=pl.col("order_date").dt.month_start(), amount=scale.converted(rows, "value").abs()
    )
    return dict(amounts.group_by("month").sum().iter_rows())


def _review(doubt: Doubt, scale: Scale) -> dict[str, Any]:
    def spend(rows: pl.DataFrame | None) -> Decimal:
        return Decimal() if rows is None else Decimal(scale.converted(rows, "spend").sum())

    total = sum(scale.spend.values(), Decimal())
    largest = doubt.rows.sort(-pl.col("value").abs(), "version", nulls_last=True).head(EXAMPLES)
    examples = largest.select(pl.col("^(version|beside)$")).rows()
    texts = scale.described([version for versions in examples for version in versions])
    return {
        "review_id": doubt.id,
        "kind": doubt.kind,
        "source": doubt.delivery.source,
        "load_id": doubt.delivery.load_id,
        "file": doubt.delivery.file,
        "question": doubt.question,
        "choices": list(doubt.choices),
        "meanings": list(doubt.choices.values()),
        "totals": [total - spend(doubt.leaving.get(c)) + spend(doubt.entering.get(c)) for c in doubt.choices],
        "examples": [" / ".join(texts[v] for v in versions) for versions in examples if versions[0] in texts],
        "topic": doubt.full_topic,
    }
