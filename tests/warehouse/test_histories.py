"""One history in each manner of exporting. benchmarks/histories.py plays a thousand."""

import pytest
from support.histories import MANNERS, history, play

pytestmark = pytest.mark.system


@pytest.mark.parametrize("seed", range(len(MANNERS)), ids=list(MANNERS))
def test_the_books_end_on_the_truth_unasked_or_after_truthful_answers(seed, tmp_path):
    outcome = play(history(seed), tmp_path)
    assert outcome.fault is None and outcome.needless_question is None
