"""What is bought together: the best rules between items, between categories and between suppliers."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import betaincinv

from ....schemas.month import Month
from ....schemas.settings.project import Settings
from ....schemas.settings.rules import RuleSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ITEMS, SUPPLIERS
from ....schemas.tables.features import TRADE
from ....schemas.tables.items import LINES
from ....schemas.wording import counted
from ...algorithms.itemsets import frequent_itemsets, pair_counts
from ...algorithms.rules import rules_from_itemsets
from .baskets import Baskets, buyer_month_baskets, order_baskets
from .tables import ASSOCIATION_RULES, TOPICS

MOST_PAIRS = 2_000
"""The minimum count rises until about this many pairs are frequent, which bounds the search."""
MOST_TIED_PAIRS = 100_000
"""When ties at that count leave more pairs than this, the count rises past them."""
LONG_BASKET = 1_000
"""A basket with more things is a stock list. Its pairs alone run to half a million."""
DOUBT = 0.01
"""The chance that a rule's true confidence is below the bound by which it is judged."""

SENTENCES = {
    "item": "{}% of orders{} with {} also have {}.",
    "category": "In {}% of the months in which a buyer{} buys {}, it also buys {}.",
    "supplier": "In {}% of the months in which a buyer{} uses {}, it also uses {}.",
}
NEEDS = {
    "item": "an item",
    "category": "both a buyer and a category",
    "supplier": "both a buyer and a supplier",
}


def _window(settings: Settings) -> int:
    return settings.rules.window_months


