"""A rate that puts its orders far from the usual size, where its inverse would not, is asked about."""

from collections.abc import Iterator
from math import log

import polars as pl

from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .relations import Relation, Workspace, query
from .reviews import Doubt

# Few suppliers' orders are this many times off the median. A rate of 7.5 that is inverted is off by 56.
FAR = 30
# Fewer orders have no usual size: one machine may well cost a hundred times the median.
ENOUGH_ORDERS = 5

# A currency's rates above and below 1 are judged apart, since only some months' may be inverted.
_SIZES = """
    SELECT original_currency, rate > 1, count(*), median(total::DOUBLE), median(inverse), arg_max(rate, version)
    FROM purchases GROUP BY ALL ORDER BY ALL"""
# At stake is the difference, so that a rate which shrinks its orders to nothing weighs as much as one that swells them.
_STAKES = """
    SELECT version, load_id, order_date, ? AS currency, abs(total - inverse)::DECIMAL(38, 6) AS value, total AS spend
    FROM purchases WHERE original_currency = ? AND (rate > 1) = ? ORDER BY version"""


def inverted_rate_doubts(
    space: Workspace, orders: Relation, rates: pl.DataFrame, currency: str, journal: Journal
) -> Iterator[Doubt]:
    """An answer holds for the currency's later rates too, which lie on the same side of 1."""
    if (rates["currency"] == currency).all():
        return
    purchases = query(
        "SELECT *, original_total::DOUBLE / rate AS inverse FROM orders WHERE not_spend_reason IS NULL AND total > 0",
        orders=orders,
    )
    sizes = space.collect(_SIZES, purchases=purchases).rows()
    usual = next((size for code, _, n, size, *_ in sizes if code == currency and n >= ENOUGH_ORDERS), 0)
    answered = {answer.topic for answer in journal.all(Answer)}
    for foreign, is_above, count, size, inverse, rate in sizes if usual else ():
        about = f"{foreign}-{'above' if is_above else 'below'}-{currency}"
        topic, distance = f"inverted_rate: {about}", abs(log(size / usual))
        far = FAR if count >= ENOUGH_ORDERS else 10 * FAR
        if distance < log(far) or abs(log(inverse / usual)) > distance / 2 or topic in answered:
            continue
        stakes = query(_STAKES, purchases=purchases)
        rows = space.connection.sql(stakes, params=[currency, foreign, is_above]).pl()
        yield Doubt(
            "inverted_rate",
            journal.deliveries[rows["load_id"][0]],
            f"The rate for {foreign} may be the wrong way up: it says that 1 {foreign} is worth "
            f"{rate.normalize():f} {currency}. The median of {counted(count, 'order')} in {foreign} is then "
            f"{currency} {size:,.2f}, against {usual:,.2f} for those in {currency}. If 1 {foreign} is worth "
            f"{1 / rate:.5g} {currency}, correct the rates file.",
            choices={"accept": "The rate is right"},
            rows=rows,
            about=about,
            topic=topic,
        )
