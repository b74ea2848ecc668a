"""Makes a world, lets it trade month by month, and writes it all as a project."""

from collections import Counter
from pathlib import Path

import numpy as np

from ..schemas.errors import SettingsError
from .exports import settings_text, write_masters, write_trade
from .scenarios.plot import Plot, Size
from .systems import SOURCES, periods
from .truth import Truth, make_truth, tally
from .world import make_world

FEWEST_MONTHLY_ORDERS = 50
MOST_MONTHS = 600


def simulate(
    folder: Path, *, orders: int = 20_000, months: int = 15, seed: int = 0, prices: bool = True
) -> Truth:
    """Writes spendtide.toml and inbox/ into `folder`, and returns what was planted there.

    About `orders` orders and invoices are written. Without `prices`, lines have no quantity
    or unit price; the trade is the same.
    """
    _check_size(orders, months, seed)
    settings, inbox = folder / "spendtide.toml", folder / "inbox"
    if settings.exists() or any(inbox.glob("*")):
        raise SettingsError(f"{folder} already holds a project. Simulate into a new folder.")
    inbox.mkdir(parents=True, exist_ok=True)

    size, rng = Size(orders, months), np.random.default_rng(seed)
    schedule = periods(size.background_orders, months)
    calendar = schedule[0].month.through(schedule[-1].month)
    plot = Plot(make_world(round(size.background_orders / months), rng), calendar, size.scale, rng)
    write_masters(inbox, plot.world)
    tallies, written = [], Counter[str]()
    for period in schedule:
        rng = np.random.default_rng(
            [seed, SOURCES.index(period.source), period.month.year, period.month.number]
        )
        trade = plot.trade(period, rng).numbered_from(written[period.source])
        write_trade(inbox, plot.world, trade, prices)
        written[period.source] += len(trade.orders)
        tallies.append(tally(trade))
    settings.write_text(settings_text(prices), encoding="utf-8")
    return make_truth(plot.world, tallies, plot.answers())


def _check_size(orders: int, months: int, seed: int) -> None:
    if not 1 <= months <= MOST_MONTHS:
        raise SettingsError(f"Cannot simulate {months} months. Choose from 1 to {MOST_MONTHS}.")
    if orders < (fewest := FEWEST_MONTHLY_ORDERS * months):
        raise SettingsError(f"{orders:,} orders cannot fill {months} months. Ask for at least {fewest:,}.")
    if seed < 0:
        raise SettingsError(f"The seed is {seed}. Choose one that is zero or more.")
