"""Which extract of a query counts: the newest, unless it has lost so much that the user must be asked."""

from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal

import polars as pl

from ....schemas.settings.sources import SourceSettings
from ....schemas.tables.inputs import TRADE_ROLES
from ....schemas.wording import listed
from ..reviews import Doubt
from ..staging import Stage, scan
from .books import with_traits

_MOST = Decimal("0.5")


def extracts_left_out(
    stages: Sequence[Stage], source: SourceSettings, currency: str, ask: Callable[[Doubt], str]
) -> set[int]:
    """`stages` are one source's. Each role has at most two extracts: the newest, and the one that it replaces."""
    extracts = [stage for stage in stages if stage.delivery.extract]
    new = {stage.delivery.role: stage for stage in extracts}
    old = {stage.delivery.role: stage for stage in extracts if stage is not new[stage.delivery.role]}
    losses = {role: loss for role in old if (loss := _loss(role, old, new))}
    left_out = dict(old)
    # One answer holds for orders and lines together.
    for roles in ([role for role in losses if role in TRADE_ROLES], *_masters(losses)):
        if not roles:
            continue
        kept, taken = (
            _valued(choice, source, currency).filter(pl.lit(roles[0] in TRADE_ROLES))
            for choice in (new | {role: old[role] for role in roles}, new)
        )
        doubt = Doubt(
            "shrunk",
            new[roles[0]].delivery,
            f"The new extract of {listed([losses[role] for role in roles])}.",
            choices={"keep": "The earlier extract stands", "remove": "The rows were deleted"},
            rows=_lost(kept, taken),
            leaving={"remove": kept},
            entering={"remove": taken},
        )
        if ask(doubt) == "keep":
            left_out |= {role: new[role] for role in roles}
    return {stage.delivery.load_id for stage in left_out.values()}


def _masters(losses: dict[str, str]) -> list[list[str]]:
    return [[role] for role in losses if role not in TRADE_ROLES]


def _loss(role: str, old: dict[str, Stage], new: dict[str, Stage]) -> str | None:
    """In words, if it is most of what the window, or else the whole extract, had."""
    delivery = new[role].delivery
    since = delivery.extract and delivery.extract.since
    (rows_before, before), (rows, now) = (_size(role, side, since) for side in (new | old, new))
    period = f" from {since} on" if since else ""
    if rows_before and not rows:
        return f"{delivery.file} has no rows{period}, where the last had {rows_before:,}"
    if now < _MOST * before:
        return f"{delivery.file} is worth {now:,.2f}{period}, where the last was worth {before:,.2f}"
    if not before and rows < _MOST * rows_before:
        return f"{delivery.file} has {rows:,} rows{period}, where the last had {rows_before:,}"
    return None


def _size(role: str, stages: dict[str, Stage], since: date | None) -> tuple[int, Decimal]:
    if role not in TRADE_ROLES:
        return scan([stages[role]], "masters").select(pl.len()).collect().item(), Decimal()
    versions = scan([stages[role]], "versions")
    if since:
        # Lines have their date from their header.
        dated = scan([stages.get("orders", stages[role])], "versions")
        if role == "lines" and "orders" in stages:
            versions = versions.join(dated.filter(pl.col("order_date") < since), on="number", how="anti")
        versions = versions.filter((pl.col("order_date") >= since).fill_null(True))
    size = versions.select(pl.col("rows").sum(), pl.coalesce("total", "amount").abs().sum())
    return size.collect().row(0)


def _valued(stages: dict[str, Stage], source: SourceSettings, currency: str) -> pl.DataFrame:
    """The orders that these extracts give. `itemised` is what their lines add up to."""

    def versions(role: str) -> pl.LazyFrame:
        return with_traits(scan([stages[role]] if role in stages else [], "versions"), source, currency)

    of_lines = versions("lines").group_by("number").agg(itemised=pl.col("amount").sum())
    orders = versions("orders" if "orders" in stages else "lines").join(of_lines, on="number", how="left")
    return orders.select(
        *("version", "number", "order_date", "currency", "itemised"),
        value=pl.coalesce("value", "itemised"),
        spend=pl.when(pl.col("value").is_null()).then(pl.col("itemised").fill_null(0)).otherwise("spend"),
    ).collect()


def _lost(kept: pl.DataFrame, taken: pl.DataFrame) -> pl.DataFrame:
    return kept.join(taken, on=["number", "value", "itemised"], how="anti", nulls_equal=True)
