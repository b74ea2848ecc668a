"""What was planted, under the names and ids that the exports use."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from ..schemas.month import Month
from .assortment import CATEGORY_PAIRS, SUPPLIER_PAIRS
from .customers import numbered
from .exports import kroner
from .trade import Trade
from .world import World

_SUPPLIER_COLUMNS = ("supplier", "cheaper_supplier", "successor")
_MONEY_COLUMNS = ("spend", "saving", "change")


@dataclass(frozen=True)
class Truth:
    """Buyers, companies, suppliers and items are listed whether or not chance gave them an order."""

    months: pl.DataFrame
    """source, month, orders, lines, spend"""
    buyers: pl.DataFrame
    """source, source_id, name, company, segment; those that scenarios add have none, and are left out"""
    companies: pl.DataFrame
    """name, marketplace_id, eprocurement_id; an id is null in a system that the company does not use"""
    suppliers: pl.DataFrame
    """name, marketplace_id, eprocurement_id"""
    items: pl.DataFrame
    """supplier, item_number, description, category, article, unit_price; equivalents share an article"""
    item_pairs: pl.DataFrame
    """supplier, antecedent, consequent: item numbers bought in the same order"""
    category_pairs: pl.DataFrame
    """antecedent, consequent: categories bought in the same buyer-month"""
    supplier_pairs: pl.DataFrame
    """antecedent, consequent: names of suppliers used in the same buyer-month"""

    # The answers, as they stand in the last month. Each has `kind`, and `is_case` is false for a look-alike.
    # A company or supplier is given by name, with its marketplace id beside it as `company_id` or `supplier_id`.
    off_marketplace: pl.DataFrame
    """month, orders, spend: each month's invoices with and without a marketplace order behind them"""
    savings: pl.DataFrame
    """company, category, supplier, cheaper_supplier, saving: over the last twelve months"""
    movers: pl.DataFrame
    """company, supplier, change: in spend since the month before"""
    supplier_fates: pl.DataFrame
    """supplier, successor, since, by_chance; a case's kind is lost or moved_off_marketplace"""
    channelled: pl.DataFrame
    """company, buyers, active_buyers, since"""
    never_recommended: pl.DataFrame
    """supplier, item_number, description"""

    @property
    def orders(self) -> int:
        return sum(self.months["orders"])

    @property
    def lines(self) -> int:
        return sum(self.months["lines"])

    @property
    def spend(self) -> Decimal:
        return sum(self.months["spend"], Decimal())

    @property
    def first_month(self) -> Month:
        return Month.of(min(self.months["month"]))

    @property
    def last_month(self) -> Month:
        return Month.of(max(self.months["month"]))


def tally(trade: Trade) -> dict[str, Any]:
    return {
        "source": trade.period.source,
        "month": trade.period.month.first_day,
        "orders": len(trade.orders),
        "lines": len(trade.lines),
        "spend": trade.spend,
    }


def make_truth(world: World, tallies: list[dict[str, Any]], answers: dict[str, pl.DataFrame]) -> Truth:
    supplier_names = world.suppliers["name"]
    items = world.items.with_columns(supplier=supplier_names.gather(world.items["supplier"]))
    paired = items.drop_nulls("companion")
    return Truth(
        months=pl.DataFrame(tallies).with_columns(kroner("spend")),
        buyers=world.buyers.select(
            "source",
            "source_id",
            "name",
            "segment",
            company=world.companies["name"].gather(world.buyers["company"]),
        ).drop_nulls("segment"),
        companies=world.companies.select("name", "marketplace_id", "eprocurement_id"),
        suppliers=world.suppliers.select("name", "marketplace_id", "eprocurement_id"),
        items=items.select(
            "supplier",
            "item_number",
            "description",
            "article",
            category="category_name",
            unit_price=kroner("price"),
        ),
        item_pairs=paired.select(
            "supplier", antecedent="item_number", consequent=items["item_number"].gather(paired["companion"])
        ),
        category_pairs=_pairs(list(CATEGORY_PAIRS.items())),
        supplier_pairs=_pairs([(supplier_names[a], supplier_names[b]) for a, b in numbered(SUPPLIER_PAIRS)]),
        **{name: _named(world, answer) for name, answer in answers.items()},
    )


def _named(world: World, answer: pl.DataFrame) -> pl.DataFrame:
    """Row numbers become names and ids, and øre become kroner."""
    entities = {"company": world.companies} | dict.fromkeys(_SUPPLIER_COLUMNS, world.suppliers)
    for column in filter(entities.__contains__, answer.columns):
        names, ids = (entities[column][field].gather(answer[column]) for field in ("name", "marketplace_id"))
        answer = answer.with_columns(names.alias(column), ids.alias(f"{column}_id"))
    return answer.with_columns(kroner(column) for column in _MONEY_COLUMNS if column in answer)


def _pairs(pairs: list[tuple[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(pairs, schema=["antecedent", "consequent"], orient="row")
