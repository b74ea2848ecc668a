"""The LC paper's data sets, and the folds on which they are scored."""

import numpy as np
import polars as pl
from sklearn.model_selection import PredefinedSplit, cross_val_score

SHUFFLES = 3


def load(path):
    rows = pl.read_csv(path, infer_schema_length=None).drop("animal", strict=False)
    return rows[:, :-1], rows[:, -1].to_numpy()


def ten_fold_accuracy(classifier, X, y, seed):
    """Stratified by dealing the rows out class by class; StratifiedKFold refuses weather's 14 rows."""
    dealt = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    stratified = PredefinedSplit(np.argsort(dealt) % 10)
    return cross_val_score(classifier(), X, y, cv=stratified, error_score="raise").mean()
