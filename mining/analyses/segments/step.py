"""The step: for each entity and basis, keep or refit the model, and assign this month's members."""

from collections import defaultdict
from dataclasses import dataclass, replace

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.segments import SegmentSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.table import Table
from ....schemas.tables.features import PANELS
from ....schemas.tables.shared import MODEL_SCORES
from ...features.internal import SUPPLIER_NAMES, internal_ids
from .fitting import (
    InseparableError,
    fit_clusters,
    fitting_sample,
    has_room_for_giants,
    largest_share,
    misfit,
    reason_to_refit,
)
from .model import Baseline, Scaling, Segmenter, SegmentModel, centre_rows
from .naming import lasting_names, names_hold, renamed
from .rows import moves, profiles, transitions, with_origins
from .scores import scores, spend_explained
from .tables import (
    CLUSTER_VALIDITY,
    SEGMENT_CENTRES,
    SEGMENT_MEMBERS,
    SEGMENT_MODELS,
    SEGMENT_TRANSITIONS,
    SEGMENTS,
    topic_of,
)
from .traits import PANEL_READS, TRAITS, population_of, usual_order, with_ratios
from .words import GIANT, TOP_SPEND, segment_id


@step(
    reads={
        **PANEL_READS,
        "models": Read(SEGMENT_MODELS, before=True),
        "centres": Read(SEGMENT_CENTRES, before=True),
        "validity": Read(CLUSTER_VALIDITY, before=True),
        "members": Read(SEGMENT_MEMBERS, ("entity", "basis", "entity_id", "segment_id"), before=True),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=(
        SEGMENTS,
        SEGMENT_MEMBERS,
        SEGMENT_TRANSITIONS,
        CLUSTER_VALIDITY,
        SEGMENT_MODELS,
        SEGMENT_CENTRES,
        MODEL_SCORES,
    ),
    settings=("segments", "internal_suppliers"),
)
def segments(
    month: Month,
    segments: SegmentSettings,
    internal_suppliers: tuple[str, ...],
    models: pl.DataFrame,
    centres: pl.DataFrame,
    validity: pl.DataFrame,
    members: pl.DataFrame,
    suppliers: pl.DataFrame,
    **panels: pl.DataFrame,
) -> Outputs:
    parts: dict[Table, list[pl.LazyFrame]] = defaultdict(list)
    reasons, is_internal = {}, pl.col("entity_id").is_in(internal_ids(suppliers, internal_suppliers))
    for basis in TRAITS:
        populations = {entity: population_of(month, panels, entity, basis) for entity in PANELS}
        populations["supplier"] = populations["supplier"].remove(is_internal)
        usual = usual_order(populations.values())
        for entity, population in populations.items():
            job = Segmentation(month, entity, basis, *_giants_apart(population, usual, segments), segments)
            is_own = (pl.col("entity") == entity) & (pl.col("basis") == basis)
            *state, last_month = (rows.filter(is_own) for rows in (models, centres, validity, members))
            model = None if state[0].is_empty() else SegmentModel.from_rows(*state)
            try:
                outputs = job.outputs(model, last_month)
            except InseparableError as reason:
                reasons[topic_of(entity, basis)] = str(reason)
                # The model waits, so that ids and names outlast a thin spell.
                outputs = model.to_rows() if model else {}
            for table, rows in outputs.items():
                parts[table].append(rows.lazy().with_columns(entity=pl.lit(entity), basis=pl.lit(basis)))
    whole = {table: pl.concat(frames, how="diagonal_relaxed").collect() for table, frames in parts.items()}
    return whole | notes(reasons)


def _giants_apart(
    population: pl.DataFrame, usual_order: float | None, settings: SegmentSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Those to cluster, and the giants in their segment. They are too few for any method to be sure to see."""
    rows = with_ratios(population, usual_order)
    is_giant = (pl.col("spend_ratio") >= GIANT).fill_null(False) & has_room_for_giants(settings)
    return rows.filter(~is_giant), rows.filter(is_giant).with_columns(
        segment_id=pl.lit(segment_id(TOP_SPEND)),
        name=pl.lit(TOP_SPEND),
        membership=1.0,
        misfit=pl.lit(None, pl.Float64),
        fits_none=False,
    )


@dataclass(frozen=True)
class Segmentation:
    """One month's work for one entity and basis."""

    month: Month
    entity: str
    basis: str
    population: pl.DataFrame
    """Without the giants."""
    giants: pl.DataFrame
    settings: SegmentSettings

    def _obstacle(self) -> str | None:
        count, settings = self.population.height + self.giants.height, self.settings
        if count < settings.min_entities:
            found = f"there are {count}" if count > 1 else f"the {self.entity} column names {count or 'none'}"
            return f"Segments take at least {settings.min_entities} with an order in the period, and {found}."
        if fitting_sample(self.population[TRAITS[self.basis]]).n_unique() < settings.min_segments:
            return f"No segments: all {count} trade too much alike to form {settings.min_segments} groups."
        return None

    def outputs(self, model: SegmentModel | None, last_month: pl.DataFrame) -> Outputs:
        if obstacle := self._obstacle():
            raise InseparableError(obstacle)
        previous = self.population.join(last_month, on="entity_id", how="left", maintain_order="left")
        kept = model.segmenter.assign(self.population, previous["segment_id"]) if model else None
        by_old_model = None if kept is None else self._with_giants(kept)
        if model is None or kept is None or by_old_model is None:
            model, members = self._fitted("there was no model yet", None)
        elif reason := reason_to_refit(model, by_old_model, self.settings):
            model, members = self._fitted(reason, kept["name"])
        elif names_hold(kept, self.entity):
            members = by_old_model
        else:
            names = lasting_names(kept, self.entity, kept["name"])
            segmenter = replace(model.segmenter, centres=renamed(model.segmenter.centres, names))
            model, members = replace(model, segmenter=segmenter), self._with_giants(renamed(kept, names))
        outputs = {SEGMENTS: profiles(members, self.entity, TRAITS[self.basis]), SEGMENT_MEMBERS: members}
        if self.basis == "monthly":
            outputs[MODEL_SCORES] = scores(self.month, self.entity, members, last_month)
        if self.basis == "monthly" and by_old_model is not None and not last_month.is_empty():
            moved = moves(last_month, members, by_old_model)
            outputs |= {
                SEGMENT_TRANSITIONS: transitions(moved),
                SEGMENT_MEMBERS: with_origins(members, moved),
            }
        return outputs | model.to_rows()

    def _with_giants(self, clustered: pl.DataFrame) -> pl.DataFrame:
        return pl.concat([clustered, self.giants])

    def _fitted(self, reason: str, old_names: pl.Series | None) -> tuple[SegmentModel, pl.DataFrame]:
        """A new model, and the members as it assigns them."""
        scaling = Scaling.of(self.population, list(TRAITS[self.basis]))
        clusters, validity = fit_clusters(fitting_sample(self.population), scaling, self.settings)
        centres = centre_rows(clusters)
        members = Segmenter(scaling, centres).assign(self.population)
        # A centre that wins nobody is no segment.
        centres = centres.filter(pl.col("segment_id").is_in(members["segment_id"].implode()))
        segmenter = Segmenter(scaling, renamed(centres, lasting_names(members, self.entity, old_names)))
        members = self._with_giants(segmenter.assign(self.population))
        orders = int(members["orders"].sum())
        baseline = Baseline(
            self.settings.method,
            self.month.first_day,
            reason,
            orders,
            largest_share(members),
            misfit(members),
            spend_explained(members),
        )
        return SegmentModel(segmenter, baseline, validity), members
