import pytest
from support.browsing import WIDTHS, assert_drill_down_adds_up

pytestmark = pytest.mark.system


@pytest.mark.parametrize("screen", WIDTHS)
def test_a_drill_down_in_the_simulated_market_adds_up(small_market, screen):
    assert_drill_down_adds_up(
        small_market.folder, WIDTHS[screen], small_market.months[0], small_market.months[-1]
    )
