"""The suppliers that are part of the user's own organisation, as `internal_suppliers` names them."""

from collections.abc import Sequence

import polars as pl

from ...schemas.spelling import spelling
from ...schemas.step import Read
from ...schemas.tables.core import SUPPLIERS

SUPPLIER_NAMES = Read(SUPPLIERS, ("supplier_id", "name", "supplier_group", "former_ids"), months=None)


def internal_ids(suppliers: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """The ids of the suppliers, read as `SUPPLIER_NAMES`, that have one of `names` as a name, id or group."""
    return _matches(suppliers, names)["supplier_id"].drop_nulls().unique().sort().to_list() if names else []


def is_external(suppliers: pl.DataFrame, internal_suppliers: Sequence[str]) -> pl.Expr:
    """What an organisation charges itself is no market price, and needs no contract."""
    return ~pl.col("supplier_id").is_in(internal_ids(suppliers, internal_suppliers))


def unmatched(suppliers: pl.DataFrame, names: Sequence[str]) -> list[str]:
    return _matches(suppliers, names).filter(pl.col("supplier_id").is_null())["given"].sort().to_list()


def _matches(suppliers: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    labels = pl.concat(
        [suppliers.select("supplier_id", label=label) for label in ("supplier_id", "name", "supplier_group")]
        + [suppliers.select("supplier_id", label="former_ids").explode("label")]
    )
    given = pl.DataFrame({"given": list(names)}, {"given": pl.String})
    return given.join(
        labels, left_on=spelling(pl.col("given")), right_on=spelling(pl.col("label")), how="left"
    )
