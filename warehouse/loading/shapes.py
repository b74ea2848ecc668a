"""Turns the rows of any shape of export into the same frames: versions of orders, their lines, and masters."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import polars as pl

from ...schemas.settings.sources import SourceSettings
from ...schemas.table import Type
from ...schemas.tables.inputs import FIELDS, INPUTS, LINE_FIELDS, ORDER_FIELDS, ROUNDED_ID, TRADE_ROLES
from ..database import Connection, connect
from ..reading.mapping import DIMENSION

MENTIONS = {
    "buyer": ("buyer_id", "buyer_name"),
    "company": ("company_id", "company_name"),
    "supplier": ("supplier_id", "supplier_name", "supplier_registration"),
}
"""The fields with which an order names its buyer, company and supplier."""

# Users store the ids that are made from these, so the list is fixed, whatever fields are added.
_ID_FIELDS = (  # noqa: SIM905
    "order_id order_date total currency status buyer_id buyer_name company_id company_name supplier_id "
    "supplier_name supplier_registration item_number description category_id category_name quantity unit "
    "unit_price amount"
).split()
# The lines of one order agree on these.
_SHARED = [field for field in ORDER_FIELDS if field not in ("order_id", "total")]
_NO_ID = r"(?i)^(?:0+|false|none|n/?a|-)$"
# A prefix and a number, or a GUID. Other ids may count in both cases, as Salesforce's do.
_CASELESS = r"(?i)^(?:\D+\d\P{L}*|\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?)$"
# As in "Inv. no. 4711". Other descriptions recur with their amounts, as fares and list prices do.
_CITED_INVOICE = (
    r"(?i)\b(?:inv|invoice|faktura|factura|facture|factuur|fattura|rechnung)"
    r"\W*(?:(?:n[or°º]?|number)\W*)?((?:\b\p{L}{1,4}-?)?\d(?:[\w/-]|[. ]\d)*)"
)
_MONEY = Type.DECIMAL.polars


@dataclass(frozen=True)
class Shaped:
    conflicts: pl.DataFrame
    """Rows that contradict others in the file, to be rejected."""
    versions: pl.DataFrame | None = None
    """What the file says of each order: its header, its lines or both. `first_row` identifies it."""
    lines: pl.DataFrame | None = None
    masters: pl.DataFrame | None = None


def shape(rows: pl.DataFrame, role: str, source: SourceSettings, has_ids: bool) -> Shaped:
    mapped = [field for field in FIELDS if field in source.exports[role].columns]
    absent = {name: pl.lit(None, field.type.polars) for name, field in FIELDS.items() if name not in rows}
    # An amount's symbol can set the currency where no column does.
    rows = rows.with_columns(**absent, part=pl.lit(1, pl.UInt32))
    dimensions = [name for name in rows.columns if name.startswith(DIMENSION)]
    rows = rows.with_columns(
        fingerprint=rows.select(*dict.fromkeys([*mapped, "currency", *dimensions])).hash_rows()
    )
    if role not in TRADE_ROLES:
        return Shaped(pl.DataFrame(), masters=_masters(rows, role))
    rows = rows.with_columns(key=pl.col("order_id") if has_ids else _content_keys(rows), has_id=has_ids)
    if has_ids and rows["key"].str.contains(r"\p{Ll}").any():
        rows = rows.with_columns(pl.first("key").over(_caseless(pl.col("key"))))
    rows = rows.with_columns(_without_placeholders(rows))
    rows = rows.with_columns(_without_rounded_ids(rows))
    if role == "orders":
        rows, conflicts = _one_row_each(rows, source)
        rows = rows.with_columns(first_row="row_number", amount=None if source.lines else pl.col("total"))
        rows = rows.cast({"amount": _MONEY})
    elif source.orders:
        conflicts = pl.DataFrame()
        rows = rows.with_columns(first_row=pl.col("row_number").first().over("key"))
    else:
        rows, conflicts = _lines_alone(rows, [field for field in _SHARED if field in mapped])
    has_lines = role == "lines" or not source.lines
    versions = _versions(rows, dimensions).with_columns(has_lines=has_lines)
    return Shaped(conflicts, versions, _lines(rows, dimensions) if has_lines else None)


def without_leading_zeros(ids: pl.Expr) -> pl.Expr:
    """As a spreadsheet would have saved them."""
    return ids.str.strip_chars_start("0")


def order_number(ids: pl.Expr) -> pl.Expr:
    """What stays of an order's id however a system or a spreadsheet writes it."""
    return without_leading_zeros(_caseless(ids))


def _caseless(ids: pl.Expr) -> pl.Expr:
    return pl.when(ids.str.contains(_CASELESS)).then(ids.str.to_uppercase()).otherwise(ids)


