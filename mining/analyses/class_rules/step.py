"""A few readable rules for each monthly segment, and for the suppliers that were lost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, Topic, notes, step
from ....schemas.tables.columns import ALL_SOURCES, UNKNOWN
from ....schemas.tables.features import MISSING, PANELS, SUPPLIER_MONTHLY
from ....schemas.wording import plural
from ...algorithms.rule_classifiers.conditions import Range, passing
from ...algorithms.rule_classifiers.portraits import MIN_ROWS, portrait
from ..segments.tables import SEGMENT_MEMBERS, SEGMENTS
from ..segments.traits import PANEL_READS, QUIET_MONTHS, TRAITS, population_of
from .tables import CLASS_RULES, LOST, SEGMENT, SUPPLIER_LOSS, topic_of

MIN_ORDERS = 3
# Rules are found in a sample of this size, and their figures counted on everyone.
SAMPLE_ROWS = 4000
# A segment is a function of its traits, so its rules must be right. Loss is a matter of odds.
MIN_CONFIDENCE = {SEGMENT: 0.8, SUPPLIER_LOSS: 0.0}

_SEGMENT_WORDS = {
    "spend_per_year": "spend a year",
    "orders_per_year": "orders a year",
    "order_size": "typical order",
    "lines_per_order": "lines per order",
    "counterparties": "{others} per active month",
}
_LOSS_WORDS = {
    "recency_days": "days since the last order",
    "orders_3m": "orders in three months",
    "orders_12m": "orders in twelve months",
    "active_months_12m": "active months in twelve",
    "spend_12m": "spend in twelve months",
    "typical_order_12m": "typical order",
    "counterparties_12m": "buyers in twelve months",
    "tenure_months": "months since the first order",
}


@dataclass(frozen=True)
class Question:
    """What sets the rows of `traits` where `members` holds apart from the others?"""

    subject: str
    entity: str
    outcome: str
    traits: pl.DataFrame
    """In id order, under the names that a rule will use."""
    members: np.ndarray

    @property
    def topic(self) -> Topic:
        return topic_of(
            SUPPLIER_LOSS if self.subject == SUPPLIER_LOSS else f"{self.entity} segment {self.outcome}"
        )

    def rules(self) -> Iterator[dict[str, object]]:
        sample = np.random.default_rng(0).permutation(len(self.members))[:SAMPLE_ROWS]
        least, rank = MIN_CONFIDENCE[self.subject], 0
        for conditions in portrait(self.traits[sample], self.members[sample], least):
            meets = passing(conditions, self.traits)
            covered, hits = int(meets.sum()), int((meets & self.members).sum())
            if hits < least * covered:
                continue
            rank += 1
            yield {
                "subject": self.subject,
                "entity": self.entity,
                "outcome": self.outcome,
                "rank": rank,
                "rule": " and ".join(map(_in_words, conditions)),
                "covered": covered,
                "support": hits / len(meets),
                "confidence": hits / covered,
                "recall": hits / int(self.members.sum()),
                "lift": hits / covered / float(self.members.mean()),
            }

    def why_no_rules(self) -> str:
        count, total = int(self.members.sum()), len(self.members)
        entities = plural(self.entity)
        is_loss = self.subject == SUPPLIER_LOSS
        if (fewest := min(count, total - count)) >= MIN_ROWS:
            those = "that were lost" if is_loss else "in this segment"
            return f"No short rule sets the {count:,} of {total:,} {entities} {those} apart from the rest."
        was, are = ("was", "is") if fewest == 1 else ("were", "are")
        if fewest == count:
            state = f"{was} lost" if is_loss else f"{are} in this segment"
        else:
            state = f"{was} kept" if is_loss else f"{are} outside this segment"
        if not fewest:
            return f"No {entities} {state}, so there is no pattern to show."
        return f"Only {fewest:,} of {total:,} {entities} {state}, too few to show a pattern."


@step(
    reads={
        **PANEL_READS,
        "history": Read(
            SUPPLIER_MONTHLY,
            ("month", "source", "supplier_id", "orders_total", *_LOSS_WORDS),
            months=QUIET_MONTHS + 1,
        ),
        "segments": Read(SEGMENTS, ("entity", "basis", "segment_id", "name")),
        "members": Read(SEGMENT_MEMBERS, ("entity", "basis", "entity_id", "segment_id")),
    },
    writes=[CLASS_RULES],
)
def class_rules(
    month: Month, history: pl.DataFrame, segments: pl.DataFrame, members: pl.DataFrame, **panels: pl.DataFrame
) -> Outputs:
    named = members.join(segments, on=("entity", "basis", "segment_id")).filter(basis="monthly")
    questions, rules, reasons, limits = [], [], {}, {}
    for entity in PANELS:
        if (of_entity := named.filter(entity=entity)).is_empty():
            reasons[topic_of(f"{entity} segments")] = f"There are no {entity} segments to explain."
        else:
            questions += _segment_questions(
                entity, population_of(month, panels, entity, "monthly"), of_entity
            )
    if loss := _loss_question(history, panels["sources_12m"], month):
        questions.append(loss)
    else:
        reasons[topic_of(SUPPLIER_LOSS)] = (
            f"It takes suppliers that by {month - QUIET_MONTHS} had {MIN_ORDERS} or more orders, one "
            f"of them in the last {QUIET_MONTHS} months and in a source that has had no gap since, and there are none."
        )
    for question in questions:
        rules += (found := list(question.rules()))
        if not found:
            limits[question.topic] = question.why_no_rules()
    return {CLASS_RULES: pl.DataFrame(rules)} | notes(reasons, limits)


def _segment_questions(entity: str, population: pl.DataFrame, members: pl.DataFrame) -> list[Question]:
    """Segments are described by the very traits that they were clustered on."""
    rows = population.join(members, on="entity_id").sort("entity_id")
    others = "buyers" if entity == "supplier" else "suppliers"
    traits = rows.select(
        pl.col(one).alias(_SEGMENT_WORDS[one].format(others=others)) for one in TRAITS["monthly"]
    )
    names = rows["name"]
    return [
        Question(SEGMENT, entity, name, traits, (names == name).to_numpy()) for name in names.unique().sort()
    ]


def _loss_question(history: pl.DataFrame, coverage: pl.DataFrame, month: Month) -> Question | None:
    """Suppliers are described as they were before the quiet months, so no trait can give the outcome away."""
    active = history.filter(pl.col("supplier_id") != UNKNOWN, pl.col("orders_3m") > 0)
    before = active.filter(month=(month - QUIET_MONTHS).first_day)
    # The suppliers of a source that has ended, or lacks one of those months, are out of sight, not silent.
    gaps = coverage.filter(pl.col("month") > (month - QUIET_MONTHS).first_day, gap=MISSING)
    current = history.filter(pl.col("source") != ALL_SOURCES, month=month.first_day)
    current = current.join(gaps, on="source", how="anti")
    then = (
        before.filter(pl.col("orders_total") >= MIN_ORDERS, source=ALL_SOURCES)
        .join(before.join(current, on="source", how="semi"), on="supplier_id", how="semi")
        .sort("supplier_id")
    )
    if then.is_empty():
        return None
    kept = then["supplier_id"].is_in(active.filter(month=month.first_day)["supplier_id"].implode())
    return Question(
        SUPPLIER_LOSS, "supplier", LOST, then.select(*_LOSS_WORDS).rename(_LOSS_WORDS), ~kept.to_numpy()
    )


def _in_words(condition: Range) -> str:
    low, high = (f"{bound:,.15g}" for bound in (condition.low, condition.high))
    if condition.low == -math.inf:
        return f"{condition.column} under {high}"
    if condition.high == math.inf:
        return f"{condition.column} {low} or more"
    return f"{condition.column} from {low} to under {high}"
