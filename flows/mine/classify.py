"""Classifying any table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ...mining.algorithms.comparison import HeldOut, held_out, scores
from ...mining.algorithms.formatting import formatter
from ...mining.algorithms.indicators import top_indicators
from ...mining.algorithms.maps import NeuralGasMap
from ...schemas.errors import SettingsError
from ...schemas.wording import counted
from .tables import Mined, beside, chosen_columns, user_faults

MAX_CLASSES = 50


def classify(
    table: pl.DataFrame,
    *,
    target: str | None,
    models: Sequence[str],
    positive: str | None,
    folds: int,
    clusters: int,
    columns: Sequence[str],
    ignore: Sequence[str],
    seed: int,
) -> Mined:
    mined, target = Mined(), target or table.columns[-1]
    names = [name for name in chosen_columns(table, columns, ignore, [target], mined) if name != target]
    table = _learnable(table, target, mined)
    labels, classes = np.unique(table[target].cast(pl.String).to_numpy(), return_inverse=True)
    if positive is not None and positive not in labels:
        raise SettingsError(f"{target} is never {positive!r}. It is one of {', '.join(labels)}.")
    wanted = int(np.bincount(classes).argmin()) if positive is None else list(labels).index(positive)
    used = table.select(names)
    with user_faults():
        results = {model: held_out(model, used, classes, folds, wanted, seed) for model in models}
        groups = _groups(used, clusters, seed)
    compared = pl.DataFrame(
        {"rows": name, "size": int(among.sum()), "model": model} | scores(result, classes, among)
        for name, among in groups.items()
        for model, result in results.items()
    )
    mined.sentences.append(
        f"Predicted {target} for {counted(table.height, 'row')}, each by models that never saw it. "
        f"Probabilities and indicators are for {labels[wanted]!r}."
    )
    added = (
        {"cluster": sum(place * among for place, among in enumerate(groups.values()))} if clusters > 1 else {}
    )
    for model, result in results.items():
        added[f"{model}_prediction"] = labels[result.predictions].tolist()
        added[f"{model}_probability"] = result.probabilities[:, wanted].round(6)
        added |= _indicators(result, names)
    mined.shown["Scores"] = compared
    mined.files = {"": beside(table, pl.DataFrame(added)), "-scores": compared}
    return mined


def _learnable(table: pl.DataFrame, target: str, mined: Mined) -> pl.DataFrame:
    if table[target].n_unique() > MAX_CLASSES:
        raise SettingsError(
            f"{target} has over {MAX_CLASSES} values. Name a column of classes with --target."
        )
    kept = table.filter(pl.col(target).is_not_null() & pl.col(target).is_duplicated())
    if kept.height < table.height:
        left_out = counted(table.height - kept.height, "row")
        mined.sentences.append(f"Left out {left_out} with no {target}, or one that no other row has.")
    return kept


def _groups(used: pl.DataFrame, clusters: int, seed: int) -> dict[str, np.ndarray]:
    """All rows, and then each cluster's. The clusters never see the target."""
    groups = {"all": np.ones(used.height, dtype=bool)}
    if clusters > 1:
        labels = NeuralGasMap(clusters, random_state=seed).fit(formatter(used).fit_transform(used)).labels_
        groups |= {f"cluster {place}": labels == label for place, label in enumerate(np.unique(labels), 1)}
    return groups


def _indicators(result: HeldOut, names: list[str]) -> dict[str, pl.Series]:
    if result.contributions is None:
        return {}
    named = pl.Series([*names, None])
    ranked = top_indicators(result.contributions).T
    return {f"indicator_{place}": named.gather(columns) for place, columns in enumerate(ranked, 1)}
