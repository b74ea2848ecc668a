"""Contracts that are bypassed, overpaid, or near their end or ceiling."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from ....schemas.finding import LIKELY, POSSIBLE, SURE, Finder, Finding, Kind, figures, largest_first
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.items import LINES
from ...features.ages import months_since
from ...findings.amounts import before_credits, in_a_year
from . import off_contract, uncovered
from .cover import without_old_refunds
from .off_contract import judged_lines, last
from .tables import CONTRACT_ITEMS, CONTRACT_LINES, CONTRACT_USE

# An end is near this many months ahead.
NOTICE_MONTHS = 3
# A ceiling is near from this share on.
NEAR_CEILING = Decimal("0.8")
# At this many times the agreed price, the order probably counts packs where the contract counts pieces.
OTHER_UNIT = 3

_NAME = "(f.figures->>'contract')"
_UNDER_IT = judged_lines(f"o.contract = {_NAME} AND NOT o.is_off_contract")
_ITEM = "PARTITION BY b.month, b.finding_id, item_id"
# The lines that `without_old_refunds` keeps: those after an item's lowest balance, if that is below zero.
_WITHOUT_OLD_REFUNDS = f"""
    SELECT b.month, b.finding_id, source, order_id, line_number, 'subject' FROM (
        SELECT b.*, item_id, l.month AS paid_in, sum(overpaid) OVER ({_ITEM} ORDER BY l.month) AS balance
        FROM ({judged_lines(f"o.contract = {_NAME} AND o.overpaid <> 0")}) b
        JOIN {CONTRACT_LINES.name} c USING (source, order_id, line_number)
        JOIN {LINES.name} l USING (source, order_id, line_number)) b
    QUALIFY min(balance) OVER ({_ITEM}) >= 0
        OR min(balance) OVER ({_ITEM} ORDER BY paid_in DESC) > min(balance) OVER ({_ITEM})"""
BYPASSED = Kind(
    "contract_bypassed",
    "Spend with other suppliers in the period; not a saving",
    "Ask the buyers why, and move these orders to contract {contract}.",
    judged_lines(f"o.bypassed_contract = {_NAME}"),
)
OVERPAID = Kind(
    "above_agreed_price",
    "Paid above the agreed prices in the period",
    "Check the units on these orders, then claim the difference under contract {contract}.",
    _WITHOUT_OLD_REFUNDS,
)
ENDING = Kind(
    "contract_ending",
    "Spend under the contract in up to twelve months",
    "Renew or retender {contract}, and add its successor to the contracts file.",
    _UNDER_IT,
)
CEILING = Kind(
    "contract_ceiling",
    "Spend under the contract so far",
    "Have the ceiling of {contract} raised, or retender it.",
    _UNDER_IT,
)


def _breaches(items: pl.DataFrame, month: Month, contracts: pl.DataFrame) -> Iterator[Finding]:
    # No order can move to a contract that has ended.
    running = contracts.filter((months_since("end_date", month) < 0).fill_null(True))
    elsewhere = items.with_columns(contract="bypassed_contract").join(running, on="contract", how="semi")
    for row in _by_contract(elsewhere, "off_contract_spend", "supplier_id", month):
        words = (
            f"{{amount:money}} went to other suppliers in {last(row['months'])}, "
            "for what contract {contract} covers."
        )
        why = f"{{top:supplier}} had {_top_part(row, ' of it')}."
        yield _breach(BYPASSED, row, words, why, LIKELY, month)
    for row in _by_contract(without_old_refunds(items), "overpaid", "item_id", month):
        agreed = row["overpriced_spend"] - row["amount"]
        if agreed <= 0:
            continue
        row["above"] = float(row["amount"] / agreed)
        words = (
            f"{{amount:money}} was paid above the prices of contract {{contract}} in {last(row['months'])}."
        )
        why = "Those lines cost {above:percent} more than agreed."
        if row["top"]:
            why += f" {{top:item}} makes up {_top_part(row)}."
        yield _breach(OVERPAID, row, words, why, POSSIBLE if row["is_other_unit"] else SURE, month)


def _top_part(row: dict[str, Any], ending: str = "") -> str:
    if row["parts"] == 1:
        return "all of it"
    return "{top_amount:money}" + (before_credits(row["top_amount"], row["amount"]) or ending)


def _by_contract(items: pl.DataFrame, amount: str, part: str, month: Month) -> Iterator[dict[str, Any]]:
    """Each contract's `amount`, its `top` part, and the months since it first had any."""
    if items.is_empty():
        return
    parts = items.group_by("contract", part).agg(
        pl.col("overpriced_spend").sum(), amount=pl.col(amount).sum(), age=months_since("month", month).max()
    )
    excess = pl.col("amount")
    is_other_unit = pl.col("overpriced_spend") >= OTHER_UNIT * (pl.col("overpriced_spend") - excess)
    contracts = (
        parts.sort("amount", part)
        .group_by("contract")
        .agg(
            pl.col("amount", "overpriced_spend").sum(),
            top=pl.col(part).last(),
            top_amount=pl.col("amount").last(),
            parts=pl.len(),
            is_other_unit=2 * excess.filter(is_other_unit).sum() > excess.sum(),
            months=pl.col("age").max() + 1,
        )
    )
    yield from largest_first(contracts, "amount")


