"""A proposed mapping, tried on its files with the reader that will load them."""

from dataclasses import dataclass, field
from decimal import Decimal

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import SourceSettings
from ...schemas.tables.inputs import TRADE_ROLES
from ..reading.export import read_export
from ..reading.statuses import meaning
from ..reading.totals import ends_in_their_sum
from .groups import Group

_EXAMPLES = 3
ASKED = "a question at ingest"


@dataclass
class Trial:
    rows: int = 0
    rejected: int = 0
    totals: dict[str, Decimal] = field(default_factory=dict)
    """By currency, of the files as they are: the spend, before overlaps between files."""
    by_value: dict[tuple[str, str, str, str], tuple[int, Decimal]] = field(default_factory=dict)
    """Rows and money by field, value, what they count as, and currency."""
    examples: dict[str, list[str]] = field(default_factory=dict)
    """A few parsed values of each field."""
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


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
        for name in (*group.columns, *group.expressions):
            if not trial.examples.get(name):
                values = export.rows[name].drop_nulls().unique(maintain_order=True).head(_EXAMPLES)
                trial.examples[name] = [_spelt(value) for value in values]
        if (rows := _money(export.rows, group, source, currency)) is not None:
            _add_up(trial, rows, source)
            if ends_in_their_sum(rows.filter(pl.col("not_spend_reason").is_null())["money"]):
                trial.doubts.append(
                    f"The last row of {path.name} equals all the others together. "
                    "If it is their sum, put it in `not_spend`."
                )
    return trial


def _money(rows: pl.DataFrame, group: Group, source: SourceSettings, currency: str) -> pl.DataFrame | None:
    money = "total" if group.has("total") else "amount"
    # Lines are in the currency of their order, which is in another file.
    inherits = group.role == "lines" and source.orders and "currency" in source.orders.columns
    if inherits or group.role not in TRADE_ROLES or money not in rows:
        return None
    if money == "total" and group.has("order_id"):
        rows = rows.unique(["order_id", "not_spend_reason"], maintain_order=True)
    return rows.drop_nulls(money).with_columns(pl.col("currency").fill_null(currency), money=money)


def _add_up(trial: Trial, rows: pl.DataFrame, source: SourceSettings) -> None:
    spend = rows.filter(pl.col("not_spend_reason").is_null())
    for code, total in spend.group_by("currency").agg(pl.sum("money")).sort("currency").rows():
        trial.totals[code] = trial.totals.get(code, Decimal()) + total
    labels = [name for name in ("status", "type") if rows[name].count()]
    for name in labels or ["status"] * (spend.height < rows.height):
        sums = rows.group_by(name, "not_spend_reason", "currency").agg(pl.len(), pl.sum("money"))
        for value, reason, code, count, total in sums.rows():
            is_open = value and source.spend_statuses is not None and value not in source.spend_statuses
            counts_as = (
                f"not spend: {reason}" if reason else ASKED if is_open and not meaning(value) else "spend"
            )
            key = (name if labels else "", value or "", counts_as, code)
            rows_before, total_before = trial.by_value.get(key, (0, Decimal()))
            trial.by_value[key] = (rows_before + count, total_before + total)


def _spelt(value: object) -> str:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)
