"""Who could supply what a company buys in a category, and how few of its suppliers could supply it all."""

import polars as pl

from .cover import smallest_cover
from .prices import GROUP, among, numbered


def holdings(positions: pl.DataFrame, accounts: pl.DataFrame) -> pl.DataFrame:
    """The positions in goods on which an account has net spend. `need` numbers a group's articles."""
    held = (
        positions.lazy()
        .filter(~pl.col("is_charge"))
        .join(accounts.lazy().select(*GROUP, "supplier_id", "account"), on=(*GROUP, "supplier_id"))
        .select(*GROUP, "article", "account", "position", "spend")
        .filter(pl.sum("spend").over("account", "article") > 0)
    )
    return numbered(held.collect(), "need", (*GROUP, "article"))


def article_sellers(held: pl.DataFrame, accounts: pl.DataFrame, on_sale: pl.DataFrame) -> pl.DataFrame:
    """For each need, the accounts of its group that sell it, largest first, and the `spend` on it."""
    needs = held.lazy().group_by("need").agg(pl.first(*GROUP, "article"), pl.sum("spend")).collect()
    return (
        accounts.lazy()
        .select(*GROUP, "supplier_id", "account", "place")
        .join(on_sale.lazy(), on="supplier_id", maintain_order="left")
        .join(needs.lazy(), on=(*GROUP, "article"), maintain_order="left")
        .drop("supplier_id", "article")
        .collect(engine="streaming")
    )


def covers(held: pl.DataFrame, sellers: pl.DataFrame, accounts: pl.DataFrame) -> pl.DataFrame:
    """A supplier stays if it is paid for something unidentified, or that nobody is known to sell now."""
    choices = sellers.group_by("need").agg(pl.first(*GROUP), "place")
    staying = accounts.filter(among("account", held.filter(~among("need", choices))))
    needs = pl.concat([choices.drop("need"), staying.select(*GROUP, pl.concat_list("place"))])
    with_articles = accounts.filter(among("account", held.select("account", "article").drop_nulls()))
    return (
        _smallest_covers(needs.unique().join(with_articles, on=GROUP, how="semi"))
        .join(accounts, on=(*GROUP, "place"))
        .sort("place")
        .group_by(*GROUP, "is_fewest")
        .agg(needed_supplier_ids=pl.col("supplier_id").cast(pl.String), suppliers_needed=pl.len())
    )


def _smallest_covers(needs: pl.DataFrame) -> pl.DataFrame:
    """The `place` of each supplier in its group's cover. A need lists the places of those who can meet it."""
    # A need that only one can meet settles that supplier, and with it most other needs.
    needs = needs.with_row_index("need").with_columns(is_sole=pl.col("place").list.len() == 1)
    sellers = needs.explode("place")
    settled = sellers.filter("is_sole").select(*GROUP, "place")
    met = sellers.join(settled, on=settled.columns, how="semi")
    groups = needs.filter(~among("need", met)).group_by(GROUP).agg("place")
    rows = []
    for group, lists in enumerate(groups["place"].to_list()):
        cover, is_fewest = smallest_cover([sum(1 << place for place in need) for need in lists])
        rows += [(group, place, is_fewest) for place in range(cover.bit_length()) if cover >> place & 1]
    chosen = pl.DataFrame(rows, {"group": pl.Int64, "place": pl.Int64, "is_fewest": pl.Boolean}, orient="row")
    searched = groups.select(GROUP)[chosen["group"]].hstack(chosen.drop("group"))
    return pl.concat([settled, searched], how="diagonal_relaxed").with_columns(
        pl.col("is_fewest").all().over(GROUP)
    )
