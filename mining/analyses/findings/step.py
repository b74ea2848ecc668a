"""The step: gather, drop the dismissed, rank by money, and mark what is new."""

from collections import Counter
from decimal import Decimal

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, step
from ....schemas.tables.columns import ALL_SOURCES
from ....schemas.tables.core import ITEMS, PLAYERS
from ....schemas.tables.development import MONTHLY_CHANGES
from ....schemas.tables.findings import FINDINGS
from . import buying, players
from .finding import Context

# So that no one kind drowns the rest. Each kind's table has them all.
MOST_OF_A_KIND = 10
# Below this share of a year's spend, a finding is not worth a manager's time.
TRIVIAL = Decimal("0.00001")

_FINDERS = {finder.read.table.name: finder for finder in (*buying.FINDERS, *players.FINDERS)}
_NAMED = {**PLAYERS, "item": ITEMS}


@step(
    version=1,
    reads={
        **{name: finder.read for name, finder in _FINDERS.items()},
        **{entity: Read(table, (f"{entity}_id", "name"), months=None) for entity, table in _NAMED.items()},
        "totals": Read(MONTHLY_CHANGES, ("source", "entity", "spend"), months=12),
        "previous": Read(FINDINGS, ("finding_id", "since_month"), before=True),
    },
    writes=[FINDINGS],
    settings=["currency", "dismissed"],
)
def findings(
    month: Month, currency: str, dismissed: tuple[str, ...], previous: pl.DataFrame, **tables: pl.DataFrame
) -> Outputs:
    names = {entity: dict(tables[entity].iter_rows()) for entity in _NAMED}
    context = Context(month, currency, names, enough=MOST_OF_A_KIND + len(dismissed))
    since = dict(previous.iter_rows())
    trivial = TRIVIAL * sum(tables["totals"].filter(source=ALL_SOURCES, entity="company")["spend"])
    rows, kinds = [], Counter()
    for table, finder in _FINDERS.items():
        for finding in finder.find(tables[table], context):
            is_trivial = finding.amount is not None and finding.amount < trivial
            if is_trivial or finding.id in dismissed or kinds[finding.kind] == MOST_OF_A_KIND:
                continue
            kinds[finding.kind] += 1
            rows.append(
                {
                    "finding": finding.sentence,
                    "amount": None if finding.amount is None else Decimal(str(finding.amount)),
                    "kind": finding.kind,
                    "status": "continuing" if finding.id in since else "new",
                    "since_month": since.get(finding.id, month.first_day),
                    "finding_id": finding.id,
                    "company_id": finding.company_id,
                    "supplier_id": finding.supplier_id,
                    "details": table,
                }
            )
    ranked = pl.DataFrame(rows, schema=FINDINGS.schema).sort(
        "amount", descending=True, nulls_last=True, maintain_order=True
    )
    return {FINDINGS: ranked.with_columns(rank=pl.int_range(pl.len()) + 1)}