def occurrence(values: pl.Expr) -> pl.Expr:
    """1 where a value first appears, 2 where it next does. A window over many small groups is far slower."""
    return values.rank("ordinal") - values.rank("min") + 1


def _without_placeholders(rows: pl.DataFrame) -> Iterator[pl.Expr]:
    """Some systems write 0 or FALSE for no id. Without a name to go by instead, 0 may be a real one."""
    for own_id, name, *_ in MENTIONS.values():
        if not rows[own_id].count():
            continue
        ids = rows[own_id].unique()
        if (placeholders := ids.filter(ids.str.contains(_NO_ID))).len():
            is_none = pl.col(own_id).is_in(placeholders.implode())
            is_none &= pl.col(name).is_not_null() | ~pl.col(own_id).str.starts_with("0")
            yield pl.when(~is_none).then(own_id)


def _without_rounded_ids(rows: pl.DataFrame) -> Iterator[pl.Expr]:
    """Many cards or barcodes round to one such number, so only their names can tell them apart."""
    for field in ("item_number", *(own_id for own_id, *_ in MENTIONS.values())):
        if rows[field].str.contains("+", literal=True).any():
            yield pl.when(~pl.col(field).str.contains(ROUNDED_ID)).then(field)


def _content_keys(rows: pl.DataFrame) -> pl.Series:
    """Ids for rows without any, the same in every file that holds the row. Repeats are numbered."""
    content = pl.concat_str(pl.col(_ID_FIELDS).cast(pl.String).fill_null(""), separator="\x1f")
    with closing(_hasher().cursor()) as connection:
        connection.register("contents", rows.select(content=content))
        digests = connection.sql("SELECT left(md5(lower(content)), 16) AS digest FROM contents").pl()
    return digests.select(pl.format("{}-{}", "digest", occurrence(pl.col("digest")))).to_series()


@cache
def _hasher() -> Connection:
    """Shared, since opening one takes longer than hashing a month's rows. Without threads, it survives a fork."""
    return connect().execute("SET threads = 1")


