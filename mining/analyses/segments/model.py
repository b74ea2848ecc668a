"""A segment model, in one form for every clustering method, and its round trip through rows."""

from dataclasses import asdict, dataclass, fields
from datetime import date
from typing import Self

import numpy as np
import polars as pl

from ....schemas.step import Outputs
from ....schemas.table import FLOAT_DECIMALS
from ....schemas.tables.segments import CLUSTER_VALIDITY, SEGMENT_CENTRES, SEGMENT_MODELS
from ...algorithms.clustering.gaussians import Gaussians
from ...algorithms.clustering.points import Array, Points
from ...algorithms.clustering.prototypes import Prototypes

# z-scores would blow a trait that hardly varies up into one that decides segments.
SMALLEST_SCALE = 0.2


@dataclass(frozen=True)
class Scaling:
    """z-scores of log(1 + trait), so that giants do not decide everything."""

    traits: list[str]
    means: list[float]
    scales: list[float]

    @classmethod
    def of(cls, population: pl.DataFrame, traits: list[str]) -> Self:
        logs = np.log1p(population.select(traits).to_numpy())
        scales = np.maximum(logs.std(axis=0), SMALLEST_SCALE)
        return cls(traits, _stored(logs.mean(axis=0)), _stored(scales))

    def apply(self, population: pl.DataFrame) -> Array:
        return (np.log1p(population.select(self.traits).to_numpy()) - self.means) / self.scales


@dataclass(frozen=True)
class Segmenter:
    scaling: Scaling
    centres: pl.DataFrame
    """Rows of SEGMENT_CENTRES, in order. Several centres may belong to one segment."""

    def assign(self, population: pl.DataFrame) -> pl.DataFrame:
        """Adds segment_id, name, membership, and misfit: the squared distance from the best centre."""
        rows = self.scaling.apply(population)
        clusters = self._clusters()
        by_centre = clusters.memberships(Points(rows, origin=np.zeros(rows.shape[1])))
        distances = clusters.squared_distances(rows)
        segments = self.centres.select("segment_id", "name").unique(maintain_order=True)
        belongs = segments["segment_id"].to_numpy()[:, None] == self.centres["segment_id"].to_numpy()
        by_segment = belongs @ by_centre
        return population.hstack(segments[by_segment.argmax(axis=0)]).with_columns(
            membership=by_segment.max(axis=0),
            misfit=distances[by_centre.argmax(axis=0), np.arange(len(rows))],
        )

    def _clusters(self) -> Gaussians | Prototypes:
        positions = np.array(self.centres["position"].to_list())
        if self.centres["covariance"].has_nulls():
            return Prototypes(positions)
        covariances = np.reshape(self.centres["covariance"].to_list(), (*positions.shape, -1))
        return Gaussians(self.centres["weight"].to_numpy(), positions, covariances)


@dataclass(frozen=True)
class Baseline:
    """How things stood at the fit, against which later months are judged."""

    method: str
    fitted_month: date
    reason: str
    orders: int
    largest_share: float
    misfit: float


@dataclass(frozen=True)
class SegmentModel:
    segmenter: Segmenter
    baseline: Baseline
    validity: pl.DataFrame

    @classmethod
    def from_rows(cls, model: pl.DataFrame, centres: pl.DataFrame, validity: pl.DataFrame) -> Self:
        row = model.row(0, named=True)
        scaling = Scaling(row["traits"], row["means"], row["scales"])
        baseline = Baseline(**{field.name: row[field.name] for field in fields(Baseline)})
        return cls(Segmenter(scaling, centres.sort("centre")), baseline, validity)

    def to_rows(self) -> Outputs:
        return {
            SEGMENT_MODELS: pl.DataFrame([asdict(self.baseline) | asdict(self.segmenter.scaling)]),
            SEGMENT_CENTRES: self.segmenter.centres,
            CLUSTER_VALIDITY: self.validity,
        }


def centre_rows(clusters: Gaussians | Prototypes) -> pl.DataFrame:
    """Each centre as its own segment, so far known only by number."""
    shaped = isinstance(clusters, Gaussians)
    count = len(clusters.centres)
    return pl.DataFrame(
        {
            "position": _stored(clusters.centres),
            "weight": _stored(clusters.weights) if shaped else None,
            "covariance": _stored(clusters.covariances.reshape(count, -1)) if shaped else None,
            "centre": range(count),
        }
    ).with_columns(segment_id=pl.col("centre"), name=pl.col("centre"))


def _stored(values: Array) -> list:
    """Rounded before first use, so that a model labels alike in the month of its fit and when read back."""
    return values.round(FLOAT_DECIMALS).tolist()
