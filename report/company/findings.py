"""A company's findings, and the orders behind them."""

import json
from datetime import date
from string import Formatter
from typing import Any

import polars as pl

from ...schemas.tables.findings import FINDING_ORDERS, FINDINGS
from ...warehouse.published import Published
from . import tables

_KEY = ("month", "finding_id")
_ORDERS = f"""
    SELECT b.month, finding_id, source, order_id, line_number, role, o.company_id = this_company() AS is_own
    FROM {FINDING_ORDERS.name} b JOIN core.orders o USING (source, order_id)
    WHERE b.month BETWEEN ? AND this_month()
        AND finding_id IN (SELECT finding_id FROM {FINDINGS.name} WHERE company_id = this_company())"""


def own_findings(warehouse: Published, first: date) -> dict[str, pl.DataFrame]:
    """From the month of `first` on. One that names another company, or rests on its order, is left out."""
    orders = warehouse.sql(_ORDERS, first)
    found = warehouse.sql(f"{tables.FINDINGS.query} AND month >= ? ORDER BY month, rank", first)
    figures = pl.Series([_spoken_figures(row) for row in found.iter_rows(named=True)], dtype=pl.String)
    kept = (
        found.with_columns(figures=figures)
        .drop_nulls("figures")
        .join(orders.filter(~pl.col("is_own")), on=_KEY, how="anti", maintain_order="left")
    )
    is_told = pl.col("part_of").is_in(pl.col("finding_id").implode()).over("month")
    return {
        FINDINGS.name: kept.with_columns(
            rank=pl.int_range(1, pl.len() + 1).over("month"), part_of=pl.when(is_told).then("part_of")
        ),
        FINDING_ORDERS.name: orders.join(kept, on=_KEY, how="semi").drop("is_own"),
    }


def _spoken_figures(finding: dict[str, Any]) -> str | None:
    """Only the figures that its sentences use, as JSON. None if one of them is another company."""
    figures = json.loads(finding["figures"])
    values = figures | {"company_id": finding["company_id"]}
    fields = [
        (name, spec)
        for template in json.loads(finding["templates"]).values()
        for _, name, spec, _ in Formatter().parse(template)
        if name
    ]
    if any(spec == "company" and values[name] != finding["company_id"] for name, spec in fields):
        return None
    return json.dumps({name: figures[name] for name, _ in fields if name in figures}, ensure_ascii=False)