def _one_row_each(rows: pl.DataFrame, source: SourceSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A header repeated exactly counts once. Of two that differ and may be one order, nothing says which is right."""
    if rows["key"].n_unique() == rows.height:
        return rows, pl.DataFrame()
    distinct = rows.filter(pl.struct("fingerprint", "not_spend_reason").is_first_distinct())
    is_spend = pl.col("not_spend_reason").is_null()
    # A credit note is not its order, and neither is a purchase that shares nothing with it but the id.
    kind = ["key", (pl.col("total") < 0).fill_null(False)]
    parties = pl.struct(*MENTIONS["company"], *MENTIONS["supplier"])
    unlike = (
        (trait.n_unique() == pl.len()).over(kind)
        for trait in (pl.col("order_date"), pl.col("total"), parties)
    )
    is_added = source.exports["orders"].load == "add"
    unclear = distinct.filter(is_spend).filter(~(pl.all_horizontal(unlike) | is_added))["key"].implode()
    part = pl.struct(~is_spend, "order_date", "row_number").rank("ordinal").over("key").cast(pl.UInt32)
    reason = "is on several rows with different values; if those are its lines, map the file as `lines`"
    is_unclear = pl.col("key").is_in(unclear)
    return distinct.filter(~is_unclear).with_columns(part=part), _rejected(rows.filter(is_unclear), reason)


def _lines_alone(rows: pl.DataFrame, shared: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Lines under one id that differ in date, party, status or currency become separate orders."""
    rows = _with_fields_of_order(rows, shared)
    shared = [*shared, "not_spend_reason"]
    parts = rows.group_by("key", *shared).agg(first_row=pl.col("row_number").min()).sort("key", *shared)
    parts = parts.with_columns(part=occurrence(pl.col("key")), parts=pl.len().over("key"))
    rows = rows.drop("part").join(parts, on=["key", *shared], nulls_equal=True, maintain_order="left")
    split = pl.col("parts") > 1
    unclear = (pl.col("total").min() != pl.col("total").max()).over("key").fill_null(False) | (
        split & pl.col("amount").is_null().any().over("key")
    )
    reason = "has no one total: its rows disagree; if `total` is each line's value, map it as `amount`"
    clear = rows.filter(~unclear).with_columns(total=pl.when(~split).then("total"))
    return clear, _rejected(rows.filter(unclear), reason)


def _with_fields_of_order(rows: pl.DataFrame, shared: list[str]) -> pl.DataFrame:
    """Blanks take the value of the order's other lines. But one cancelled line does not cancel the others."""

    def filled(fields: list[str], *within: str) -> pl.Expr:
        return pl.col(fields).fill_null(pl.col(fields).first(ignore_nulls=True).over("key", *within))

    reason, plain = pl.col("not_spend_reason"), [field for field in shared if field not in ("status", "type")]
    if not rows["not_spend_reason"].count():
        return rows.with_columns(filled(shared))
    # Where only an order's first line names its parties, it speaks for the order.
    parties = [field for fields in MENTIONS.values() for field in fields]
    named, unstated = (
        pl.any_horizontal(pl.col(parties).is_not_null()),
        pl.col("status").is_null() & reason.is_null(),
    )
    of_order = pl.when(named.sum() == 1).then(reason.filter(named).first()).over("key")
    rows = rows.with_columns(
        pl.when(~named & unstated).then(of_order).otherwise(reason).alias("not_spend_reason")
    )
    return rows.with_columns(filled(plain)).with_columns(filled(shared, "not_spend_reason"))


def _masters(rows: pl.DataFrame, role: str) -> pl.DataFrame:
    own_id = pl.col(INPUTS[role].columns[1].name)
    key = (
        pl.concat_str("supplier_id", own_id, separator="\x1f", ignore_nulls=True)
        if role == "items"
        else own_id
    )
    entries = rows.with_columns(key=key).with_columns(rows=pl.len().over("key"))
    return entries.unique("key", keep="last").select("key", "rows", "fingerprint", *FIELDS)


def _versions(rows: pl.DataFrame, dimensions: list[str]) -> pl.DataFrame:
    """`content` leaves out the id, date, parties and status, so that a re-issue can be seen to change only those."""
    item_number = without_leading_zeros(pl.col("item_number"))
    stripped = rows.with_columns(item_number, without_leading_zeros(pl.col("category_id")))
    content = stripped.select("total", *LINE_FIELDS).hash_rows()
    item = pl.coalesce(item_number, "description")
    rows = rows.with_columns(
        content=content,
        item=pl.when(item.is_not_null()).then(item.hash()),
        cited_invoice=pl.when(~pl.col("has_id")).then("description").str.extract(_CITED_INVOICE),
    )
    agreed = [name for name in ("contract", *dimensions) if rows[name].count()]
    versions = rows.group_by("first_row", maintain_order=True).agg(
        pl.col("key", "part", "has_id", "not_spend_reason", "cited_invoice", *_SHARED).first(),
        # An order has the values that all its lines have.
        *(pl.when(pl.col(name).n_unique() == 1).then(pl.col(name).first()) for name in agreed),
        pl.col("fingerprint", "content", "amount").sum(),
        pl.col("total").max(),
        rows=pl.len(),
        unpriced=pl.col("amount").null_count(),
        last_row=pl.col("row_number").last(),
        items=pl.col("item"),
    )
    mentions = {
        f"{entity}_mention": versions.select(fields).hash_rows() for entity, fields in MENTIONS.items()
    }
    blanks = {name: pl.lit(None, pl.String) for name in ("contract", *dimensions) if name not in agreed}
    return versions.with_columns(**blanks).select(
        pl.exclude("amount", "contract", *dimensions),
        "contract",
        _dimensions(dimensions),
        **mentions,
        amount=pl.when(pl.col("unpriced") < pl.col("rows")).then("amount").cast(_MONEY),
        number=order_number(pl.col("key")).hash(),
    )


def as_json(values: list[pl.Expr]) -> pl.Expr:
    return pl.struct(values).struct.json_encode() if values else pl.lit(None, pl.String)


def _dimensions(columns: list[str]) -> pl.Expr:
    return as_json([pl.col(name).alias(name.removeprefix(DIMENSION)) for name in columns]).alias("dimensions")


def _lines(rows: pl.DataFrame, dimensions: list[str]) -> pl.DataFrame:
    """With each line's place among its order's lines, and among those that have no price."""
    return rows.select(
        "first_row",
        "row_number",
        "currency",
        *LINE_FIELDS,
        _dimensions(dimensions),
        line_number=occurrence(pl.col("first_row")),
        unpriced_rank=occurrence(pl.when(pl.col("amount").is_null()).then("first_row")),
    )


def _rejected(rows: pl.DataFrame, reason: str) -> pl.DataFrame:
    if rows.is_empty():
        return pl.DataFrame()
    return rows.select(
        "row_number",
        "order_date",
        "order_id",
        reason=pl.format("Order {} ", "order_id") + reason,
        amount=pl.coalesce("amount", "total"),
        content=pl.concat_str(pl.col(list(FIELDS)).cast(pl.String), separator=" | ", ignore_nulls=True),
    )
