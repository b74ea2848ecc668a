"""What is bought outside the marketplace, what could be bought for less, and what could be bought next."""

from typing import Any

import polars as pl

from ...schemas.wording import counted
from .. import charts
from ..blocks import Absent, Block, Figure, Section, listing
from ..results import Results

RULES_PER_LEVEL = 2
RULES_DRAWN_PER_LEVEL = 100

_LEVELS = {"item": "items", "category": "categories", "supplier": "suppliers"}


def off_marketplace(results: Results) -> Section:
    heading = ("Outside", "What is bought outside the marketplace, and why?")
    reasons = results.sql(
        "SELECT reason AS label, sum(spend) AS value FROM off_marketplace GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    if reasons.is_empty():
        why = results.why(
            "off-marketplace trade", otherwise="Every outside order matches a marketplace order."
        )
        return Section(*heading, why, steps=("off_marketplace",))
    reasons = reasons.with_columns(figure=pl.Series(map(results.money, reasons["value"])))
    largest = results.sql("""
        SELECT company_name "Company", supplier_name "Supplier", reason "Likely reason", spend "Spend"
        FROM off_marketplace ORDER BY spend DESC, company_id, supplier_id, reason
    """)
    chart = charts.bars(reasons, f"Spend this month ({results.currency})")
    return Section(
        *heading,
        f"{results.money(sum(reasons['value']))} was spent this month with no marketplace order behind it.",
        [
            [
                Figure("Outside spend by likely reason", chart, "The first reason that the evidence fits."),
                listing(results, "Largest cases", largest, empty="", most=5),
            ]
        ],
        steps=("off_marketplace",),
    )


def consolidation(results: Results) -> Section:
    savings = results.sql("""
        SELECT company_name "Company", category "Category", target_supplier_name "Move purchases to",
            suppliers "Suppliers now", spend "Spend", saving "Saving"
        FROM supplier_consolidation WHERE saving > 0 ORDER BY saving DESC, company_id, category
    """)
    scattered = results.sql("""
        SELECT company_name "Company", category "Category", suppliers "Suppliers",
            suppliers_needed "Fewest needed", spend "Spend", tail_spend "Spend with the smallest"
        FROM supplier_consolidation WHERE suppliers > 1 ORDER BY suppliers DESC, company_id, category
    """)
    prices = results.sql("""
        SELECT description "Article", company_name "Company", supplier_name "Supplier",
            {currency: currency, amount: price} "Price",
            {currency: currency, amount: reference_price} "Reference", variance "Excess"
        FROM price_variance WHERE variance > 0 ORDER BY variance DESC, company_id, supplier_id, article, unit
    """)
    answer = results.why(
        "supplier consolidation", "saving", otherwise="No saving was found on articles whose prices compare."
    )
    rows = []
    if not savings.is_empty():
        answer = (
            f"Moving purchases to a cheaper supplier already in use could save "
            f"{results.money(sum(savings['Saving']))} on purchases over {results.saving_window}."
        )
        rows.append([listing(results, f"Largest savings over {results.saving_window}", savings, empty="")])
    no_spread = results.why(
        "supplier consolidation", otherwise="No company uses more than one named supplier in a category."
    )
    no_excess = results.why("price variance", otherwise="No price was above its reference.")
    rows += [
        [
            listing(
                results,
                f"Most suppliers in one category over {results.saving_window}",
                scattered,
                empty=no_spread,
                most=5,
            )
        ],
        [
            listing(
                results,
                "Prices above their reference this month",
                prices,
                empty=no_excess,
                formats=dict.fromkeys(("Price", "Reference"), _price),
                most=5,
            )
        ],
    ]
    question = "Could a buyer use fewer suppliers and pay less?"
    return Section("Savings", question, answer, rows, steps=("supplier_consolidation", "price_variance"))


def _price(price: dict[str, Any]) -> str:
    """In the order's own currency, and exact enough to tell small prices apart."""
    return f"{price['currency']} {price['amount']:,.{2 if price['amount'] >= 1 else 4}f}"


def recommendations(results: Results) -> Section:
    leading = results.sql("""
        SELECT any_value(item_name) "Item", any_value(supplier_name) "Supplier", count(*) "Lists it heads"
        FROM recommendations WHERE rank = 1 GROUP BY item_id ORDER BY 3 DESC, item_id
    """)
    answer = results.why("recommendations", otherwise="There is no item to show a buyer who has not had it.")
    rows = _rules(results)
    if not leading.is_empty():
        answer = f"There is a list of items never bought before for {counted(sum(leading['Lists it heads']), 'buyer')}."
        rows.insert(0, [listing(results, "Items that head most lists", leading, empty="", most=5)])
    question = "What should each buyer be shown next?"
    return Section("Next purchases", question, answer, rows, steps=("recommendations", "association_rules"))


def _rules(results: Results) -> list[list[Block]]:
    title = "What is bought together"
    rules = results.sql(
        "SELECT level, rank, rule, confidence, lift FROM association_rules WHERE rank <= ? ORDER BY level, rank",
        RULES_DRAWN_PER_LEVEL,
    )
    if rules.is_empty():
        topics = (f"{level} rules" for level in _LEVELS)
        return [[Absent(title, results.why(*topics, otherwise="Nothing goes together more than by chance."))]]
    chart = charts.rule_strengths(rules.select(pl.col("level").replace(_LEVELS), "confidence", "lift"))
    caption = (
        f"A mark is a rule, up to {RULES_DRAWN_PER_LEVEL} of each kind. The strongest lie at the top right."
    )
    surest = rules.filter(pl.col("rank") <= RULES_PER_LEVEL).select(Rule="rule", **{"Times chance": "lift"})
    formats = {"Times chance": "{:,.1f}×".format}
    best = listing(
        results, "The surest rules of each kind", surest, empty="", formats=formats, most=surest.height
    )
    return [[Figure(title, chart, caption), best]]
