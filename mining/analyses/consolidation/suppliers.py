"""A company's suppliers in a category: how spend spreads over them, and who could supply what."""

import polars as pl

from .cover import smallest_cover

GROUP = ("company_id", "category")


def article_sellers(bought: pl.DataFrame, shares: pl.DataFrame, on_sale: pl.DataFrame) -> pl.DataFrame:
    """For each article of each group, those of its suppliers who sell it, largest first."""
    wanted = bought.lazy().group_by(*GROUP, "article").agg(total=pl.col("spend").sum())
    return (
        shares.lazy()
        .select(*GROUP, "supplier_id", "place")
        .join(on_sale.lazy(), on="supplier_id", maintain_order="left")
        .join(wanted, on=(*GROUP, "article"), maintain_order="left")
        .collect(engine="streaming")
    )


def covers(bought: pl.DataFrame, sellers: pl.DataFrame, shares: pl.DataFrame) -> pl.DataFrame:
    """A supplier stays if it is paid for something unidentified, or that nobody is known to sell now."""
    choices = sellers.group_by(*GROUP, "article").agg("place")
    irreplaceable = bought.join(choices, on=(*GROUP, "article"), how="anti")
    staying = shares.join(irreplaceable, on=(*GROUP, "supplier_id"), how="semi")
    needs = pl.concat([choices.drop("article"), staying.select(*GROUP, pl.concat_list("place"))])
    needs = needs.unique().join(bought.drop_nulls("article").select(GROUP).unique(), on=GROUP)
    return (
        _smallest_covers(needs)
        .join(shares, on=(*GROUP, "place"))
        .sort("place")
        .group_by(*GROUP, "is_fewest")
        .agg(needed_supplier_ids=pl.col("supplier_id").cast(pl.String), suppliers_needed=pl.len())
    )


def _smallest_covers(needs: pl.DataFrame) -> pl.DataFrame:
    """The `place` of each supplier in its group's cover. A need lists the places of those who can meet it."""
    groups = needs.group_by(GROUP).agg("place")
    rows = []
    for group, lists in enumerate(groups["place"].to_list()):
        cover, is_fewest = smallest_cover([sum(1 << place for place in need) for need in lists])
        rows += [(group, place, is_fewest) for place in range(cover.bit_length()) if cover >> place & 1]
    chosen = pl.DataFrame(rows, {"group": pl.Int64, "place": pl.Int64, "is_fewest": pl.Boolean}, orient="row")
    return groups.select(GROUP)[chosen["group"]].hstack(chosen.drop("group"))
