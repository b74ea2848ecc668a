"""Clustering any table."""

from collections.abc import Sequence

import polars as pl

from ...mining.algorithms.clustering.methods import METHODS
from ...mining.algorithms.formatting import Kinds, formatter
from ...schemas.wording import counted
from .tables import Mined, beside, chosen_columns, user_faults


def cluster(
    table: pl.DataFrame,
    *,
    method: str,
    clusters: int | None,
    max_clusters: int,
    columns: Sequence[str],
    ignore: Sequence[str],
    kinds: Kinds,
    seed: int,
) -> Mined:
    mined = Mined()
    used = table.select(chosen_columns(table, columns, ignore, kinds.columns, mined))
    with user_faults():
        estimator = METHODS[method](
            n_clusters=clusters, min_clusters=2, max_clusters=max_clusters, random_state=seed
        )
        estimator.fit(formatter(used, kinds).fit_transform(used))
    memberships = {
        f"membership_{k + 1}": column.round(6) for k, column in enumerate(estimator.memberships_.T)
    }
    labels = pl.DataFrame({"cluster": estimator.labels_ + 1} | memberships)
    criteria = pl.DataFrame(
        [
            {"clusters": k, "criterion": name, "value": value, "chosen": k == estimator.n_clusters_}
            for k, values in estimator.validity_.items()
            for name, value in values.items()
        ]
    )
    choice = "" if clusters else f", chosen by {estimator.criterion}"
    mined.sentences.append(
        f"{method} put {counted(table.height, 'row')} in {counted(estimator.n_clusters_, 'cluster')}{choice}, "
        f"using {', '.join(used.columns)}."
    )
    mined.shown["Clusters, with medians and commonest values"] = _profiles(used, labels["cluster"])
    mined.files = {"": beside(table, labels), "-criteria": criteria}
    return mined


def _profiles(used: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
    """A row for each column, so that wide tables fit the screen."""

    def typical(column: pl.Series) -> str:
        if column.dtype.is_numeric():
            return f"{column.cast(pl.Float64).median():,.6g}" if column.count() else ""
        values = column.explode() if column.dtype == pl.List else column
        return str(values.drop_nulls().cast(pl.String).mode().min() or "")

    parts = {str(label): used.filter(labels == label) for label in labels.unique().sort()}
    profiles = {label: [f"{part.height:,}", *map(typical, part)] for label, part in parts.items()}
    return pl.DataFrame({"cluster": ["rows", *used.columns]} | profiles)
