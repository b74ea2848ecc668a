"""When to fit a new model, and the recipe that suits purchasing data."""

import numpy as np
import polars as pl

from ....schemas.settings.segments import SegmentSettings
from ....schemas.table import FLOAT_DECIMALS
from ...algorithms.clustering.model import Model
from ...algorithms.clustering.points import Array
from .model import SegmentModel
from .naming import any_name_misleads

# Purchasing traits are full of ties, onto which unregularised covariances collapse.
RIDGE = 0.02
PRESETS = {
    "ufp-onc": {
        "init": "fcm",
        "criterion": "fuzzy_hypervolume",
        "pooled_prior": 0.0,
        "shrinkage": 0.3,
        "ridge": RIDGE,
        "tol": 1e-4,
    },
    "em": {"ridge": RIDGE, "n_init": 5},
}
CRITERION_DIGITS = 8
SAMPLE_ROWS = 5000
ENTITIES_PER_SEGMENT = 8


class InseparableError(Exception):
    """Why a population gets no segments this month."""


def misfit(members: pl.DataFrame) -> float:
    return round(float(members["misfit"].to_numpy().mean()), FLOAT_DECIMALS)


def largest_share(members: pl.DataFrame) -> float:
    return round(max(members["segment_id"].unique_counts()) / members.height, FLOAT_DECIMALS)


def reason_to_refit(
    model: SegmentModel, members: pl.DataFrame, entity: str, settings: SegmentSettings
) -> str | None:
    """Why `model` no longer fits, given how it assigns this month's `members`."""
    then, limit = model.baseline, 1 + settings.refit_tolerance
    if then.method != settings.method:
        return "the method had been changed"
    # A model made from a few noisy months can go on fitting, and still split what belongs together.
    if members["orders"].sum() >= 2 * then.orders:
        return "there were twice as many orders to learn from"
    if members["segment_id"].n_unique() < model.segmenter.centres["segment_id"].n_unique():
        return "a segment had emptied"
    if largest_share(members) > settings.max_share >= then.largest_share:
        return "a segment had grown too large"
    if misfit(members) > then.misfit * limit:
        return "members had drifted from their centres"
    if misfit(members) < then.misfit / limit:
        return "segments had become tighter than the model"
    # A small segment can drift far without moving the mean.
    if any_name_misleads(members, model.segmenter.scaling, entity):
        return "a segment no longer matched its name"
    return None


def fitting_sample(population: pl.DataFrame) -> pl.DataFrame:
    return population[np.random.default_rng(0).permutation(population.height)[:SAMPLE_ROWS]]


def fit_clusters(rows: Array, settings: SegmentSettings) -> tuple[Model, pl.DataFrame]:
    """The best clusters without a giant among them, and the criteria for each K tried."""
    # Loads scikit-learn, which a month without a refit does not need.
    from ...algorithms.clustering.methods import METHODS

    most = int(np.clip(len(rows) // ENTITIES_PER_SEGMENT, settings.min_segments, settings.max_segments))
    preset = PRESETS.get(settings.method, {})
    search = METHODS[settings.method](min_clusters=settings.min_segments, max_clusters=most, **preset)
    try:
        search.fit(rows)
    except ValueError as error:
        raise InseparableError(
            f"No segments: {settings.method} could not form {settings.min_segments} groups. Choose another "
            f"segments.method or lower segments.min_segments. It said: {error}"
        ) from error

    def faults(clusters: int) -> tuple[bool, bool]:
        sizes = search.candidates_[clusters].sizes
        return not sizes.all(), sizes.max() > settings.max_share * len(rows)

    chosen = min(search.ranked(), key=faults)
    validity = [
        {"clusters": clusters, "criterion": criterion, "value": value, "chosen": clusters == chosen}
        for clusters, criteria in search.validity_.items()
        for criterion, value in criteria.items()
    ]
    # Some criteria run to billions, where the last digits depend on the number of threads.
    rounded = pl.DataFrame(validity).with_columns(pl.col("value").round_sig_figs(CRITERION_DIGITS))
    return search.candidates_[chosen].fit.model, rounded
