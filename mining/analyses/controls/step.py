"""Orders worth a second look: likely duplicates, and purchases split to stay under an approval limit."""

from decimal import Decimal

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.controls import ControlSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ORDERS
from .duplicates import apart_from_copies, graded_duplicates
from .likeness import SAME
from .splits import split_orders
from .tables import DUPLICATES, LIKELY_DUPLICATES, SPLIT_ORDERS, SPLITS

_COLUMNS = ("source", "order_id", "order_date", "buyer_id", "dimensions", "is_overlap", "total", *SAME)


@step(
    reads={
        "recent": Read(ORDERS, _COLUMNS, months=3, where="is_spend"),
        "invoiced": Read(ORDERS, _COLUMNS, months=3, where="matched_order_id IS NOT NULL"),
        "year": Read(ORDERS, ("order_date", *SAME), months=12, where="is_activity", coded=True),
        "flagged": Read(
            LIKELY_DUPLICATES, ("month", "company_id", "supplier_id", "grade"), months=11, before=True
        ),
        "split": Read(SPLIT_ORDERS, ("source", "order_ids"), months=2, before=True),
    },
    writes=[LIKELY_DUPLICATES, SPLIT_ORDERS],
    settings=["controls"],
)
def order_controls(
    month: Month,
    controls: ControlSettings,
    recent: pl.DataFrame,
    invoiced: pl.DataFrame,
    year: pl.DataFrame,
    flagged: pl.DataFrame,
    split: pl.DataFrame,
) -> Outputs:
    now = recent.filter(pl.col("order_date") >= month.first_day)
    orders, copies = apart_from_copies(recent.filter(pl.col("supplier_id") != UNKNOWN))
    duplicates = graded_duplicates(month, orders, copies, invoiced, year, flagged, controls.duplicate_days)
    outputs = {LIKELY_DUPLICATES: duplicates}
    unanswered, limited = {}, {}
    needs = {DUPLICATES: ["supplier"], SPLITS: ["buyer", "supplier"]}
    if controls.approval_limit is None:
        unanswered[SPLITS] = (
            "It takes the amount above which an order needs approval (the setting approval_limit)."
        )
        del needs[SPLITS]
    else:
        limit = Decimal(str(controls.approval_limit))
        outputs[SPLIT_ORDERS] = split_orders(month, orders, split, limit, controls.split_days)
    for topic, entities in needs.items():
        unchecked = now.filter(pl.any_horizontal(pl.col(f"{e}_id") == UNKNOWN for e in entities)).height
        if unchecked == now.height:
            unanswered[topic] = (
                f"No order in {month} names a {' and a '.join(entities)}, so none was checked."
            )
        elif unchecked:
            limited[topic] = (
                f"The check leaves out {unchecked:,} of {now.height:,} orders, for want of a {' or '.join(entities)}."
            )
    return outputs | notes(unanswered, limited)