def _breach(
    kind: Kind, row: dict[str, Any], words: str, why: str, confidence: float, month: Month
) -> Finding:
    return Finding(
        kind,
        words,
        row["amount"],
        {name: value for name, value in row.items() if name != "amount"},
        about=(row["contract"],),
        first_month=month - (row["months"] - 1),
        why=why,
        confidence=confidence,
    )


def _limits(contracts: pl.DataFrame, month: Month) -> Iterator[Finding]:
    if contracts.is_empty():
        return
    contracts = contracts.with_columns(
        months=(months_since("counted_from", month) + 1).clip(upper_bound=12),
        months_left=-months_since("end_date", month),
    )
    for row in largest_first(contracts, "spend_12m"):
        pace, left = row["spend_12m"] / row["months"], row["months_left"]
        shared = {
            "about": (row["contract"],),
            "at_stake": in_a_year(row["spend_12m"], row["months"]),
            "stories": [("renewal", row["contract"])],
        }
        values = figures(row, "contract", "end_date", "ceiling", "months", "counted_from") | {"pace": pace}
        if row["ceiling"] and (confidence := _confidence_of_ceiling(row, pace)):
            why = f"Spend under it has averaged {{pace:money}} a month over {last(row['months'])}."
            if Month.of(row["start_date"]) < Month.of(row["counted_from"]):
                why += " Orders before {counted_from} are not counted."
            yield Finding(
                CEILING,
                "Contract {contract} has used {amount:money} of its ceiling of {ceiling:money} ({share:percent}).",
                row["used"],
                values | {"share": float(row["used"] / row["ceiling"])},
                first_month=Month.of(row["counted_from"]),
                why=why,
                confidence=confidence,
                **shared,
            )
        if left is not None and left <= NOTICE_MONTHS and not row["is_renewed"]:
            yield Finding(
                ENDING,
                f"Contract {{contract}} {'ends' if left > 0 else 'ended'} on {{end_date}}, "
                f"with {{amount:money}} spent under it in {last(row['months'])}.",
                row["spend_12m"],
                values,
                first_month=month - (row["months"] - 1),
                why="The contracts file has no successor for all that it covers.",
                confidence=LIKELY,
                **shared,
            )


def _confidence_of_ceiling(row: dict[str, Any], pace: Decimal) -> float | None:
    """None unless it is passed, or is near and will be reached before the contract ends."""
    room, left = row["ceiling"] - row["used"], row["months_left"]
    if room < 0:
        return SURE
    is_near = row["used"] >= NEAR_CEILING * row["ceiling"] or room <= NOTICE_MONTHS * pace
    return LIKELY if is_near and (left is None or room < left * pace) else None


FINDERS = [
    off_contract.FINDER,
    uncovered.FINDER,
    Finder(
        Read(CONTRACT_ITEMS, months=12), _breaches, [BYPASSED, OVERPAID], {"contracts": Read(CONTRACT_USE)}
    ),
    Finder(Read(CONTRACT_USE), _limits, [ENDING, CEILING]),
]
