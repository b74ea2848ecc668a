"""Turns the rows of any shape of export into the same three frames."""

from contextlib import closing
from dataclasses import dataclass

import polars as pl

from ...schemas.settings.sources import SourceSettings
from ...schemas.table import Type
from ...schemas.tables.inputs import FIELDS, INPUTS, LINE_FIELDS, ORDER_FIELDS
from ..database import connect

MENTIONS = {
    "buyer": ("buyer_id", "buyer_name"),
    "company": ("company_id", "company_name"),
    "supplier": ("supplier_id", "supplier_name", "supplier_registration"),
}
"""The fields with which an order names each of its players."""

# The lines of one order agree on these.
_SHARED = [field for field in ORDER_FIELDS if field not in ("order_id", "total")]
_MONEY = Type.DECIMAL.polars


@dataclass(frozen=True)
class Shaped:
    """A `key` is what a later delivery replaces as a whole: an order, its lines, or a master's entry."""

    versions: pl.DataFrame
    """One row for each key, with a fingerprint of its contents."""
    conflicts: pl.DataFrame
    """Rows that contradict others in the file, to be rejected."""
    headers: pl.DataFrame | None = None
    lines: pl.DataFrame | None = None
    masters: pl.DataFrame | None = None


def shape(rows: pl.DataFrame, role: str, source: SourceSettings) -> Shaped:
    mapped = [field for field in FIELDS if field in source.exports[role].columns]
    absent = {name: pl.lit(None, field.type.polars) for name, field in FIELDS.items() if name not in rows}
    rows = rows.with_columns(**absent, part=pl.lit(1, pl.UInt32))
    # An amount's symbol can set the currency where no column does.
    rows = rows.with_columns(fingerprint=rows.select(*dict.fromkeys([*mapped, "currency"])).hash_rows())
    if role not in ("orders", "lines"):
        return _master(rows, role)
    has_ids = "order_id" in mapped
    rows = rows.with_columns(key=pl.col("order_id") if has_ids else _content_keys(rows))
    if role == "orders":
        rows, conflicts = _one_row_each(rows)
        lines = None if source.lines else _lines(rows.with_columns(amount="total"))
        return Shaped(_versions(rows, has_ids), conflicts, _headers(rows, bool(source.lines)), lines)
    if source.orders:
        return Shaped(_versions(rows, has_ids), _rejected(rows.clear(), ""), lines=_lines(rows))
    return _lines_alone(rows, [field for field in _SHARED if field in mapped], has_ids)


def _content_keys(rows: pl.DataFrame) -> pl.Series:
    """Ids for rows without any, the same in every file that holds the row. Repeats are numbered."""
    content = pl.concat_str(pl.col(list(FIELDS)).cast(pl.String).fill_null(""), separator="\x1f")
    with closing(connect()) as connection:
        connection.register("contents", rows.select(content=content))
        digests = connection.sql("SELECT left(md5(lower(content)), 16) AS digest FROM contents").pl()
    return digests.select(pl.format("{}-{}", "digest", pl.int_range(pl.len()).over("digest") + 1)).to_series()


def _one_row_each(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A header repeated exactly counts once. Of two that differ, nothing says which is right."""
    if rows["key"].n_unique() == rows.height:
        return rows, _rejected(rows.clear(), "")
    differs = pl.col("fingerprint").n_unique().over("key") > 1
    reason = "is on several rows with different values; if those are its lines, map the file as `lines`"
    return rows.filter(~differs & pl.col("key").is_first_distinct()), _rejected(rows.filter(differs), reason)


def _lines_alone(rows: pl.DataFrame, shared: list[str], has_ids: bool) -> Shaped:
    """Lines under one id that differ in date, player, status or currency become separate orders."""
    rows = rows.with_columns(pl.col(shared).fill_null(pl.col(shared).first(ignore_nulls=True).over("key")))
    parts = rows.select("key", *shared).unique().sort("key", *shared)
    parts = parts.with_columns(part=pl.col("key").cum_count().over("key"), parts=pl.len().over("key"))
    rows = rows.drop("part").join(parts, on=["key", *shared], nulls_equal=True, maintain_order="left")
    split = pl.col("parts") > 1
    unclear = (pl.col("total").min() != pl.col("total").max()).over("key").fill_null(False) | (
        split & pl.col("amount").is_null().any().over("key")
    )
    reason = "has no one total: its rows disagree; if `total` is each line's value, map it as `amount`"
    rows, conflicts = rows.filter(~unclear), _rejected(rows.filter(unclear), reason)
    orders = rows.group_by("key", "part", maintain_order=True).agg(
        pl.col("row_number", *_SHARED).first(),
        total=pl.coalesce(pl.when(~split).then("total").max(), pl.col("amount").sum()),
    )
    return Shaped(_versions(rows, has_ids), conflicts, _headers(orders, lines_apart=False), _lines(rows))


def _master(rows: pl.DataFrame, role: str) -> Shaped:
    own_id = pl.col(INPUTS[role].columns[1].name)
    key = (
        pl.concat_str("supplier_id", own_id, separator="\x1f", ignore_nulls=True)
        if role == "items"
        else own_id
    )
    rows = rows.with_columns(key=key)
    masters = rows.unique("key", keep="last").select("key", *FIELDS)
    return Shaped(_versions(rows, has_ids=True), _rejected(rows.clear(), ""), masters=masters)


def _versions(rows: pl.DataFrame, has_ids: bool) -> pl.DataFrame:
    versions = rows.group_by("key").agg(
        rows=pl.len(),
        fingerprint=pl.col("fingerprint").sum(),
        amount=pl.col("amount").sum(),
        priced=pl.col("amount").count(),
        order_date=pl.col("order_date").min(),
    )
    return versions.with_columns(amount=pl.when(pl.col("priced") > 0).then("amount"), has_id=pl.lit(has_ids))


def _headers(rows: pl.DataFrame, lines_apart: bool) -> pl.DataFrame:
    mentions = {f"{entity}_mention": rows.select(fields).hash_rows() for entity, fields in MENTIONS.items()}
    return rows.select("key", "part", "row_number", "total", *_SHARED, **mentions).with_columns(
        lines_apart=pl.lit(lines_apart)
    )


def _lines(rows: pl.DataFrame) -> pl.DataFrame:
    """With what is needed to share out an order's total over its unpriced lines."""
    order = rows.select("key", "part").hash_rows()
    unpriced = pl.col("amount").is_null()
    shares = {
        "priced_total": pl.col("amount").sum().over("order").cast(_MONEY),
        "unpriced_lines": unpriced.sum().over("order"),
        "unpriced_rank": unpriced.cum_sum().over("order"),
    }
    rows = rows.with_columns(order=order)
    if not rows["amount"].has_nulls():
        # The windows are costly, and only unpriced lines consult them.
        types = rows.lazy().select(**shares).collect_schema()
        shares = {name: pl.lit(None, dtype) for name, dtype in types.items()}
    line_number = pl.col("row_number").cum_count().over("order")
    return rows.select(
        "key", "part", "row_number", "currency", *LINE_FIELDS, line_number=line_number, **shares
    )


def _rejected(rows: pl.DataFrame, reason: str) -> pl.DataFrame:
    return rows.select(
        "row_number",
        "order_date",
        reason=pl.format("Order {} ", "key") + reason,
        amount=pl.coalesce("amount", "total"),
        content=pl.concat_str(pl.col(list(FIELDS)).cast(pl.String), separator=" | ", ignore_nulls=True),
    )
