"""What drives each row's probability in a random forest."""

from typing import Any

import numpy as np
from scipy import sparse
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
    total = np.zeros(narrow.shape)
    for tree in trees:
        total += (tree.decision_path(narrow) @ _steps(tree, target)).toarray()
    return float(np.mean([tree.value[0, 0, target] for tree in trees])), total / len(trees)


def _steps(tree: Any, target: int) -> sparse.csr_array:
    """(nodes, d) The change in probability on entering each node, under the column its parent split on."""
    probability = tree.value[:, 0, target]
    splits = np.flatnonzero(tree.children_left >= 0)
    parents = np.tile(splits, 2)
    children = np.concatenate([tree.children_left[splits], tree.children_right[splits]])
    change = probability[children] - probability[parents]
    return sparse.csr_array(
        (change, (children, tree.feature[parents])), shape=(tree.node_count, tree.n_features)
    )


def top_indicators(added: np.ndarray, count: int = 3) -> np.ndarray:
    """(N, count) The columns that raise each row's probability most, and -1 where fewer than that raise it."""
    padded = np.pad(added, ((0, 0), (0, count)))
    strongest = np.argsort(-padded, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(padded, strongest, axis=1) > 0, strongest, -1)
