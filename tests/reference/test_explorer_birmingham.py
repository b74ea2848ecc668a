import pytest
from support.browsing import WIDTHS, assert_drill_down_adds_up

pytestmark = pytest.mark.reference


@pytest.mark.parametrize("screen", WIDTHS)
def test_a_drill_down_adds_up(example, screen):
    assert_drill_down_adds_up(example("birmingham"), WIDTHS[screen], "2016-12", "2017-11")
