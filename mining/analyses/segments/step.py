"""The step: for each entity and basis, keep or refit the model, and assign this month's members."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.segments import SegmentSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.table import Table
from ....schemas.tables.features import PANELS
from .fitting import InseparableError, fit_clusters, fitting_sample, largest_share, misfit, reason_to_refit
from .model import Baseline, Scaling, Segmenter, SegmentModel, centre_rows
from .naming import named
from .rows import moves, profiles, transitions, with_origins
from .tables import (
    CLUSTER_VALIDITY,
    SEGMENT_CENTRES,
    SEGMENT_MEMBERS,
    SEGMENT_MODELS,
    SEGMENT_TRANSITIONS,
    SEGMENTS,
    topic_of,
)
from .traits import PANEL_COLUMNS, TRAITS, WINDOW_MONTHS, populations


@step(
    reads={
        **{
            entity: Read(panel, (f"{entity}_id", *PANEL_COLUMNS), months=WINDOW_MONTHS)
            for entity, panel in PANELS.items()
        },
        "models": Read(SEGMENT_MODELS, before=True),
        "centres": Read(SEGMENT_CENTRES, before=True),
        "validity": Read(CLUSTER_VALIDITY, before=True),
        "members": Read(SEGMENT_MEMBERS, ("entity", "basis", "entity_id", "segment_id"), before=True),
    },
    writes=(
        SEGMENTS,
        SEGMENT_MEMBERS,
        SEGMENT_TRANSITIONS,
        CLUSTER_VALIDITY,
        SEGMENT_MODELS,
        SEGMENT_CENTRES,
    ),
    settings=("segments",),
)
def segments(
    month: Month,
    segments: SegmentSettings,
    models: pl.DataFrame,
    centres: pl.DataFrame,
    validity: pl.DataFrame,
    members: pl.DataFrame,
    **panels: pl.DataFrame,
) -> Outputs:
    parts: dict[Table, list[pl.DataFrame]] = defaultdict(list)
    reasons = {}
    for entity, panel in panels.items():
        for basis, population in populations(panel, entity, month).items():
            job = Segmentation(month, entity, basis, population, segments)
            state = [rows.filter(entity=entity, basis=basis) for rows in (models, centres, validity)]
            model = None if state[0].is_empty() else SegmentModel.from_rows(*state)
            try:
                outputs = job.outputs(model, members.filter(entity=entity, basis=basis))
            except InseparableError as reason:
                reasons[topic_of(entity, basis)] = str(reason)
                # The model waits, so that ids and names outlast a thin spell.
                outputs = model.to_rows() if model else {}
            labels = {"month": pl.lit(month.first_day), "entity": pl.lit(entity), "basis": pl.lit(basis)}
            for table, rows in outputs.items():
                parts[table].append(table.conform(rows.with_columns(**labels)))
    return {table: pl.concat(frames) for table, frames in parts.items()} | notes(reasons)


@dataclass(frozen=True)
class Segmentation:
    """One month's work for one entity and basis."""

    month: Month
    entity: str
    basis: str
    population: pl.DataFrame
    settings: SegmentSettings

    def _obstacle(self) -> str | None:
        count, settings = self.population.height, self.settings
        if count < settings.min_entities:
            return (
                f"No segments: they need at least {settings.min_entities} (segments.min_entities), and the "
                f"{self.entity} count with an order in the period is {count}."
            )
        if fitting_sample(self.population).n_unique(TRAITS[self.basis]) < settings.min_segments:
            return f"No segments: all {count} trade too much alike to form {settings.min_segments} groups."
        return None

    def outputs(self, model: SegmentModel | None, last_month: pl.DataFrame) -> Outputs:
        if obstacle := self._obstacle():
            raise InseparableError(obstacle)
        by_old_model = model.segmenter.assign(self.population) if model else None
        if model is None or by_old_model is None:
            model, members = self._fitted("there was no model yet", None)
        elif reason := reason_to_refit(model, by_old_model, self.entity, self.settings):
            model, members = self._fitted(reason, by_old_model["name"])
        else:
            members = by_old_model
        outputs = {SEGMENTS: profiles(members, TRAITS[self.basis]), SEGMENT_MEMBERS: members}
        if self.basis == "monthly" and by_old_model is not None and not last_month.is_empty():
            moved = moves(last_month, members, by_old_model)
            outputs |= {
                SEGMENT_TRANSITIONS: transitions(moved),
                SEGMENT_MEMBERS: with_origins(members, moved),
            }
        return outputs | model.to_rows()

    def _fitted(self, reason: str, old_names: pl.Series | None) -> tuple[SegmentModel, pl.DataFrame]:
        """A new model, and the members as it assigns them."""
        scaling = Scaling.of(self.population, list(TRAITS[self.basis]))
        clusters, validity = fit_clusters(scaling.apply(fitting_sample(self.population)), self.settings)
        centres = centre_rows(clusters)
        members = Segmenter(scaling, centres).assign(self.population)
        # A centre that wins nobody is no segment.
        centres = centres.filter(pl.col("segment_id").is_in(members["segment_id"].implode()))
        segmenter = Segmenter(scaling, named(centres, members, scaling, self.entity, old_names))
        members = segmenter.assign(self.population)
        orders = int(members["orders"].sum())
        baseline = Baseline(
            self.settings.method,
            self.month.first_day,
            reason,
            orders,
            largest_share(members),
            misfit(members),
        )
        return SegmentModel(segmenter, baseline, validity), members
