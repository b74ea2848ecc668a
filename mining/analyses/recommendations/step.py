"""The monthly step: who gets a list, what may be on it, and why an answer is missing."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.project import Settings
from ....schemas.settings.recommendations import RecommendationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import ALL_SOURCES, UNKNOWN
from ....schemas.tables.core import COVERAGE, ITEMS
from ....schemas.tables.features import BUYER_MONTHLY
from ....schemas.tables.items import FIRST_PURCHASES, ITEM_MONTHLY
from ....schemas.tables.shared import MODEL_SCORES
from ...features.charges import is_charge
from ..supplier_loss.gone import gone_suppliers
from ..supplier_loss.tables import SUPPLIER_STATUS
from .grading import graded
from .lists import ranked_lists
from .tables import LISTS, RECOMMENDATIONS, SCORES

_NO_THING = r"(?i)^(?:misc\.?|miscellaneous|sundry|sundries|various|other)(?: (?:items?|goods))?$"


def _on_sale_window(settings: Settings) -> int:
    return settings.recommendations.on_sale_months


@step(
    reads={
        "purchases": Read(FIRST_PURCHASES, months=None, coded=True),
        "sales": Read(ITEM_MONTHLY, months=_on_sale_window, coded=True),
        "items": Read(ITEMS, ("item_id", "supplier_id", "name", "item_number"), months=None),
        "buyers": Read(BUYER_MONTHLY, ("source", "buyer_id", "orders_12m")),
        "suppliers": Read(SUPPLIER_STATUS, ("month", "supplier_id", "status"), months=_on_sale_window),
        "coverage": Read(COVERAGE, ("channel",), months=None),
        "last_lists": Read(RECOMMENDATIONS, ("buyer_id", "item_id", "rank"), before=True, coded=True),
        "last_sales": Read(ITEM_MONTHLY, ("item_id", "recent_buyers"), before=True, coded=True),
    },
    writes=[RECOMMENDATIONS, MODEL_SCORES],
    settings=["recommendations"],
)
def recommendations(
    month: Month,
    recommendations: RecommendationSettings,
    purchases: pl.DataFrame,
    sales: pl.DataFrame,
    items: pl.DataFrame,
    buyers: pl.DataFrame,
    suppliers: pl.DataFrame,
    coverage: pl.DataFrame,
    last_lists: pl.DataFrame,
    last_sales: pl.DataFrame,
) -> Outputs:
    if purchases.is_empty():
        return notes(
            {LISTS: f"No purchase up to {month} names both a buyer and an item. It takes a column for each."}
        )
    length = recommendations.list_length
    active = buyers.filter(pl.col("orders_12m") > 0, pl.col("buyer_id") != UNKNOWN, source=ALL_SOURCES)
    goods = _goods(month, items, sales, suppliers, has_marketplace="marketplace" in coverage["channel"])
    lists = ranked_lists(active["buyer_id"], *_without_twins(purchases, goods), recommendations)
    scores = graded(month, last_lists, purchases, last_sales, length)

    reasons, limits = {}, {}
    if short := len(active) - len(lists.filter(rank=length)):
        limits[LISTS] = (
            f"{short:,} of {len(active):,} active buyers have fewer than {length} recommendations: too few "
            f"items that are new to them are on sale and bought by {recommendations.min_buyers} buyers or more."
        )
    if scores.is_empty():
        reasons[SCORES] = f"No buyer had a list for {month - 1} and then bought a new item."
    return {RECOMMENDATIONS: lists, MODEL_SCORES: scores, **notes(reasons, limits)}


def _without_twins(purchases: pl.DataFrame, goods: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Ids that differ only in case or commas are one item. So are a numbered one and its one description alone.

    So is one that is only invoiced outside with the one of its description on sale: a ledger has its own numbers.
    """
    number, item = pl.col("item_number"), pl.col("item_id")
    name = pl.col("name").str.to_lowercase().str.replace_all(r"[,;]?\s+", " ")
    named = goods.select(item, "supplier_id", "is_on_sale", "is_outside", number.str.to_lowercase(), name)
    on_sale, sole = (
        pl.when(numbers.drop_nulls().n_unique() == 1).then(numbers.max()).over("supplier_id", "name")
        for numbers in (pl.when("is_on_sale").then(number), number)
    )
    key = pl.coalesce(pl.when("is_outside").then(on_sale), number, sole, "name")
    first = item.sort_by(~pl.col("is_on_sale"), number.is_null(), item).first().over("supplier_id", "key")
    twins = named.with_columns(key=key).select(item, twin=first).filter(item != pl.col("twin"))
    if twins.is_empty():
        return purchases, goods
    ids = pl.col("item_id").cast(pl.String).replace(twins["item_id"], twins["twin"])
    bought = purchases.select("buyer_id", ids.cast(pl.Categorical)).unique()
    return bought, goods.join(twins, on="item_id", how="anti")


def _goods(
    month: Month, items: pl.DataFrame, sales: pl.DataFrame, suppliers: pl.DataFrame, has_marketplace: bool
) -> pl.DataFrame:
    """Every item that is not a charge. One that is no longer on sale still tells of its buyers' needs."""
    lately = (
        sales.with_columns(
            is_sold=pl.col("on_marketplace") if has_marketplace else pl.col("lines") > 0,
            recent_buyers=pl.when(month=month.first_day).then("recent_buyers"),
        )
        .group_by("item_id")
        .agg(pl.sum("lines", "buyers", "buyers_spend", "recent_buyers"), pl.any("is_sold"))
    )
    gone = gone_suppliers(suppliers)
    charges = (
        items.select("name")
        .unique()
        .filter(is_charge(pl.col("name")) | pl.col("name").str.contains(_NO_THING))
    )
    return (
        items.join(charges, "name", "anti")
        .join(lately.cast({"item_id": pl.String}), "item_id", "left")
        .select(
            *items.columns,
            pl.col("recent_buyers").fill_null(0),
            is_on_sale=pl.col("is_sold").fill_null(False) & ~pl.col("supplier_id").is_in(gone.implode()),
            is_outside=(pl.col("lines") > 0) & ~pl.col("is_sold"),
            monthly_spend=pl.col("buyers_spend") / pl.col("buyers").replace(0, None),
        )
    )
