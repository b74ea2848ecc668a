"""Derives the orders from the staged deliveries, and writes nothing to the warehouse.

Versions, entities and rates are settled afresh each time, which is what makes every history equal a replay of
the journal. The orders themselves stay a query, to be run for the months that have changed.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.spelling import spelling
from ...schemas.tables import core
from ..journal.entries import Booking
from ..journal.journal import Journal
from . import orders
from .accounts import loads_of, masters_with_status, rejection_doubts
from .categories import respelt_categories, with_supplier_ids
from .identity.aliases import refuse_ids_of_both
from .identity.resolve import Resolved, resolve
from .identity.spellings import spellings
from .inverted_rates import inverted_rate_doubts
from .matching import spend_orders
from .money import daily_rates, in_currency, old_rate_doubts
from .new_statuses import status_doubts
from .reconcile.replay import reconcile
from .relations import Relation, Workspace, query
from .reviews import Doubt, Questions, Scale, reviews_of
from .staging import ROWS_PER_LOAD, Stage, empty_frames, files_of, scan
from .tax_rates import tax_rate_doubts
from .two_names import two_name_doubts
from .user_tables import UserTables


@dataclass(frozen=True)
class Derived:
    stages: list[Stage]
    """Of the deliveries that count."""
    versions: Relation
    waiting: Relation
    pieces: Relation
    masters: Relation
    sources: Relation
    orders_in: Callable[[Sequence[Stage]], Relation]
    """The orders whose headers are in those stages, with the baskets that are in them too."""
    entities: dict[str, Resolved]
    loads: pl.DataFrame
    corrected: list[int]
    usual_statuses: dict[str, list[str]]
    unused_aliases: list[str]
    category_rules: pl.DataFrame
    """As in the user's tables, with a `supplier_id` in place of each supplier."""
    unknown_rule_suppliers: list[str]
    respelt_categories: pl.DataFrame
    supplier_names: pl.DataFrame
    spellings: pl.DataFrame
    reviews: pl.DataFrame


def derive(
    space: Workspace,
    stages: Sequence[Stage],
    settings: Settings,
    own: UserTables,
    journal: Journal,
    names_file: Path,
    doubts: Sequence[Doubt] = (),
) -> Derived:
    """`doubts` are weighed with those that arise here."""
    questions = Questions(journal)
    reconciled = reconcile(stages, settings, questions.ask)
    by_id = {stage.delivery.load_id: stage for stage in stages}
    counted = [stage for load_id, stage in by_id.items() if load_id not in reconciled.left_out]

    statuses, pieces = space.frame(reconciled.statuses), space.frame(reconciled.pieces)
    sources = space.frame(orders.source_settings(settings))

    def versions_in(stages: Sequence[Stage]) -> Relation:
        staged = space.parquet(files_of(stages, "versions"), empty_frames()["versions"])
        return orders.with_status(staged, statuses)

    def current_in(stages: Sequence[Stage]) -> tuple[Relation, Relation]:
        """The headers that stand, and the baskets of lines that came apart from theirs."""
        apart = [
            s for s in stages if s.delivery.role == "lines" and settings.sources[s.delivery.source].orders
        ]
        headers, baskets = versions_in([s for s in stages if s not in apart]), versions_in(apart)
        return orders.current(headers, pieces), orders.current(baskets, pieces)

    versions, (headers, baskets) = versions_in(counted), current_in(counted)
    every_master = space.frame(masters_with_status(counted))
    masters = query("FROM entries WHERE stands", entries=every_master)

    mentions = {
        entity: space.collect(orders.mentions(entity, headers, masters)) for entity in core.ENTITY_TABLES
    }
    refuse_ids_of_both(own.aliases, mentions)
    entities = {
        entity: _resolved(entity, space, headers, rows, own, journal, names_file)
        for entity, rows in mentions.items()
    }
    supplier_names = _supplier_names(mentions["supplier"], entities["supplier"])
    rules, unknown_suppliers = with_supplier_ids(own.category_rules, supplier_names)
    ids = {entity: space.frame(resolved.ids) for entity, resolved in entities.items()}
    sought = own.aliases.select(pl.coalesce("alias", spelling(pl.col("name")))).to_series()
    unused = sorted({*sought}.difference(*(e.used_aliases for e in entities.values())))
    with_currency = orders.with_source(headers, sources)
    rates = daily_rates(space, with_currency, own.rates, settings.currency)
    daily = space.frame(rates)

    def orders_in(stages: Sequence[Stage]) -> Relation:
        headers, baskets = current_in(stages)
        return orders.resolved(orders.with_source(headers, sources), baskets, daily, **ids)

    by_channel = defaultdict(list)
    for stage in counted:
        by_channel[settings.sources[stage.delivery.source].channel].append(stage)
    channels = {name: orders_in(own_stages) for name, own_stages in by_channel.items()}
    currencies = rates["currency"].unique()
    loads = loads_of(space, counted, versions, every_master)
    usual, new_statuses = status_doubts(space, with_currency, settings, journal)
    for doubt in (
        *doubts,
        *new_statuses,
        *old_rate_doubts(space, orders_in(counted), rates, journal.deliveries),
        *inverted_rate_doubts(space, orders_in(counted), rates, settings.currency, journal),
        *two_name_doubts(space, channels, currencies, entities, settings, journal),
        *tax_rate_doubts(space, channels, currencies, entities["supplier"], settings, journal),
        *rejection_doubts(loads, journal.last(Booking), by_id, settings),
    ):
        questions.ask(doubt)
    scale = Scale(
        spend=_monthly_spend(space, orders_in(counted), settings) if questions.open else {},
        threshold=settings.review_threshold,
        converted=partial(in_currency, rates=own.rates, currency=settings.currency),
        described=partial(_described, by_id),
    )
    reviews = reviews_of(questions.open, scale)
    return Derived(
        counted,
        versions,
        orders.waiting(headers, baskets),
        pieces,
        masters,
        sources,
        orders_in,
        entities,
        loads,
        reconciled.corrected,
        usual,
        unused,
        rules,
        unknown_suppliers,
        respelt_categories(space, counted, loads, own.hierarchy),
        supplier_names,
        spellings(space, headers, mentions, entities),
        reviews,
    )


