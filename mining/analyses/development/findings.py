"""Companies and suppliers whose spend has left its usual range."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, Kind, figures, largest_first, orders_where
from ....schemas.month import Month
from ....schemas.step import Read
from .step import USUAL_MONTHS
from .tables import MOVERS

# Whoever orders in fewer months of the year has no usual level to leave.
REGULAR_MONTHS = 9
_WHO = {"company": "Spend by {company_id:company}", "supplier": "Spend with {supplier_id:supplier}"}
_ROLE = "CASE WHEN o.month = f.month THEN 'subject' ELSE 'comparison' END"
_ORDERS = " UNION ALL ".join(orders_where(f"o.{entity}_id = f.{entity}_id", role=_ROLE) for entity in _WHO)
RISE = Kind("rise", "The month's spend above the usual", "Check that the largest orders were meant.", _ORDERS)
FALL = Kind("fall", "The month's spend below the usual", "Check that no orders are missing.", _ORDERS)


def _movers(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    # A buyer's move shows in its company's.
    notable = rows.filter(
        "is_unusual", pl.col("entity") != "buyer", pl.col("active_months") >= REGULAR_MONTHS
    )
    # Where a company and a supplier trade only with each other, that is one move.
    once = notable.sort("entity", "rank").unique(["spend", "change"], keep="first")
    for row in largest_first(once, pl.col("change").abs()):
        kind, side = (RISE, "above") if row["change"] > 0 else (FALL, "below")
        template = (
            f"{_WHO[row['entity']]} was {{spend:money}} this month against a usual {{usual_spend:money}}, "
            f"far {side} any month of the past year."
        )
        subject = {f"{row['entity']}_id": row["entity_id"]}
        yield Finding(
            kind,
            template,
            row["amount"],
            figures(row, "spend", "usual_spend"),
            first_month=month - USUAL_MONTHS,
            **subject,
        )


FINDERS = [Finder(Read(MOVERS), _movers, [RISE, FALL])]
