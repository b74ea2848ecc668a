"""Holds order lines against the contracts file."""

from datetime import date

import polars as pl

from ....schemas.tables.columns import UNKNOWN
from ...features.credits import HAS_NO_QUANTITY, is_correction
from ...features.discounts import NET_AMOUNT

# A price this little above the agreed is rounding.
ROUNDING = 0.005

_CONDITIONS = ("supplier_id", "category", "item_id", "description")


def against_contracts(lines: pl.DataFrame, contracts: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """`lines` with their `contract` in the file, `bypassed_contract` and `overpaid`, and all judged on or off.

    One `is_unchecked` if its agreed price is in another unit or currency.
    """
    names = contracts["contract"]
    named = (
        pl.col("contract").str.to_lowercase().replace_strict(names.str.to_lowercase(), names, default=None)
    )
    lines = lines.with_columns(named=named).drop("contract").with_row_index("line")
    terms = terms.join(contracts.select("contract", "start_date", "end_date"), on="contract")
    fits = _fits(lines, terms.filter(~pl.col("is_reserved")), _CONDITIONS).filter(
        (pl.col("named") == pl.col("contract")).fill_null(True)
    )
    is_comparable = (pl.col("currency") == pl.col("agreed_currency")) & (
        (pl.col("unit") == "") | (pl.col("unit") == pl.col("agreed_unit")).fill_null(True)
    )
    fits = fits.with_columns(
        agreed_price=pl.when(is_comparable).then("agreed_price"),
        is_priced=pl.col("agreed_price").is_not_null().any().over("line"),
    )
    covered = _best(fits).select(
        "line",
        "contract",
        "agreed_price",
        is_unchecked=pl.col("is_priced") & pl.col("agreed_price").is_null(),
    )
    price, agreed = pl.col("price").cast(pl.Float64), pl.col("agreed_price").cast(pl.Float64)
    amount = NET_AMOUNT.cast(pl.Float64)
    credited = pl.when(HAS_NO_QUANTITY).then(0).otherwise(price)
    excess = (amount * (1 - agreed / price)).round(2)
    lines = lines.join(covered, on="line", how="left")
    lines = _with_contract_of_goods(lines).with_columns(
        contract=pl.coalesce("named", "contract"),
        is_off_contract=pl.col("is_off_contract").fill_null(pl.col("contract").is_null()),
        overpaid=pl.when(price > agreed * (1 + ROUNDING))
        .then(excess)
        .when(amount < 0, is_correction(credited, agreed))
        .then(amount)
        .otherwise(0)
        .cast(lines["amount"].dtype),
    )
    return lines.join(_bypassed(lines, terms.filter("is_reserved")), on="line", how="left")


def _with_contract_of_goods(lines: pl.DataFrame) -> pl.DataFrame:
    """A discount goes with the largest line of its order."""
    goods = lines.filter(pl.col("net_share") > 0).sort(pl.col("amount").abs(), "line_number")
    largest = goods.unique("order_place", keep="last").select("order_place", of_goods="contract")
    contract = (
        pl.when(pl.col("net_share") == 0).then(pl.coalesce("of_goods", "contract")).otherwise("contract")
    )
    return lines.join(largest, on="order_place", how="left").with_columns(contract=contract).drop("of_goods")


def with_refunds_capped(lines: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """A credit refunds no more than its item was overpaid, in this month or the `earlier`. The rest is a rebate."""
    item, overpaid = ("contract", "item_id"), pl.col("overpaid")
    owed = without_old_refunds(earlier).group_by(item).agg(owed=overpaid.sum())
    due = (pl.col("owed").fill_null(0) + overpaid.clip(0).sum().over(item)).clip(0)
    refunded = (
        (-overpaid).clip(0).cum_sum().over(item, order_by=("order_date", "source", "order_id", "line_number"))
    )
    capped = (
        pl.when(overpaid < 0).then((overpaid + (refunded - due).clip(0)).clip(None, 0)).otherwise(overpaid)
    )
    return lines.join(owed, on=item, how="left", nulls_equal=True).with_columns(overpaid=capped).drop("owed")


def without_old_refunds(items: pl.DataFrame) -> pl.DataFrame:
    """The rows with something `overpaid`, from after an item's refunds for months before these."""
    item, month = ("contract", "item_id"), pl.col("month")
    items = items.filter(pl.col("overpaid") != 0)
    balance = pl.col("overpaid").cum_sum().over(item, order_by=(month, -pl.col("overpaid")))
    is_lowest = pl.col("balance") == pl.min("balance").over(item)
    settled = pl.when(is_lowest, pl.col("balance") < 0).then(month).max().over(item)
    return items.with_columns(balance=balance).filter((month > settled).fill_null(True)).drop("balance")


def _bypassed(lines: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """Goods off contract that a contract covers with another supplier. A learned category is too weak to say so."""
    loose = lines.filter(
        "is_off_contract",
        ~pl.col("is_charge"),
        pl.col("contract").is_null(),
        pl.col("supplier_id") != UNKNOWN,
    ).with_columns(category=pl.when(pl.col("category_basis") != "learned").then("category"))
    fits = _fits(
        loose.drop("contract", "agreed_price"), terms.drop("supplier_id"), ("category", "description")
    )
    # Orders can move only to a contract that still runs.
    end = pl.col("end_date").fill_null(date.max)
    lasting = fits.filter(end == end.max().over("line"))
    return _best(lasting).select("line", bypassed_contract="contract")


def _fits(lines: pl.DataFrame, terms: pl.DataFrame, conditions: tuple[str, ...]) -> pl.DataFrame:
    """Each line with each term that it meets on its day. Terms with the same kinds of condition take one join."""
    pairs = [lines.clear().join(terms.clear(), on=conditions)]
    for is_set, alike in terms.group_by(pl.col(conditions).is_not_null().name.prefix("has_")):
        used = [name for name, is_used in zip(conditions, is_set, strict=True) if is_used]
        pairs.append(lines.join(alike, on=used).select(pairs[0].columns))
    day = pl.col("order_date")
    return pl.concat(pairs).filter(day >= pl.col("start_date"), (day <= pl.col("end_date")).fill_null(True))


def _best(fits: pl.DataFrame) -> pl.DataFrame:
    """For each line: a term with a price before one without, then the newest contract, then the higher price."""
    order = (pl.col("agreed_price").is_not_null(), "start_date", "agreed_price", "contract")
    return fits.sort(order).unique("line", keep="last")
