"""Which order the lines of a file belong to, where headers come in files of their own."""

from collections.abc import Iterator

import numpy as np
import polars as pl

_TAKEN_OVER = (
    "order_date",
    "supplier",
    "company",
    "buyer",
    "currency",
    "status",
    "total",
    "has_amended_header",
)
# Each is joined to its id's header in every file.
_RANKED_AT_ONCE = 500


def with_headers(baskets: pl.DataFrame, headers: pl.DataFrame) -> pl.DataFrame:
    """`baskets`, each under its order's id and with its traits. `headers` has every version, with `order_id`."""
    orders = (
        headers.lazy()
        .with_columns(has_amended_header=pl.col("fingerprint").n_unique().over("order") > 1)
        .sort("stands", "version")
        .unique("order", keep="last")
        .select(*_TAKEN_OVER, header="order", header_id="order_id", is_orphan=~pl.col("stands"))
        .collect()
    )
    links = baskets.select("version").join(
        _links(baskets, headers), on="version", how="left", maintain_order="left"
    )
    taken = links.join(orders, on="header", how="left", maintain_order="left")
    own = pl.col("header").is_null()
    return (
        baskets.with_columns(taken.get_columns())
        .with_columns(
            key=pl.coalesce("header_id", "key"),
            number=pl.when(own).then("number").otherwise(pl.col("header").cast(pl.UInt64)),
            # One file may spell an order's id in several ways.
            order=pl.when(own).then("order").otherwise(pl.col("order").min().over("load_id", "header")),
            value="amount",
            is_credit=(pl.col("amount") < 0).fill_null(False) & own,
            # Under a header that states its total, lines move no money.
            spend=pl.when(pl.col("total").is_null(), ~own).then("amount").fill_null(0),
            is_orphan=pl.col("is_orphan").fill_null(False),
            has_amended_header=pl.col("has_amended_header").fill_null(False),
        )
        .drop("header", "header_id")
    )


def _links(baskets: pl.DataFrame, headers: pl.DataFrame) -> pl.DataFrame:
    """The `header` of each basket. Nearly every id has had one order, however many files repeat it."""
    orders = headers.select("number", header="order").unique()
    sole = orders.filter(pl.col("number").is_unique())
    links = baskets.select("version", "number").join(sole, on="number").drop("number")
    if sole.height == orders.height:
        return links
    return pl.concat([links, *_best_links(baskets, headers, sole)])


def _best_links(baskets: pl.DataFrame, headers: pl.DataFrame, sole: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """An id that several orders have had goes to the one whose total, and then whose file, matches best."""

    def described(versions: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return (
            versions.select("number", "key", "load_id", "is_credit", *columns, size=pl.len().over("load_id"))
            .join(sole, on="number", how="anti")
            .with_columns(turn=pl.col("load_id").rank("dense").over("number").cast(pl.Int64))
        )

    rivals, shared = described(headers, "order", "total", "stands"), _shared_ids(baskets, headers)

    def best(some: pl.DataFrame) -> pl.DataFrame:
        links = some.join(rivals, on="number", suffix="_header").join(
            shared, on=["load_id", "load_id_header"]
        )
        best_first = links.sort(
            pl.col("is_credit") != pl.col("is_credit_header"),
            pl.col("amount").ne_missing(pl.col("total")),
            -(pl.col("shared") / (pl.col("size") + pl.col("size_header"))),
            pl.col("key") != pl.col("key_header"),
            ~pl.col("stands"),
            (pl.col("turn") - pl.col("turn_header")).abs(),
            "order",
        )
        return best_first.unique("version", keep="first").select("version", header="order")

    return map(best, described(baskets, "version", "amount").iter_slices(_RANKED_AT_ONCE))


def _shared_ids(baskets: pl.DataFrame, headers: pl.DataFrame) -> pl.DataFrame:
    """How many ids each file of lines has `shared` with each of headers: as a product, since a join is huge."""
    from scipy import sparse  # Slow to import, and seldom needed.

    both = pl.concat(side.select("load_id", "number") for side in (baskets, headers))
    places = (both["load_id"].to_numpy(), both["number"].rank("dense").to_numpy())
    ids = sparse.csr_array((np.ones(both.height), places))
    shared = (ids @ ids.T).tocoo()
    pairs = pl.DataFrame({"load_id": shared.row, "load_id_header": shared.col, "shared": shared.data})
    return pairs.cast({pl.Int32: pl.Int64})