def _resolved(
    entity: str,
    space: Workspace,
    headers: Relation,
    mentions: pl.DataFrame,
    own: UserTables,
    journal: Journal,
    names_file: Path,
) -> Resolved:
    def buyers_of(mentions: pl.DataFrame) -> pl.DataFrame:
        return space.collect(
            orders.orders_by_buyer(
                entity, headers, space.frame(mentions.select("source", "mention", "group"))
            )
        )

    return resolve(entity, mentions, own.aliases.filter(entity=entity), journal, buyers_of, names_file)


def _monthly_spend(space: Workspace, every_order: Relation, settings: Settings) -> dict[date, Decimal]:
    spend = spend_orders(space, every_order, settings)
    return dict(
        space.collect("SELECT month, sum(total) FROM orders GROUP BY month", orders=spend).iter_rows()
    )


def _supplier_names(mentions: pl.DataFrame, suppliers: Resolved) -> pl.DataFrame:
    """Each spelling, display name, group and id of each `supplier_id`. An id that two systems use is neither's."""
    ids = suppliers.ids.rename({"id": "supplier_id"})
    mentions = mentions.join(ids, on=["source", "mention"])
    exported = mentions.select("supplier_id", name="id").drop_nulls().unique().unique("name", keep="none")
    former = suppliers.entities.select("supplier_id", name="former_ids").drop_nulls().explode("name")
    shown = (
        suppliers.entities.select("supplier_id", name=column)
        for column in ("name", "supplier_group", "supplier_id")
    )
    codes = pl.concat([exported, former]).with_columns(is_code=True)
    return pl.concat([mentions.select("supplier_id", "name"), *shown, codes], how="diagonal")


def _described(stages: dict[int, Stage], versions: list[int]) -> dict[int, str]:
    files = {
        load_id: stages[load_id] for version in versions if (load_id := version // ROWS_PER_LOAD) in stages
    }
    rows = scan(files.values(), "versions").filter(pl.col("version").is_in(versions)).collect()
    texts = {}
    for row in rows.iter_rows(named=True):
        amount = row["amount"] if row["total"] is None else row["total"]
        cells = (
            row["has_id"] and row["key"],
            row["order_date"],
            row["supplier_name"] or row["supplier_id"],
            amount is not None and f"{amount:,.2f}",
            row["status"],
        )
        place = f"{files[row['load_id']].delivery.file} row {row['first_row']}"
        texts[row["version"]] = f"{place}: {', '.join(str(cell) for cell in cells if cell)}"
    return texts
