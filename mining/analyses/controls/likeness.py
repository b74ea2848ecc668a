"""What two orders have in common if they are one purchase: a price, and perhaps a reference."""

import polars as pl

ORDER = ("source", "order_id")
IN_TIME = ("order_date", *ORDER)
# The amount as invoiced, since two days' exchange rates would make equal amounts differ.
PRICE = ("supplier_id", "original_currency", "original_total")
SAME = ("company_id", *PRICE)
# An order without an id gets a hash of its row, which is no invoice number.
GENERATED_ID = r"^[0-9a-f]{16}-\d+(#\d+)?$"


def with_references(orders: pl.DataFrame) -> pl.DataFrame:
    return orders.with_columns(
        stated=pl.coalesce(plain(dimension(name)) for name in ("invoice", "reference")),
        # A second order under one exported number has the id `17#2`.
        number=plain(pl.col("order_id").str.replace(GENERATED_ID, "").str.replace(r"#\d+$", "")),
    ).with_columns(reference=pl.coalesce("stated", "number"))


def dimension(name: str, column: str = "dimensions") -> pl.Expr:
    return pl.col(column).str.json_path_match(f"$.{name}")


def plain(reference: pl.Expr) -> pl.Expr:
    """`INV-0017` and `inv 17` are one reference. Without a digit from 1 to 9, as in `n/a`, it is none."""
    bare = reference.str.to_lowercase().str.replace_all(r"[\W_]", "").str.replace(r"^(inv(oice)?)?0*", "")
    return pl.when(bare.str.contains("[1-9]")).then(bare)
