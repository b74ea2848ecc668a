"""Tables that any step may write to."""

from ..table import Table
from .columns import MONTH, STEP, count, day, number, text

COULD_NOT_LOOK, LIMITED = "could not look", "limited"

NOTES = Table(
    "results.notes",
    "One reason why an answer is absent or limited in a month.",
    key=("month", "step", "topic"),
    columns=(
        MONTH,
        STEP,
        text("topic", "The answer concerned"),
        text("state", "Whether there is no answer, or one with a limit", COULD_NOT_LOOK, LIMITED),
        text("note", "The reason, in a sentence"),
    ),
)

MODEL_SCORES = Table(
    "results.model_scores",
    "How a model's earlier predictions turned out, as known in this month, beside one simple baseline.",
    key=("month", "model", "metric", "baseline"),
    columns=(
        MONTH,
        STEP,
        text("model", "The model"),
        day("predicted_month", "The month whose predictions are scored"),
        text("metric", "The measure"),
        number("value", "The model's score"),
        text("baseline", "The simple rule that it has to beat"),
        number("baseline_value", "That rule's score on the same cases"),
        count("cases", "How many were scored"),
    ),
)

SHARED_TABLES = (NOTES, MODEL_SCORES)
