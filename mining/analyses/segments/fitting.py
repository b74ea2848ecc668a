"""When to fit a new model, and the recipe that suits purchasing data."""

import numpy as np
import polars as pl

from ....schemas.settings.segments import SegmentSettings
from ....schemas.table import FLOAT_DECIMALS
from ...algorithms.clustering.model import Model
from ...algorithms.clustering.points import Points
from ...algorithms.imports import IMPORTING
from .model import Scaling, SegmentModel
from .scores import spend_explained, variance_explained

# Purchasing traits are full of ties, onto which unregularised covariances collapse.
RIDGE = 0.02
PRESETS = {
    "ufp-onc": {
        "n_init": 3,
        "pooled_prior": 0.0,
        "shrinkage": 0.7,
        "ridge": RIDGE,
        # Likelihood ignores the traits' weights. Left to converge, it trades bands of spend for ties in habits.
        "max_iter": 2,
    },
    "em": {"ridge": RIDGE, "n_init": 5},
}
CRITERION_DIGITS = 8
SAMPLE_ROWS = 5000
ENTITIES_PER_SEGMENT = 8
# A new model should explain this much more than is asked, so that it lasts.
HEADROOM = 0.05


class InseparableError(Exception):
    """Why a population gets no segments this month."""


def misfit(members: pl.DataFrame) -> float:
    return round(float(members["misfit"].drop_nulls().to_numpy().mean()), FLOAT_DECIMALS)


def largest_share(members: pl.DataFrame) -> float:
    return round(max(members["segment_id"].unique_counts()) / members.height, FLOAT_DECIMALS)


def reason_to_refit(model: SegmentModel, members: pl.DataFrame, settings: SegmentSettings) -> str | None:
    """Why `model` no longer fits, given how it assigns this month's `members`."""
    then, limit = model.baseline, 1 + settings.refit_tolerance
    if then.method != settings.method:
        return "the method had been changed"
    # A model made from a few noisy months can go on fitting, and still split what belongs together.
    if members["orders"].sum() >= 2 * then.orders:
        return "there were twice as many orders to learn from"
    if not set(model.segmenter.centres["segment_id"]) <= set(members["segment_id"].unique()):
        return "a segment had emptied"
    if largest_share(members) > settings.max_share >= then.largest_share:
        return "a segment had grown too large"
    if misfit(members) > then.misfit * limit:
        return "members had drifted from their centres"
    if misfit(members) < then.misfit / limit:
        return "segments had become tighter than the model"
    if spend_explained(members) < settings.min_variance_explained <= (then.variance_explained or 1):
        return "the segments no longer followed the money"
    return None


def has_room_for_giants(settings: SegmentSettings) -> bool:
    return settings.max_segments > settings.min_segments


def fitting_sample(population: pl.DataFrame) -> pl.DataFrame:
    return population[np.random.default_rng(0).permutation(population.height)[:SAMPLE_ROWS]]


def fit_clusters(
    sample: pl.DataFrame, scaling: Scaling, settings: SegmentSettings
) -> tuple[Model, pl.DataFrame]:
    """The best clusters that follow the money, with none too large, and the criteria for each K tried."""
    # Loads scikit-learn, which a month without a refit does not need.
    with IMPORTING:
        from ...algorithms.clustering.methods import METHODS

    rows, spend = scaling.apply(sample), np.log1p(sample["spend_per_year"].to_numpy())
    room = settings.max_segments - has_room_for_giants(settings)
    most = int(np.clip(len(rows) // ENTITIES_PER_SEGMENT, settings.min_segments, room))
    preset = PRESETS.get(settings.method, {})
    search = METHODS[settings.method](min_clusters=settings.min_segments, max_clusters=most, **preset)
    try:
        search.fit(rows)
    except ValueError as error:
        raise InseparableError(
            f"No segments: {settings.method} could not form {settings.min_segments} groups. Choose another "
            f"segments.method or lower segments.min_segments. It said: {error}"
        ) from error

    points = Points(rows, origin=np.zeros(rows.shape[1]))

    def faults(clusters: int) -> tuple[bool, bool, float]:
        tried = search.candidates_[clusters]
        explained = variance_explained(spend, tried.fit.model.memberships(points).argmax(axis=0))
        shortfall = max(settings.min_variance_explained + HEADROOM - explained, 0)
        return not tried.sizes.all(), tried.sizes.max() > settings.max_share * len(rows), shortfall

    chosen = min(search.ranked(), key=faults)
    validity = [
        {"clusters": clusters, "criterion": criterion, "value": value, "chosen": clusters == chosen}
        for clusters, criteria in search.validity_.items()
        for criterion, value in criteria.items()
    ]
    # Some criteria run to billions, where the last digits depend on the number of threads.
    rounded = pl.DataFrame(validity).with_columns(pl.col("value").round_sig_figs(CRITERION_DIGITS))
    return search.candidates_[chosen].fit.model, rounded
