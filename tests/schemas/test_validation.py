import polars as pl
import pytest
from spendtide.schemas.errors import TableError
from spendtide.schemas.table import Table
from spendtide.schemas.tables.columns import count, number, share, text
from spendtide.schemas.validation import validated

SCORES = Table(
    "results.scores",
    "One score.",
    key=("kind", "rank"),
    columns=(
        text("kind", "", "a", "b"),
        count("rank", ""),
        share("share", ""),
        number("score", "").optional(),
    ),
)
GOOD = {"kind": ["a", "a"], "rank": [1, 2], "share": [0.0, 1.0], "score": [None, -3.0]}


def test_good_rows_pass():
    assert validated(SCORES, pl.DataFrame(GOOD)).to_dict(as_series=False) == GOOD


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": ["a", "c"]},
        {"rank": [1, 1]},
        {"rank": [1, -1]},
        {"rank": [1, None]},
        {"rank": ["1", "two"]},
        {"share": [0.0, 1.5]},
        {"score": [0.0, float("nan")]},
        {"score": [0.0, float("inf")]},
    ],
    ids=str,
)
def test_a_broken_declaration_is_refused(fault):
    with pytest.raises(TableError, match=r"results\.scores"):
        validated(SCORES, pl.DataFrame(GOOD | fault))
