"""An id for each order that is unique in its source: `17`, then `17#2` for another under the same number."""

import polars as pl

from ..shapes import occurrence


def with_order_ids(versions: pl.DataFrame) -> pl.DataFrame:
    """An id as exported is never given away, and otherwise the oldest order keeps its own."""
    own = pl.when(pl.col("part") == 1).then("key").otherwise(pl.format("{}#{}", "key", "part"))
    orders = versions.filter("stands").unique("order", keep="first", maintain_order=True)
    orders = orders.sort(pl.col("part") > 1, "order").select("order", "key", order_id=own)
    is_first = orders["order_id"].is_first_distinct()
    named, unnamed = orders.filter(is_first), orders.filter(~is_first).sort("order").drop("order_id")
    if unnamed.height:
        # Enough numbers for every order under that id, and for every exported id that looks like one of them.
        stems = pl.concat([orders["key"], orders["key"].str.extract(r"^(.*)#\d+$")]).value_counts()
        numbers = stems.join(unnamed, on="key", how="semi").select(
            "key", n=pl.int_ranges(2, pl.col("count") + 2)
        )
        free = numbers.explode("n").select("key", order_id=pl.format("{}#{}", "key", "n"))
        free = free.join(named, on="order_id", how="anti", maintain_order="left")
        turn = occurrence(pl.col("key"))
        given = unnamed.with_columns(turn=turn).join(free.with_columns(turn=turn), on=["key", "turn"])
        named = pl.concat([named, given.select(named.columns)])
    ids = versions.select("order").join(named, on="order", how="left", maintain_order="left")["order_id"]
    return versions.with_columns(order_id=pl.coalesce(ids, "key"))
