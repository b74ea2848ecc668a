"""Writes the user's contracts file to `core`, with its names turned into the values that order lines have."""

from itertools import combinations

import polars as pl

from ...schemas.spelling import spelling
from ...schemas.tables.core import CONTRACT_TERMS, CONTRACTS
from ..store import Store
from .categories import with_supplier_ids

_CONDITIONS = ("supplier", "category", "item", "description")
_IS_ITEM = pl.coalesce("item", "description").is_not_null()
# A successor may start this long after a contract's end.
_RENEWAL_GAP = pl.duration(days=31)
# One with another supplier, or for only part of it, must also start no sooner than this before its end.
_IS_TIMELY = pl.col("start_next") >= pl.col("end") - pl.duration(days=92)

# For a column of the file: each `name` that it may hold, the value that this stands for, and since when.
_KNOWN = {
    "category": "SELECT unnest(path) AS name, category AS value, NULL::DATE AS since FROM core.categories",
    "item": """
        SELECT coalesce(item_number, description) AS name, item_id AS value, first_month AS since, supplier_id AS seller
        FROM core.items""",
    "description": """
        SELECT description AS name, description AS value, min(month) AS since FROM core.order_lines GROUP BY ALL""",
}


def write_contracts(store: Store, rows: pl.DataFrame, supplier_names: pl.DataFrame) -> list[str]:
    """Returns what the file names and no order has."""
    rows = rows.with_columns(first_month=pl.col("start").dt.month_start())
    # A row without any condition only states its contract's dates and ceiling.
    covering = rows.filter(pl.any_horizontal(pl.col(_CONDITIONS).is_not_null()))
    terms, unknown, renewed = covering, [], pl.Series(dtype=pl.String)
    if covering.height:
        terms, unknown = _terms(store, covering, supplier_names)
        # A successor may name the same suppliers by their group, and the same categories by their parent.
        resolved = terms.filter(~pl.col("is_reserved")).with_columns(supplier="supplier_id")
        renewed = pl.concat([_renewed(covering), _renewed(resolved)])
        terms = terms.rename(
            {"item": "item_id"} | {name: f"agreed_{name}" for name in ("price", "currency", "unit")}
        )
    contracts = rows.unique("contract").with_columns(
        start_date="start", end_date="end", is_renewed=pl.col("contract").is_in(renewed.implode())
    )
    store.replace(CONTRACTS, contracts.sort("contract"))
    store.replace(CONTRACT_TERMS, CONTRACT_TERMS.conform(terms).unique().sort(pl.all()))
    return unknown


def _renewed(rows: pl.DataFrame) -> pl.Series:
    """The contracts that later ones take over: each of their suppliers and categories, and most of their items."""
    rows = rows.select("contract", "start", "end", *_CONDITIONS).with_row_index("row")
    # A row is covered by one that has fewer conditions, and by one for its goods from another supplier.
    widened = pl.concat(
        _blanked(rows, dropped)
        for count in range(len(_CONDITIONS))
        for dropped in combinations(_CONDITIONS, count)
    )
    covered = _taken_over(widened, rows, _CONDITIONS)["row"]
    moved = _taken_over(widened, _for_any_supplier(rows), _CONDITIONS).filter(_IS_TIMELY)["row"]
    is_taken = pl.col("row").is_in(
        pl.concat([covered, moved, _taken_by_price_lists(rows, widened)]).implode()
    )
    is_renewed = is_taken.filter(~_IS_ITEM).all() & (2 * (is_taken & _IS_ITEM).sum() >= _IS_ITEM.sum())
    return rows.group_by("contract").agg(is_renewed=is_renewed).filter("is_renewed")["contract"]


def _taken_by_price_lists(rows: pl.DataFrame, widened: pl.DataFrame) -> pl.Series:
    """A price list takes over a whole supplier or category, and another supplier's items in its category."""
    lists = _blanked(
        rows.filter(_IS_ITEM, pl.coalesce("supplier", "category").is_not_null()), ("item", "description")
    )
    whole = widened.join(rows.filter(~_IS_ITEM), on="row", how="semi")
    whole = _taken_over(whole, pl.concat([lists, _for_any_supplier(lists)]), _CONDITIONS).filter(_IS_TIMELY)
    scope = ("contract", "supplier", "category")
    moved = _taken_over(lists.drop_nulls("category").unique(scope), lists, ("category",))
    moved = moved.filter(_IS_TIMELY, pl.col("supplier") != pl.col("supplier_next"))
    return pl.concat([whole["row"], lists.join(moved, on=scope, how="semi")["row"]])


def _blanked(rows: pl.DataFrame, conditions: tuple[str, ...]) -> pl.DataFrame:
    return rows.with_columns(pl.lit(None, pl.String).alias(name) for name in conditions)


def _taken_over(rows: pl.DataFrame, successors: pl.DataFrame, on: tuple[str, ...]) -> pl.DataFrame:
    successors = successors.select("start", "end", *_CONDITIONS).unique()
    return rows.join(successors, on=on, nulls_equal=True, suffix="_next").filter(
        pl.col("start_next") > pl.col("start"),
        pl.col("start_next") <= pl.col("end") + _RENEWAL_GAP,
        (pl.col("end_next") > pl.col("end")).fill_null(True),
    )


def _for_any_supplier(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that name goods, without their supplier. An item's number means nothing at another."""
    goods = rows.filter(pl.col("item").is_null(), pl.coalesce("category", "description").is_not_null())
    return _blanked(goods, ("supplier",))


def _terms(store: Store, rows: pl.DataFrame, supplier_names: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """A term counts only from the first order with what it names, so that later orders change no earlier month."""
    reserved = _for_any_supplier(rows).with_columns(is_reserved=True)
    rows, suppliers = with_supplier_ids(
        pl.concat([rows.with_columns(is_reserved=False), reserved]), supplier_names
    )
    unknown = [f"supplier {name!r}" for name in suppliers]
    firsts = store.sql("SELECT supplier_id, first_month AS since FROM core.suppliers")
    rows = _no_earlier(rows.join(firsts, on="supplier_id", how="left"))
    for column, query in _KNOWN.items():
        if not rows[column].count():
            continue
        known = store.sql(query).with_columns(spelling(pl.col("name")))
        named = rows.drop_nulls(column)
        found = named.join(known, left_on=column, right_on="name")
        if column == "item":
            found = found.filter((pl.col("seller") == pl.col("supplier_id")).fill_null(True))
        missing = named.join(found, on=(column, "supplier_id"), how="anti", nulls_equal=True)
        unknown += [f"{column} {name!r}" for name in missing[column].unique().sort()]
        found = _no_earlier(found).with_columns(pl.col("value").alias(column)).select(rows.columns)
        rows = pl.concat([rows.filter(pl.col(column).is_null()), found])
    return rows, unknown


def _no_earlier(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.max_horizontal("first_month", "since")).drop("since")
