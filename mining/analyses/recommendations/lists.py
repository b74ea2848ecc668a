"""From purchases to each buyer's list, with its reasons."""

import numpy as np
import polars as pl

from ....schemas.settings.recommendations import RecommendationSettings
from ....schemas.tables.items import RECENT_DAYS
from ...algorithms.imports import sparse
from ...algorithms.recommending import recommend


def ranked_lists(
    shown_to: pl.Series, purchases: pl.DataFrame, goods: pl.DataFrame, settings: RecommendationSettings
) -> pl.DataFrame:
    """Buyers and items are numbered in the order of their ids, which is what settles ties."""
    goods = goods.sort("item_id")
    buyers = pl.concat([shown_to, purchases["buyer_id"].unique().cast(pl.String)]).unique().sort()
    pairs = purchases.lazy()
    for name, ids in (("buyer", buyers), ("item", goods["item_id"])):
        pairs = pairs.join(ids.cast(pl.Categorical).to_frame().lazy().with_row_index(name), f"{name}_id")
    buyer, item = pairs.select("buyer", "item").collect().to_numpy().astype(np.int32).T
    held = sparse.csr_array((np.ones(len(buyer)), (buyer, item)), shape=(len(buyers), len(goods)))
    found = recommend(
        held,
        buyers.is_in(shown_to.implode()).arg_true().to_numpy(),
        goods["recent_buyers"].to_numpy(),
        goods["is_on_sale"].to_numpy(),
        length=settings.list_length,
        min_users=settings.min_buyers,
        exact_items=settings.exact_items,
        ridge=settings.ridge,
    )
    because = pl.Series(found.because).replace(-1, None)
    return (
        goods.with_columns(buyers=pl.Series(held.sum(axis=0)).cast(pl.Int64))[found.item]
        .with_columns(
            buyer_id=buyers.gather(found.user),
            score=pl.Series(found.score),
            because_item_id=goods["item_id"].gather(because),
            because_name=goods["name"].gather(because),
            shared_buyers=pl.Series(found.shared).replace(0, None),
            rank=1 + np.arange(len(found.user)) - found.user.searchsorted(found.user),
        )
        .with_columns(reason=_reason(settings.min_buyers))
    )


def _reason(min_buyers: int) -> pl.Expr:
    return (
        pl.when(pl.col("because_item_id").is_not_null())
        .then(pl.format("bought by {} buyers of “{}”", "shared_buyers", "because_name"))
        .when(pl.col("recent_buyers") >= min_buyers)
        .then(pl.format(f"bought by {{}} buyers in the last {RECENT_DAYS} days", "recent_buyers"))
        .otherwise(pl.format("bought by {} buyers", "buyers"))
    )
