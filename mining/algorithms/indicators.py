"""What drives each row's probability in a random forest."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier


def contributions(
    forest: RandomForestClassifier, rows: np.ndarray, target: int = 1
) -> tuple[float, np.ndarray]:
    """The forest's base rate, and (N, d) what each column adds to it on each row's way down the trees.

    Base rate plus a row's contributions is its probability of class number `target`. These are
    decision-path contributions, not Shapley values: a column is credited where the trees split on it.
    """
    trees = [estimator.tree_ for estimator in forest.estimators_]
    narrow = np.ascontiguousarray(rows, dtype=np.float32)
    total = sum((_along_paths(tree, narrow, target) for tree in trees), np.zeros(narrow.shape))
    return float(np.mean([tree.value[0, 0, target] for tree in trees])), total / len(trees)


def _along_paths(tree: Any, rows: np.ndarray, target: int) -> np.ndarray:
    """(N, d) The change in probability at each step down the tree, summed under the column split on."""
    nodes = tree.decision_path(rows).indices
    # The paths lie end to end, each starting at the root, which is node 0.
    is_root = nodes == 0
    steps = np.flatnonzero(~is_root)
    children, parents, row = nodes[steps], nodes[steps - 1], is_root.cumsum()[steps] - 1
    probability = tree.value[:, 0, target]
    cells = row * rows.shape[1] + tree.feature[parents]
    return np.bincount(cells, probability[children] - probability[parents], rows.size).reshape(rows.shape)


def top_indicators(added: np.ndarray, count: int = 3) -> np.ndarray:
    """(N, count) The columns that raise each row's probability most, and -1 where fewer than that raise it."""
    padded = np.pad(added, ((0, 0), (0, count)))
    strongest = np.argsort(-padded, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(padded, strongest, axis=1) > 0, strongest, -1)
