"""Where every step says what it could not answer."""

from ..table import Table
from .columns import MONTH, STEP, text

NOTES = Table(
    "results.notes",
    "One reason why an answer is absent or limited in a month.",
    key=("month", "step", "topic"),
    columns=(MONTH, STEP, text("topic", "The answer concerned"), text("note", "The reason, in a sentence")),
)
