import pytest
from support.browsing import WIDTHS, assert_drill_down_adds_up

pytestmark = pytest.mark.system


@pytest.mark.parametrize("screen", WIDTHS)
def test_a_drill_down_in_the_demo_adds_up(demo, screen):
    assert_drill_down_adds_up(demo.folder, WIDTHS[screen], demo.months[-12], demo.months[-1])
