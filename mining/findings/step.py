"""The step that gathers every analysis's findings, drops the dismissed, and marks what is new or has ended."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import product

import polars as pl

from ...schemas.finding import Finder, Finding, finding_id
from ...schemas.month import Month
from ...schemas.step import Outputs, Read, Step
from ...schemas.tables.core import ENTITY_TABLES, ITEMS
from ...schemas.tables.features import TRADE
from ...schemas.tables.findings import ENDED_FINDINGS, FINDINGS
from ...schemas.wording import Wording
from ..features.internal import SUPPLIER_NAMES, internal_ids
from .ranking import Row, ranked

# Below this share of a year's spend, a finding is not worth a manager's time.
TRIVIAL = Decimal("0.00001")
# Nobody vets their own organisation, or agrees terms with it.
EXTERNAL_KINDS = ("new_supplier", "small_orders")

_as_json = json.JSONEncoder(default=str, ensure_ascii=False).encode


def findings_step(finders: Sequence[Finder]) -> Step:
    reads = {
        **{
            f"{name}_{place}": read
            for place, finder in enumerate(finders)
            for name, read in {"finder": finder.read, **finder.also}.items()
        },
        **{
            e: Read(table, (f"{e}_id", "name", "former_ids"), months=None)
            for e, table in ENTITY_TABLES.items()
        },
        "supplier": SUPPLIER_NAMES,
        "item": Read(ITEMS, ("item_id", "name"), months=None),
        "year": Read(TRADE, ("spend",), months=12, coded=True),
        "previous": Read(FINDINGS, [*ENDED_FINDINGS.column_names], before=True),
    }
    settings = ["currency", "dismissed", "internal_suppliers", "leading_perspective"]
    calls = [finder.find for finder in finders]
    return Step("findings", partial(_gather, finders), 0, reads, [FINDINGS, ENDED_FINDINGS], settings, calls)


def _gather(
    finders: Sequence[Finder],
    month: Month,
    currency: str,
    dismissed: tuple[str, ...],
    internal_suppliers: tuple[str, ...],
    leading_perspective: str,
    previous: pl.DataFrame,
    year: pl.DataFrame,
    **tables: pl.DataFrame,
) -> Outputs:
    names = {
        e: dict(zip(tables[e][f"{e}_id"].to_list(), tables[e]["name"].to_list(), strict=True))
        for e in (*ENTITY_TABLES, "item")
    }
    wording = Wording(currency, lambda entity, own_id: names[entity].get(own_id, own_id))
    former_ids: dict[str, list[str]] = {}
    for entity in ENTITY_TABLES:
        for own_id, ids in tables[entity].select(f"{entity}_id", "former_ids").drop_nulls().iter_rows():
            former_ids.setdefault(own_id, []).extend(ids)
    since = dict(previous.select("finding_id", "since_month").iter_rows())
    trivial, rows = TRIVIAL * Decimal(year["spend"].sum()), []
    is_buyer = leading_perspective == "buyer"
    internal = internal_ids(tables["supplier"], internal_suppliers)
    for place, finder in enumerate(finders):
        also = {name: tables[f"{name}_{place}"] for name in finder.also}
        for finding in finder.find(tables[f"finder_{place}"], month, **also):
            if finding.amount is not None and finding.amount < trivial:
                if finder.is_largest_first:
                    break
                continue
            if finding.kind.name in EXTERNAL_KINDS and finding.supplier_id in internal:
                continue
            own_id, *other_ids = _ids(finding, month, former_ids)
            if {own_id, *other_ids}.isdisjoint(dismissed):
                listing = {
                    "finding_id": own_id,
                    "status": "continuing" if own_id in since else "new",
                    "since_month": since.get(own_id, month.first_day),
                    "details": finder.read.table.name,
                    "is_aside": finding.kind.for_marketplace if is_buyer else finding.kind.for_buyer,
                }
                rows.append(_row(finding, month, wording, finding.supplier_id in internal) | listing)
    listed = pl.DataFrame(ranked(rows), schema=FINDINGS.schema)
    events = [kind.name for finder in finders for kind in finder.kinds if kind.is_event]
    ended = previous.filter(~pl.col("kind").is_in(events)).join(listed, on="finding_id", how="anti")
    return {FINDINGS: listed, ENDED_FINDINGS: ended}


def _ids(finding: Finding, month: Month, former_ids: dict[str, list[str]]) -> Iterator[str]:
    """Its id, and then the others that dismiss it: those from before a merge, and an event's without its month."""
    company_id = None if finding.kind.is_of_supplier else finding.company_id
    subject = (company_id or "", finding.supplier_id or "", *finding.about)
    for variant in product(*([part, *former_ids.get(part, ())] for part in subject)):
        whole = finding_id(finding.kind.name, variant)
        lasting = finding_id(finding.kind.name, (*variant, finding.part)) if finding.part else whole
        yield from [f"{lasting}-{month}", lasting, whole] if finding.kind.is_event else [lasting, whole]


def _row(finding: Finding, month: Month, wording: Wording, is_internal: bool) -> Row:
    figures = _as_json(finding.figures)
    amount, at_stake = (
        None if value is None else round(Decimal(str(value)), 6)
        for value in (finding.amount, finding.at_stake)
    )
    subject = {"amount": amount, "company_id": finding.company_id, "supplier_id": finding.supplier_id}
    action = (is_internal and finding.kind.internal_action) or finding.kind.action
    templates = {"finding": finding.template, "why": finding.why, "action": action}
    values = json.loads(figures) | subject
    return {
        **subject,
        **{part: wording.format(template, **values) or None for part, template in templates.items()},
        "kind": finding.kind.name,
        "amount_means": finding.kind.means,
        "at_stake": amount if at_stake is None else at_stake,
        "confidence": finding.confidence,
        "stories": finding.stories,
        "is_echo": finding.is_echo,
        "first_month": (finding.first_month or month).first_day,
        "templates": _as_json(templates),
        "figures": figures,
    }