@step(
    reads={
        "lines": Read(
            LINES,
            ("source", "order_id", "buyer_id", "supplier_id", "item_id"),
            months=_window,
            where="is_activity",
            coded=True,
        ),
        "trade": Read(
            TRADE, ("month", "buyer_id", "supplier_id", "category", "lines"), months=_window, coded=True
        ),
        "items": Read(ITEMS, ("item_id", "supplier_id", "item_number", "name"), months=None),
        "suppliers": Read(SUPPLIERS, ("supplier_id", "name"), months=None),
    },
    writes=[ASSOCIATION_RULES],
    settings=["rules"],
)
def association_rules(
    month: Month,
    rules: RuleSettings,
    lines: pl.DataFrame,
    trade: pl.DataFrame,
    items: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    levels = {
        "item": (order_baskets(lines), _item_names(items, suppliers)),
        "category": (buyer_month_baskets(trade, "category"), _names(trade, "category", "category")),
        "supplier": (buyer_month_baskets(trade, "supplier_id"), _names(suppliers, "supplier_id", "name")),
    }
    found, unanswered, reasons = [], {}, {}
    for level, (baskets, names) in levels.items():
        topic = TOPICS[level]
        if baskets is None:
            unanswered[topic] = f"No purchase in the window up to {month} names {NEEDS[level]}."
            continue
        itemsets, remarks = _itemsets(baskets, rules)
        if (best := _best_rules(itemsets, baskets, rules)).is_empty():
            remarks.append("The rest gave no rule." if remarks else _why_none(baskets, rules))
        else:
            found.append(_described(best, level, baskets, names))
            if baskets.buyers is None:
                remarks.append("No order names a buyer, so a rule may rest on one buyer's standing order.")
        if remarks:
            reasons[topic] = " ".join(remarks)
    return {
        ASSOCIATION_RULES: pl.concat(found) if found else ASSOCIATION_RULES.empty(),
        **notes(unanswered, reasons),
    }


def _best_rules(itemsets: pl.DataFrame, baskets: Baskets, settings: RuleSettings) -> pl.DataFrame:
    rules = rules_from_itemsets(itemsets, len(baskets), settings.min_confidence)
    # No rule has more witnesses than baskets, so this spares counting the buyers of hopeless ones.
    rules = _convincing(rules.filter(pl.col("lift") >= settings.min_lift), witnesses=pl.col("count"))
    rules = rules.hstack(
        baskets.backers(rules.select(pl.concat_list("antecedent", "consequent")).to_series())
    )
    if baskets.buyers is not None:
        rules = rules.filter(
            pl.col("buyers") >= settings.min_buyers, pl.col("top_buyer_share") <= settings.max_buyer_share
        )
        rules = _convincing(rules, witnesses=pl.col("buyers"))

    # Any two items of one supplier have a high lift, merely by sharing its orders. That earns no rank.
    usual = pl.col("consequent_count") / pl.Series(baskets.reach).gather(rules["consequent"])
    gain = pl.col("least_confidence") - pl.max_horizontal("shorter_confidence", usual)
    ranked = rules.sort(-gain.round(9), "antecedent", "consequent")
    varied = ranked.filter(pl.int_range(pl.len()).over("consequent") < settings.max_per_consequent)
    return varied.head(settings.max_rules).with_row_index("rank", offset=1)


def _itemsets(baskets: Baskets, settings: RuleSettings) -> tuple[pl.DataFrame, list[str]]:
    """The frequent sets, and a sentence for each part of the search that was left out."""
    matrix, remarks = baskets.widely_bought(settings.min_buyers), []
    if listed := _drop_listed_only(matrix, settings.min_baskets):
        remarks.append(
            f"Not searched: {counted(listed, 'thing')} seldom bought outside baskets of over {LONG_BASKET:,}."
        )
    counts = np.sort(pair_counts(matrix, settings.min_baskets).data)
    min_count = int(counts[-MOST_PAIRS]) if len(counts) > MOST_PAIRS else settings.min_baskets
    if np.count_nonzero(counts >= min_count) > MOST_TIED_PAIRS:
        remarks.append(
            f"Not searched: pairs in {min_count:,} baskets or fewer, since too many tie at that count."
        )
        min_count += 1
    # Other ties stay in. A long list ordered again and again ties so many that triples would explode.
    is_crowded = np.count_nonzero(counts >= min_count) > 2 * MOST_PAIRS
    return frequent_itemsets(matrix, min_count, 2 if is_crowded else settings.max_length), remarks


def _drop_listed_only(matrix: sparse.csr_array, min_baskets: int) -> int:
    """Empty the columns that only long baskets make frequent, and count them. Other columns keep every basket."""
    is_long = np.diff(matrix.indptr) > LONG_BASKET
    if not is_long.any():
        return 0
    is_rare = matrix[~is_long].sum(axis=0) < min_baskets
    dropped = np.count_nonzero(is_rare & (matrix.sum(axis=0) >= min_baskets))
    matrix.data *= ~is_rare[matrix.indices]
    matrix.eliminate_zeros()
    return int(dropped)


def _convincing(rules: pl.DataFrame, witnesses: pl.Expr) -> pl.DataFrame:
    """The rules that beat every shorter one even at the Clopper-Pearson lower bound of their confidence.

    A buyer repeats itself from basket to basket, so the bound takes each witness as one success.
    """
    successes = rules.select(witnesses).to_series().to_numpy()
    failures = successes / rules["confidence"].to_numpy() - successes
    bounded = rules.with_columns(least_confidence=pl.Series(betaincinv(successes, failures + 1, DOUBT)))
    return bounded.filter(pl.col("least_confidence") > pl.col("shorter_confidence"))


def _why_none(baskets: Baskets, settings: RuleSettings) -> str:
    if baskets.matrix.nnz == len(baskets):
        return f"None of the {len(baskets):,} baskets holds two different things."
    return (
        f"In {len(baskets):,} baskets, nothing goes together clearly more often than by chance, "
        f"at least {settings.min_baskets} times and for at least {settings.min_buyers} independent buyers."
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
    named = baskets.ids.to_frame("id").join(names, on="id", how="left", maintain_order="left")
    quoted = named.select(pl.format("“{}”", pl.coalesce("name", "id"))).to_series()

    def antecedent_as(labels: pl.Series) -> pl.Expr:
        return pl.col("antecedent").list.eval(pl.element().replace_strict(np.arange(len(labels)), labels))

    return rules.with_columns(
        level=pl.lit(level),
        rule=pl.format(
            SENTENCES[level],
            pl.col("count") * 100 // pl.col("antecedent_count"),
            (" to " + named["seller"].gather(rules["consequent"])).fill_null(""),
            antecedent_as(quoted).list.join(" and "),
            quoted.gather(rules["consequent"]),
        ),
        antecedent=antecedent_as(baskets.ids),
        consequent=baskets.ids.gather(rules["consequent"]),
        baskets="count",
        all_baskets=len(baskets),
    )
