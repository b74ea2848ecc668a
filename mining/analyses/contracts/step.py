"""What is bought off contract, by the `contract` field or else the contracts file, and each contract's use."""

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, Topic, notes, step
from ....schemas.tables.core import CONTRACT_TERMS, CONTRACTS
from ....schemas.tables.items import LINES
from ....schemas.wording import counted, listed
from ...features.discounts import NET_AMOUNT
from ...features.internal import SUPPLIER_NAMES, is_external
from .cover import against_contracts, with_refunds_capped, without_old_refunds
from .tables import CONTRACT_COMPLIANCE, CONTRACT_ITEMS, CONTRACT_LINES, CONTRACT_USE, OFF_CONTRACT, TERMS

_FILE = "a file that lists the contracts"
_NOTHING_SAYS = (
    f"Nothing says which of the month's orders are on contract. It takes a contract column, or {_FILE}."
)
_NO_TERMS = (
    f"No contract is known to have begun. Checking suppliers, prices, end dates and ceilings takes {_FILE}."
)


@step(
    reads={
        "lines": Read(LINES),
        "contracts": Read(CONTRACTS, months=None),
        "terms": Read(CONTRACT_TERMS, months=None),
        "earlier": Read(CONTRACT_USE, ("month", "contract", "spend"), months=None, before=True),
        "items": Read(CONTRACT_ITEMS, ("month", "contract", "item_id", "overpaid"), months=11, before=True),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[CONTRACT_LINES, CONTRACT_COMPLIANCE, CONTRACT_ITEMS, CONTRACT_USE],
    settings=["internal_suppliers"],
)
def contract_compliance(
    month: Month,
    internal_suppliers: tuple[str, ...],
    lines: pl.DataFrame,
    contracts: pl.DataFrame,
    terms: pl.DataFrame,
    earlier: pl.DataFrame,
    items: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    is_exempt = pl.col("is_off_contract") & ~is_external(suppliers, internal_suppliers)
    if contracts.height:
        lines = with_refunds_capped(against_contracts(lines, contracts, terms).remove(is_exempt), items)
        use = _with_overpaid(_use(month, lines, contracts, earlier), lines, items)
        return _totals(lines) | {CONTRACT_USE: use} | notes({}, _unchecked(lines))
    silent = lines.filter(pl.col("is_off_contract").is_null())["source"].unique().sort()
    none = pl.lit(None, pl.String)
    lines = lines.drop_nulls("is_off_contract").with_columns(
        contract=none, bypassed_contract=none, overpaid=0
    )
    if lines.is_empty():
        return notes({OFF_CONTRACT: _NOTHING_SAYS, TERMS: _NO_TERMS})
    left_out = f"Sources without a contract column are left out: {', '.join(silent)}."
    limits = {OFF_CONTRACT: left_out} if len(silent) else None
    return _totals(lines.remove(is_exempt)) | notes({TERMS: _NO_TERMS}, limits)


def _unchecked(lines: pl.DataFrame) -> dict[Topic, str]:
    if (rows := lines.filter("is_unchecked")).is_empty():
        return {}
    contracts = listed(rows["contract"].unique().sort().to_list())
    return {
        TERMS: f"The price is not checked on {counted(rows.height, 'line')} under {contracts}, "
        "whose unit or currency differs from the contracts file's."
    }


def _totals(lines: pl.DataFrame) -> Outputs:
    amount, overpaid = pl.col("amount"), pl.col("overpaid")
    sums = {"spend": amount.sum(), "off_contract_spend": amount.filter("is_off_contract").sum()}
    item = ("source", "supplier_id", "item_id", "contract", "bypassed_contract")
    items = lines.group_by(item).agg(
        overpaid.sum(), overpriced_spend=NET_AMOUNT.filter(overpaid != 0).sum(), **sums
    )
    return {
        CONTRACT_LINES: lines,
        CONTRACT_COMPLIANCE: lines.group_by("company_id", "category").agg(**sums),
        CONTRACT_ITEMS: items.sort(item),
    }


def _use(month: Month, lines: pl.DataFrame, contracts: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    spend = pl.col("spend")
    spent = lines.filter(~pl.col("is_off_contract")).group_by("contract").agg(spend=pl.col("amount").sum())
    current = (
        contracts.join(spent, on="contract", how="left")
        .filter((pl.col("end_date") >= month.first_day).fill_null(True) | spend.is_not_null())
        .with_columns(spend.fill_null(0), month=month.first_day)
    )
    history = pl.concat([earlier, current.select(earlier.columns)], how="vertical_relaxed")
    totals = history.group_by("contract").agg(
        used=spend.sum(),
        spend_12m=spend.filter(pl.col("month") > (month - 12).first_day).sum(),
        counted_from=pl.col("month").min(),
    )
    return current.join(totals, on="contract")


def _with_overpaid(use: pl.DataFrame, lines: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    year = without_old_refunds(pl.concat([items, lines.select(items.columns)], how="vertical_relaxed"))
    overpaid = year.group_by("contract").agg(overpaid_12m=pl.sum("overpaid"))
    return use.join(overpaid, on="contract", how="left").with_columns(pl.col("overpaid_12m").fill_null(0))
