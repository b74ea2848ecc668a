"""A proposed mapping, tried on its files with the reader that will load them."""

from dataclasses import dataclass, field
from decimal import Decimal

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import SourceSettings
from ..reading.export import read_export
from .groups import Group

_EXAMPLES = 3


@dataclass
class Trial:
    rows: int = 0
    rejected: int = 0
    totals: dict[str, Decimal] = field(default_factory=dict)
    """By currency, of the files as they are: before cancellations and overlaps between files."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few parsed values of each field."""
    faults: list[str] = field(default_factory=list)


def try_out(group: Group, source: SourceSettings, currency: str) -> Trial:
    trial, currency = Trial(), source.currency or currency
    for file in group.files:
        path = file.sample.path
        try:
            export = read_export(path, path.name, group.role, source, currency)
        except ExportError as error:
            trial.faults.append(str(error))
            continue
        trial.rows += export.rows.height
        trial.rejected += export.rejected.height
        for name in group.columns:
            if not trial.examples.get(name):
                values = export.rows[name].drop_nulls().unique(maintain_order=True).head(_EXAMPLES)
                trial.examples[name] = [_spelt(value) for value in values]
        for code, total in _totals(export.rows, group, source, currency):
            trial.totals[code] = trial.totals.get(code, Decimal()) + total
    return trial


def _totals(rows: pl.DataFrame, group: Group, source: SourceSettings, currency: str) -> list[tuple]:
    money = "total" if group.has("total") else "amount"
    # Lines are in the currency of their order, which is in another file.
    inherits = group.role == "lines" and source.orders and "currency" in source.orders.columns
    if inherits or group.role not in ("orders", "lines") or money not in rows:
        return []
    if money == "total" and group.has("order_id"):
        rows = rows.unique("order_id")
    priced = rows.drop_nulls(money)
    return priced.group_by(pl.col("currency").fill_null(currency)).agg(pl.sum(money)).sort("currency").rows()


def _spelt(value: object) -> str:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)
