"""What is bought together: the best rules between items, between categories and between suppliers."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.project import Settings
from ....schemas.settings.rules import RuleSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ITEMS, SUPPLIERS
from ....schemas.tables.features import TRADE
from ....schemas.tables.items import LINES
from ....schemas.tables.shared import MODEL_SCORES
from ...algorithms.rules import rules_from_itemsets
from .baskets import Baskets, buyer_month_baskets, order_baskets
from .evidence import RECENT_MONTHS, well_founded
from .grading import HORIZON, MEMBERS, graded
from .search import bounded_itemsets
from .tables import ASSOCIATION_RULES, TOPICS

SENTENCES = {
    "item": "{}% of orders{} with {} also have {}.",
    "category": "In {}% of the months in which a buyer{} buys {}, it also buys {}.",
    "supplier": "In {}% of the months in which a buyer{} uses {}, it also uses {}.",
}
NEEDS = {
    "item": "an item or description column",
    "category": "a buyer column and a category column",
    "supplier": "a buyer column and a supplier column",
}


def _window(settings: Settings) -> int:
    return max(settings.rules.window_months, HORIZON)


@step(
    reads={
        "lines": Read(
            LINES,
            ("month", "order_place", "buyer_id", "supplier_id", "item_id"),
            months=_window,
            where="is_activity",
            coded=True,
        ),
        "trade": Read(
            TRADE,
            ("month", "source", "buyer_id", "supplier_id", "category", "lines"),
            months=_window,
            coded=True,
        ),
        "items": Read(ITEMS, ("item_id", "supplier_id", "item_number", "name"), months=None),
        "suppliers": Read(SUPPLIERS, ("supplier_id", "name"), months=None),
        "earlier": Read(
            ASSOCIATION_RULES,
            ("month", "level", "rank", "antecedent", "consequent", "confidence"),
            months=HORIZON,
            before=True,
        ),
    },
    writes=[ASSOCIATION_RULES, MODEL_SCORES],
    settings=["rules"],
)
def association_rules(
    month: Month,
    rules: RuleSettings,
    lines: pl.DataFrame,
    trade: pl.DataFrame,
    items: pl.DataFrame,
    suppliers: pl.DataFrame,
    earlier: pl.DataFrame,
) -> Outputs:
    levels = {
        "item": (order_baskets(lines), _item_names(items, suppliers)),
        "category": (buyer_month_baskets(trade, "category"), _names(trade, "category", "category")),
        "supplier": (buyer_month_baskets(trade, "supplier_id"), _names(suppliers, "supplier_id", "name")),
    }
    found, scores, unanswered, reasons = [], [], {}, {}
    stated_in = month - HORIZON
    for level, (baskets, names) in levels.items():
        topic = TOPICS[level]
        if baskets:
            due = earlier.filter(month=stated_in.first_day, level=level)
            scores += graded(stated_in, level, due, baskets.since(stated_in + 1))
            baskets = baskets.since(month - (rules.window_months - 1))
        if not baskets or not baskets.are_since(month - (RECENT_MONTHS - 1)).any():
            unanswered[topic] = f"It takes recent purchases with {NEEDS[level]}."
            continue
        itemsets, remarks = bounded_itemsets(baskets, rules)
        if (best := _best_rules(itemsets, baskets, rules)).is_empty():
            remarks.append("The rest gave no rule." if remarks else _why_none(baskets, rules))
            if level == "item" and baskets.buyers is not None and (lines["buyer_id"] == UNKNOWN).any():
                remarks.append("Orders without a buyer are left out.")
        else:
            found.append(_described(best, level, baskets, names))
            if baskets.buyers is None:
                remarks.append("No order names a buyer, so a rule may rest on one buyer's standing order.")
        if remarks:
            reasons[topic] = " ".join(remarks)
    return {
        ASSOCIATION_RULES: pl.concat(found) if found else ASSOCIATION_RULES.empty(),
        MODEL_SCORES: pl.DataFrame(scores),
        **notes(unanswered, reasons),
    }


def _best_rules(itemsets: pl.DataFrame, baskets: Baskets, settings: RuleSettings) -> pl.DataFrame:
    rules = rules_from_itemsets(itemsets, len(baskets), settings.min_confidence, min_lift=settings.min_lift)
    if (rules := well_founded(rules, baskets, settings)).is_empty():
        return rules

    gain = pl.col("least_confidence") - pl.max_horizontal("shorter_confidence", "usual")
    once = rules.sort(-gain.round(9), "part", "consequent").filter(pl.col("whole").is_first_distinct())
    varied = once.filter(pl.int_range(pl.len()).over("consequent") < settings.max_per_consequent)
    return varied.head(settings.max_rules).with_row_index("rank", offset=1)


def _why_none(baskets: Baskets, settings: RuleSettings) -> str:
    if baskets.matrix.nnz == len(baskets):
        return f"None of the {len(baskets):,} baskets holds two different things."
    return (
        f"In {len(baskets):,} baskets, nothing goes together clearly more often than by chance, "
        f"at least {settings.min_baskets} times, for at least {settings.min_buyers} independent buyers "
        f"and in at least {settings.min_month_share:.0%} of the months."
    )


def _names(frame: pl.DataFrame, id_column: str, name: str) -> pl.DataFrame:
    return (
        frame.select(id=id_column, name=name)
        .unique()
        .cast(pl.String)
        .with_columns(seller=pl.lit(None, pl.String))
    )


def _item_names(items: pl.DataFrame, suppliers: pl.DataFrame) -> pl.DataFrame:
    """Items that one supplier describes alike are told apart by their numbers."""
    sellers = suppliers.filter(pl.col("supplier_id") != UNKNOWN).select("supplier_id", seller="name")
    is_ambiguous = (pl.len().over("supplier_id", "name") > 1) & pl.col("item_number").is_not_null()
    return items.join(sellers, on="supplier_id", how="left").select(
        id="item_id",
        name=pl.when(is_ambiguous).then(pl.format("{} [{}]", "name", "item_number")).otherwise("name"),
        seller="seller",
    )


def _described(rules: pl.DataFrame, level: str, baskets: Baskets, names: pl.DataFrame) -> pl.DataFrame:
    """Column numbers become ids, and each rule gets its sentence."""
    used = rules.select(MEMBERS.explode().unique().sort()).to_series()
    named = baskets.ids.gather(used).to_frame("id").join(names, on="id", how="left", maintain_order="left")
    consequent = used.search_sorted(rules["consequent"])
    quoted = named.select(pl.format("“{}”", pl.coalesce("name", "id"))).to_series()

    def antecedent_as(labels: pl.Series) -> pl.Expr:
        return pl.col("antecedent").list.eval(pl.element().replace_strict(used, labels))

    return rules.with_columns(
        level=pl.lit(level),
        rule=pl.format(
            SENTENCES[level],
            pl.col("count") * 100 // pl.col("antecedent_count"),
            (" to " + named["seller"].gather(consequent)).fill_null(""),
            antecedent_as(quoted).list.join(" and "),
            quoted.gather(consequent),
        ),
        antecedent=antecedent_as(named["id"]),
        consequent=named["id"].gather(consequent),
        baskets="count",
        all_baskets=len(baskets),
    )
