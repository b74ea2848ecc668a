"""Posts each source's deliveries in order, and lists the versions that are not simply new and standing."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ....schemas.settings.project import Settings
from ....schemas.settings.sources import SourceSettings
from ....schemas.tables.inputs import TRADE_ROLES
from ....schemas.wording import listed
from ..reviews import Doubt
from ..shapes import as_json
from ..staging import Stage, scan
from .baskets import with_headers
from .books import Books, with_traits
from .delivery import posted
from .order_ids import with_order_ids
from .posting import Posting
from .renumbered import may_be_renumbered
from .snapshots import extracts_left_out

Ask = Callable[[Doubt], str]


@dataclass(frozen=True)
class Reconciled:
    statuses: pl.DataFrame
    """version, stands, is_known, is_overlap and order_id, wherever one of them is out of the ordinary."""
    pieces: pl.DataFrame
    """For the orders whose lines came in several files: each version, the `lead` that stands for the order,
    the order's `amount`, `unpriced` lines, `contract` and `dimensions`, and the `lines_before` and
    `unpriced_before` this piece."""
    corrected: list[int]
    """The deliveries that had an order changed or removed."""
    left_out: set[int]
    """The deliveries that count for nothing: another source has them, they only came back, or they are
    extracts that another stands in for."""


def reconcile(stages: Sequence[Stage], settings: Settings, ask: Ask) -> Reconciled:
    replay = _Replay(settings, ask, {stage.delivery.load_id: stage.delivery.file for stage in stages})
    for name, source in settings.sources.items():
        own = [stage for stage in stages if stage.delivery.source == name]
        replay.left_out |= extracts_left_out(own, source, settings.currency, ask)
    stages = [
        s for s in stages if s.delivery.role in TRADE_ROLES and s.delivery.load_id not in replay.left_out
    ]
    replay.settle_claims(stages)
    empty = with_traits(
        scan([], "versions"), next(iter(settings.sources.values())), settings.currency
    ).collect()
    empty = empty.with_columns(stands=True, order_id="key")
    statuses, pieces = [_statuses(empty)], [_pieces(empty, [], [])]
    for name, source in settings.sources.items():
        own = [s for s in stages if s.delivery.source == name and s.delivery.load_id not in replay.left_out]
        for versions in replay.source(source, own) if _may_overlap(source, own) else ():
            statuses.append(_statuses(versions))
            pieces.append(_pieces(versions, own, [*source.lines.dimensions] if source.lines else []))
    return Reconciled(pl.concat(statuses), pl.concat(pieces), sorted(replay.corrected), replay.left_out)


class _Replay:
    def __init__(self, settings: Settings, ask: Ask, files: dict[int, str]) -> None:
        self._settings, self._ask, self._files = settings, ask, files
        self.corrected: set[int] = set()
        self.left_out: set[int] = set()

    def settle_claims(self, stages: Sequence[Stage]) -> None:
        """A file that two sources read would count in both, unless each reads a sheet of its own."""
        by_bytes = defaultdict(list)
        for stage in stages:
            by_bytes[stage.delivery.sha256, stage.delivery.role].append(stage)
        for claims in by_bytes.values():
            sheets = {
                s.delivery.source: self._settings.sources[s.delivery.source].exports[s.delivery.role].sheet
                for s in claims
            }
            if len(sheets) < 2 or (None not in sheets.values() and len({*sheets.values()}) == len(sheets)):
                continue
            rows = {stage.delivery.source: self._versions(stage) for stage in claims}
            delivery = claims[-1].delivery
            if rows[delivery.source].is_empty():
                continue
            doubt = Doubt(
                "two_sources",
                delivery,
                f"{delivery.file} matches the `files` of {listed(list(sheets))}, and would count in each.",
                choices={"all": "It counts in each"}
                | {name: f"It counts in {name} alone" for name in sheets},
                rows=rows[delivery.source],
                leaving={name: pl.concat(rows[other] for other in rows if other != name) for name in rows},
                topic=f"two_sources: {', '.join(sorted(sheets))}",
            )
            if (choice := self._ask(doubt)) in sheets:
                self.left_out |= {
                    stage.delivery.load_id for stage in claims if stage.delivery.source != choice
                }

    def source(self, source: SourceSettings, stages: Sequence[Stage]) -> Iterator[pl.DataFrame]:
        """Every version in each role, with `stands` and `order_id`."""
        empty = with_traits(scan([], "versions"), source, self._settings.currency).collect()
        orders, lines = ([stage for stage in stages if stage.delivery.role == role] for role in TRADE_ROLES)
        baskets = pl.concat([empty, *map(self._versions, lines)])
        if not (source.orders and source.lines):
            yield with_order_ids(
                self._role(source, stages, pl.concat([baskets, *map(self._versions, orders)]))
            )
            return
        headers = _with_value_of_lines(pl.concat([empty, *map(self._versions, orders)]), baskets)
        yield (headers := with_order_ids(self._role(source, orders, headers)))
        baskets = self._role(source, lines, with_headers(baskets, headers))
        # Lines that are not spend speak for their order only where it has no others.
        stands, is_spend = pl.col("stands") & ~pl.col("is_orphan"), pl.col("is_spend")
        is_overruled = ~is_spend & pl.col("order").is_in(pl.col("order").filter(stands, is_spend).implode())
        yield baskets.with_columns(order_id="key", stands=stands & ~is_overruled)

    def _versions(self, stage: Stage) -> pl.DataFrame:
        source = self._settings.sources[stage.delivery.source]
        return with_traits(scan([stage], "versions"), source, self._settings.currency).collect()

    def _role(self, source: SourceSettings, stages: Sequence[Stage], versions: pl.DataFrame) -> pl.DataFrame:
        books, by_load = Books(versions.clear()), versions.partition_by("load_id", as_dict=True)
        for stage in (stage for stage in stages if (stage.delivery.load_id,) in by_load):
            delivery, rejected = stage.delivery, _rejected_ids(stage)
            # An extract meets earlier deliveries only where the source had files before.
            mode = "replace" if delivery.extract else source.exports[delivery.role].load
            posting = Posting(
                books, delivery, by_load.pop((delivery.load_id,)), mode, self._ask, self._files, rejected
            )
            if updated := posted(posting, source):
                books = updated
            else:
                self.left_out.add(delivery.load_id)
        self.corrected |= books.corrected
        return books.everything()


def _rejected_ids(stage: Stage) -> pl.Series:
    if not (file := stage.file("rejected")).exists():
        return pl.Series(dtype=pl.String)
    return pl.read_parquet(file, columns=["order_id"], glob=False).to_series()


def _may_overlap(source: SourceSettings, stages: Sequence[Stage]) -> bool:
    """Most sources never repeat an id, and need not be held in memory to be compared."""
    if any(s.delivery.repeats or source.exports[s.delivery.role].load == "replace" for s in stages):
        return True
    if len({bool(stage.delivery.extract) for stage in stages}) > 1:
        return True
    roles = [scan([s for s in stages if s.delivery.role == role], "versions") for role in TRADE_ROLES]
    if any(ids.select(pl.col("number").n_unique() < pl.len()).collect().item() for ids in roles):
        return True
    dated = [s for s in stages if s.delivery.role == ("orders" if source.orders else "lines")]
    if len(dated) > 1 and may_be_renumbered(scan(dated, "versions")):
        return True
    ids, key = scan(stages, "versions"), pl.col("key")
    may_differ = key.str.contains(r"^0|\p{Ll}").any()
    are_named, may_be_respelt = ids.select(pl.col("has_id").all(), may_differ).collect().row(0)
    if len(stages) > 1 and not are_named:
        return True
    # Lines may spell their order's id in another case than its header, or with other leading zeros.
    is_respelt = pl.col("number").n_unique() < key.hash().n_unique()
    return bool(source.orders and source.lines and may_be_respelt) and ids.select(is_respelt).collect().item()


def _with_value_of_lines(headers: pl.DataFrame, baskets: pl.DataFrame) -> pl.DataFrame:
    """What is at stake with a header that states no total is about what its lines add up to."""
    if not headers["total"].has_nulls():
        return headers
    amounts = baskets.unique("number", keep="last").select("number", of_lines="amount")
    joined = headers.join(amounts, on="number", how="left", maintain_order="left")
    spend = pl.when(pl.col("total").is_null()).then(pl.col("of_lines").fill_null(0)).otherwise("spend")
    return joined.with_columns(spend=spend).drop("of_lines")


def _statuses(versions: pl.DataFrame) -> pl.DataFrame:
    exported = pl.col("exported_key")
    unusual = ~pl.col("stands") | pl.col("is_known") | pl.col("is_overlap") | (pl.col("order_id") != exported)
    columns = ("version", "stands", "is_known", "is_overlap", "order_id")
    return versions.select(pl.col(columns).filter(unusual))


def _pieces(versions: pl.DataFrame, stages: Sequence[Stage], dimensions: list[str]) -> pl.DataFrame:
    def agreed(value: pl.Expr) -> pl.Expr:
        return pl.when(value.n_unique().over("order") == 1).then(value)

    pieces = versions.filter("stands").filter(pl.col("order").is_duplicated())
    loads = {*pieces["load_id"]}
    staged = scan([stage for stage in stages if stage.delivery.load_id in loads], "versions")
    values = [agreed(pl.col("dimensions").str.json_path_match(f"$.{n}")).alias(n) for n in dimensions]
    return (
        pieces.join(staged.select("version", "contract", "dimensions").collect(), on="version")
        .sort("version")
        .select(
            "version",
            lead=pl.col("version").first().over("order"),
            amount=pl.when(pl.col("amount").count() > 0).then(pl.col("amount").sum()).over("order"),
            unpriced=pl.col("unpriced").sum().over("order"),
            contract=agreed(pl.col("contract")),
            dimensions=as_json(values),
            lines_before=(pl.col("rows").cum_sum() - pl.col("rows")).over("order"),
            unpriced_before=(pl.col("unpriced").cum_sum() - pl.col("unpriced")).over("order"),
        )
    )
