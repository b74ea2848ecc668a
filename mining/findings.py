"""The step that gathers every analysis's findings, drops the dismissed, ranks the rest and marks what is new."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import product
from typing import Any

import polars as pl

from ..schemas.finding import Finder, Finding, finding_id
from ..schemas.month import Month
from ..schemas.step import Outputs, Read, Step
from ..schemas.tables.core import ENTITY_TABLES, ITEMS
from ..schemas.tables.features import TRADE
from ..schemas.tables.findings import FINDINGS
from ..schemas.wording import Wording

# Below this share of a year's spend, a finding is not worth a manager's time.
TRIVIAL = Decimal("0.00001")


def findings_step(finders: Sequence[Finder]) -> Step:
    reads = {
        **{f"finder_{place}": finder.read for place, finder in enumerate(finders)},
        **{
            e: Read(table, (f"{e}_id", "name", "former_ids"), months=None)
            for e, table in ENTITY_TABLES.items()
        },
        "item": Read(ITEMS, ("item_id", "name"), months=None),
        "year": Read(TRADE, ("spend",), months=12),
        "previous": Read(FINDINGS, ("finding_id", "since_month"), before=True),
    }
    calls = [finder.find for finder in finders]
    return Step("findings", partial(_gather, finders), 0, reads, [FINDINGS], ["currency", "dismissed"], calls)


def _gather(
    finders: Sequence[Finder],
    month: Month,
    currency: str,
    dismissed: tuple[str, ...],
    previous: pl.DataFrame,
    year: pl.DataFrame,
    **tables: pl.DataFrame,
) -> Outputs:
    names = {e: dict(tables[e].select(f"{e}_id", "name").iter_rows()) for e in (*ENTITY_TABLES, "item")}
    wording = Wording(currency, lambda entity, own_id: names[entity].get(own_id, own_id))
    former_ids: dict[str, list[str]] = {}
    for entity in ENTITY_TABLES:
        for own_id, ids in tables[entity].select(f"{entity}_id", "former_ids").drop_nulls().iter_rows():
            former_ids.setdefault(own_id, []).extend(ids)
    since, trivial, rows = dict(previous.iter_rows()), TRIVIAL * Decimal(year["spend"].sum()), []
    for place, finder in enumerate(finders):
        for finding in finder.find(tables[f"finder_{place}"], month):
            own_id, *other_ids = _ids(finding, month, former_ids)
            if (finding.amount is None or finding.amount >= trivial) and not {own_id, *other_ids} & {
                *dismissed
            }:
                status = {
                    "status": "continuing" if own_id in since else "new",
                    "since_month": since.get(own_id, month.first_day),
                }
                rows.append(
                    _row(finding, month, wording)
                    | status
                    | {"finding_id": own_id, "details": finder.read.table.name}
                )
    ranked = pl.DataFrame(rows, schema=FINDINGS.schema).sort(
        "amount", descending=True, nulls_last=True, maintain_order=True
    )
    return {FINDINGS: ranked.with_columns(rank=pl.int_range(pl.len()) + 1)}


def _ids(finding: Finding, month: Month, former_ids: dict[str, list[str]]) -> Iterator[str]:
    """Its id, and then the others that dismiss it: those from before a merge, and an event's without its month."""
    subject = (finding.company_id or "", finding.supplier_id or "", *finding.about)
    for variant in product(*([part, *former_ids.get(part, ())] for part in subject)):
        lasting = finding_id(finding.kind, variant)
        yield from [f"{lasting}-{month}", lasting] if finding.is_event else [lasting]


def _row(finding: Finding, month: Month, wording: Wording) -> dict[str, Any]:
    figures = json.dumps(finding.figures, default=str, ensure_ascii=False)
    subject = {
        "amount": None if finding.amount is None else Decimal(str(finding.amount)),
        "company_id": finding.company_id,
        "supplier_id": finding.supplier_id,
    }
    return subject | {
        "finding": wording.format(finding.template, **json.loads(figures) | subject),
        "kind": finding.kind,
        "first_month": (finding.first_month or month).first_day,
        "template": finding.template,
        "figures": figures,
    }
