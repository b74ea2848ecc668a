"""The finding on off-contract spend in total: its share, whether that has risen, and what drives it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ....schemas.finding import LIKELY, POSSIBLE, SURE, Finder, Finding, Kind, largest_first, lines_where
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.columns import UNCLASSIFIED
from ....schemas.tables.core import COVERAGE
from ....schemas.wording import listed
from ...algorithms.imports import IMPORTING
from ...features.ages import months_since
from ...features.coverage import months_alike
from ...findings.amounts import before_credits, in_a_year
from .tables import CONTRACT_COMPLIANCE, CONTRACT_ITEMS, CONTRACT_LINES, CONTRACT_USE

# Less than this share is no news.
LEAST_SHARE = 0.05
# A rise is of this many points, between periods of at least this many months.
LEAST_RISE, LEAST_MONTHS = 0.1, 3
# How seldom chance would set the months of the two periods so far apart, for a rise to be sure or likely.
SURE_CHANCE, LIKELY_CHANCE = 0.01, 0.1


def judged_lines(condition: str) -> str:
    """The query for the lines of a finding's period that meet `condition`."""
    return lines_where(condition, table=CONTRACT_LINES.name)


def last(months: int) -> str:
    """The words for a period, whose length is the figure `months`."""
    return "the last month" if months == 1 else "the last {months} months"


MEANS = "Spend on no contract in the period; not a saving"
OFF_CONTRACT = Kind(
    "off_contract",
    MEANS,
    "Put the largest of these purchases under a contract.",
    judged_lines("o.is_off_contract"),
)
RISE = Kind(
    "off_contract_rise",
    MEANS,
    "Check whether contracts have run out or are being bypassed, and tender the largest purchases first.",
    judged_lines("o.is_off_contract"),
)

_SPEND, _OFF = pl.col("spend"), pl.col("off_contract_spend")
_DRIVERS = {
    "company_id": "at {top_company_id:company}",
    "supplier_id": "with {top_supplier_id:supplier}",
    "category": "in {top_category}",
    "item_id": "on {top_item_id:item}",
}


def _off_contract(
    rows: pl.DataFrame, month: Month, items: pl.DataFrame, contracts: pl.DataFrame, coverage: pl.DataFrame
) -> Iterator[Finding]:
    if rows.is_empty():
        return
    age = months_since("month", month)
    months = rows.group_by(age=age).agg(_SPEND.sum(), _OFF.sum()).sort("age")
    if months["age"][0] > 0:
        return
    known = months["age"][-1] + 1
    # A source without a contract column is judged only from the first contract on.
    judged = coverage.join(items.group_by("source").agg(since=pl.min("month")), on="source")
    judged = judged.filter(pl.col("month") >= pl.col("since"))
    length = min(12, known // 2, months_alike(judged, month) // 2)
    now, before = (months.filter(pl.col("age") // max(length, 1) == period) for period in (0, 1))
    confidence = _confidence_of_rise(now, before) if length >= LEAST_MONTHS else None
    if not confidence:
        length = min(12, known)
        now = months.filter(pl.col("age") < length)
    amount, share = now.select(_OFF.sum()).item(), _share(now)
    if share is None or share < LEAST_SHARE:
        return
    rows, items = (frame.with_columns(period=age // length) for frame in (rows, items))
    values: dict[str, Any] = {"share": share, "months": length}
    words = f"{{amount:money}} was bought off contract in {last(length)}, {{share:percent}} of spend"
    if confidence:
        values |= {"share_before": _share(before), "moved": _moved(items)}
        words += ", up from {share_before:percent} in the {months} before"
    why, leaders = _leaders(rows, items, is_rise=bool(confidence))
    if values.get("moved", 0) > 0:
        offset = before_credits(values["moved"], amount)
        part = "{moved:money}" if offset else "{moved:money} of it"
        why = f"{part} went on items that had been bought mostly on contract{offset}. {why}".strip()
    yield Finding(
        RISE if confidence else OFF_CONTRACT,
        f"{words}.",
        amount,
        values | leaders,
        first_month=month - (length - 1),
        why=why,
        # A file may list only some of the contracts.
        confidence=confidence or (POSSIBLE if contracts.height else LIKELY),
        at_stake=in_a_year(amount, length),
    )


def _share(months: pl.DataFrame) -> float | None:
    """None where credits make a share meaningless."""
    spend, off = months.select(_SPEND.sum(), _OFF.sum()).row(0)
    return float(off / spend) if spend > 0 and 0 <= off <= spend else None


def _confidence_of_rise(now: pl.DataFrame, before: pl.DataFrame) -> float | None:
    """The months are ranked by their shares, so that one large order makes no trend."""
    share, share_before = _share(now), _share(before)
    if share is None or share_before is None or share - share_before < LEAST_RISE:
        return None
    with IMPORTING:
        from scipy.stats import mannwhitneyu

    monthly = _OFF.cast(pl.Float64) / _SPEND.cast(pl.Float64)
    shares, earlier = (
        months.filter(_SPEND > 0).select(monthly).to_series().to_numpy() for months in (now, before)
    )
    _, chance = mannwhitneyu(shares, earlier, alternative="greater")
    return SURE if chance < SURE_CHANCE else LIKELY if chance < LIKELY_CHANCE else None


def _moved(items: pl.DataFrame) -> Any:
    """The period's off-contract spend on items that were mostly on contract in the period before."""
    before = items.filter(period=1).group_by("item_id").agg(_SPEND.sum(), _OFF.sum())
    contracted = before.filter(_SPEND > 0, 2 * _OFF < _SPEND)
    return items.filter(period=0).join(contracted, on="item_id", how="semi")["off_contract_spend"].sum()


def _leaders(rows: pl.DataFrame, items: pl.DataFrame, *, is_rise: bool) -> tuple[str, dict[str, Any]]:
    """The company, supplier, category and item with the most of it, or of its rise, where there are several."""
    period = pl.col("period")
    weight = _OFF.filter(period == 0).sum()
    if is_rise:
        weight -= _OFF.filter(period == 1).sum()
    phrases, values, offset = [], {}, ""
    for column, phrase in _DRIVERS.items():
        parts = (rows if column in rows else items).group_by(column).agg(amount=weight)
        named = parts.filter(pl.col(column) != UNCLASSIFIED).sort("amount", column).tail(2)
        if parts.height > 1 and (largest := next(largest_first(named, "amount"), None)):
            values |= {f"top_{column}": largest[column], f"{column}_amount": largest["amount"]}
            phrases.append(f"{phrase} ({{{column}_amount:{'change' if is_rise else 'money'}}})")
            offset = offset or before_credits(largest["amount"], parts["amount"].sum())
    words = f"It grew most {listed(phrases)}." if is_rise else f"It is largest {listed(phrases)}{offset}."
    return words * bool(phrases), values


TWO_YEARS_OF_ITEMS = Read(
    CONTRACT_ITEMS, ("month", "source", "supplier_id", "item_id", "spend", "off_contract_spend"), 24
)
TWO_YEARS_COVERED = Read(COVERAGE, months=24)
CONTRACTS_IN_USE = Read(CONTRACT_USE, ("contract",), 12)
FINDER = Finder(
    Read(CONTRACT_COMPLIANCE, months=24),
    _off_contract,
    [OFF_CONTRACT, RISE],
    {"items": TWO_YEARS_OF_ITEMS, "contracts": CONTRACTS_IN_USE, "coverage": TWO_YEARS_COVERED},
)
