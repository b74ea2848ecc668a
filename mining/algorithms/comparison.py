"""Cluster, then classify: classifiers compared out of fold, overall and within each cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from .formatting import formatter, source_columns
from .indicators import contributions
from .rule_classifiers.estimators import CBAClassifier, LCClassifier

_ON_MATRICES: dict[str, Callable[[int], Any]] = {
    "logistic": lambda seed: LogisticRegression(max_iter=1000),
    "cart": lambda seed: DecisionTreeClassifier(min_samples_leaf=5, random_state=seed),
    "forest": lambda seed: RandomForestClassifier(min_samples_leaf=2, random_state=seed),
    "neural": lambda seed: MLPClassifier((16,), solver="lbfgs", alpha=3.0, max_iter=2000, random_state=seed),
}
_ON_TABLES = {"cba": CBAClassifier, "lc": LCClassifier}


@dataclass(frozen=True)
class HeldOut:
    """What one kind of model says of each row when fitted without it."""

    probabilities: np.ndarray
    """(N, classes)"""
    predictions: np.ndarray
    contributions: np.ndarray | None
    """(N, columns of the table) toward the positive class; only a forest has them."""


def held_out(
    model: str, table: pl.DataFrame, classes: np.ndarray, folds: int, positive: int, seed: int
) -> HeldOut:
    """`classes` count from 0. Binning, imputing and scaling are all fitted inside the folds."""
    probabilities, predictions = np.zeros((len(classes), classes.max() + 1)), np.zeros_like(classes)
    added = np.zeros(table.shape) if model == "forest" else None
    for train, test in _splits(classes, folds, seed):
        fitted = _unfitted(model, table[train], seed).fit(table[train], classes[train])
        probabilities[np.ix_(test, fitted.classes_)] = fitted.predict_proba(table[test])
        predictions[test] = fitted.predict(table[test])
        if added is not None:
            added[test] = _by_source_column(fitted, table[test], list(fitted.classes_).index(positive))
    return HeldOut(probabilities, predictions, added)


def scores(result: HeldOut, classes: np.ndarray, among: np.ndarray) -> dict[str, float | None]:
    """Over the rows where `among` holds. AUC is the mean of each class against the rest, if there are two."""
    truth, present = classes[among], np.unique(classes[among])
    areas = [
        roc_auc_score(truth == one, result.probabilities[among, one]) for one in present if len(present) > 1
    ]
    return {
        "roc_auc": float(np.mean(areas)) if areas else None,
        "accuracy": float(np.mean(result.predictions[among] == truth)),
    }


def _splits(classes: np.ndarray, folds: int, seed: int) -> Iterator[Sequence[np.ndarray]]:
    sizes = np.bincount(classes)
    if folds < 2 or len(sizes) < 2 or sizes.min() < 2:
        raise ValueError(
            "Cross-validation needs two or more folds, and two or more classes of two or more rows."
        )
    # A fold without some class would have its probabilities on another scale.
    splitter = StratifiedKFold(min(folds, sizes.min()), shuffle=True, random_state=seed)
    return splitter.split(classes, classes)


def _unfitted(model: str, table: pl.DataFrame, seed: int) -> Any:
    if model in _ON_TABLES:
        return _ON_TABLES[model]()
    return Pipeline([("format", formatter(table)), ("classify", _ON_MATRICES[model](seed))])


def _by_source_column(fitted: Pipeline, table: pl.DataFrame, positive: int) -> np.ndarray:
    """A category's many 0/1 columns count as one."""
    _, added = contributions(fitted.named_steps["classify"], fitted["format"].transform(table), positive)
    return added @ np.eye(table.width)[source_columns(fitted["format"])]
