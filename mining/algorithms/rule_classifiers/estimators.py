"""CBA and LC as scikit-learn classifiers."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .bitsets import packed
from .conditions import Condition, conditions_of, passing
from .pruning import pruned
from .search import search

Prediction = Literal["single", "group"]


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    outcome: Any
    support: float
    """The share of training rows that meet the conditions and have the outcome."""
    confidence: float

    def __str__(self) -> str:
        figures = f"support {self.support:.1%}, confidence {self.confidence:.1%}"
        return f"if {' and '.join(map(str, self.conditions))} then {self.outcome} ({figures})"


class _RuleClassifier(ClassifierMixin, BaseEstimator):
    _within_class: ClassVar[bool]

    def __init__(
        self,
        min_support: float = 0.05,
        min_confidence: float = 0.4,
        max_length: int = 7,
        prediction: Prediction = "single",
    ) -> None:
        self.min_support = min_support
        self.min_confidence = min_confidence
        self.max_length = max_length
        self.prediction = prediction

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        table = self._table(X, reset=True)
        self.classes_, labels = _encoded(y, table.height)
        # Rounded first, since 0.07 * 100 is a little over 7.
        min_rows = max(1, math.ceil(round(self.min_support * table.height, 9)))
        conditions = [one for column in table for one in conditions_of(column, labels, min_rows)]
        items = packed((passing([one], table) for one in conditions), table.height)
        classes = packed((labels == label for label in range(len(self.classes_))), table.height)
        found = search(items, classes, min_rows, self.min_confidence, self.max_length, self._within_class)
        kept, default = pruned(found, items, classes)
        outcomes = self.classes_.tolist()
        self.rules_ = [
            Rule(
                tuple(conditions[item] for item in np.unique(itemset)),
                outcomes[counts.argmax()],
                float(counts.max() / table.height),
                float(counts.max() / counts.sum()),
            )
            for itemset, counts in zip(found.itemsets[kept], found.counts[kept], strict=True)
        ]
        self.default_class_ = outcomes[default.argmax()]
        self.joins_, self.is_exhaustive_ = found.joins, found.is_exhaustive
        self._counts = np.vstack([found.counts[kept], default])
        return self

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The Laplace-smoothed class shares among the training rows of the rule, or rules, that decide."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        matches = np.zeros((table.height, len(self._counts)), dtype=bool)
        for place, rule in enumerate(self.rules_):
            matches[:, place] = passing(rule.conditions, table)
        matches[:, -1] = ~matches.any(axis=1)
        shares = (self._counts + 1) / (self._counts + 1).sum(axis=1, keepdims=True)
        if self.prediction == "single":
            return shares[matches.argmax(axis=1)]
        deciding = _most_confident_group(matches, self._counts)
        return deciding @ shares / deciding.sum(axis=1, keepdims=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _check_parameters(self) -> None:
        if not (0 < self.min_support <= 1 and 0 <= self.min_confidence <= 1):
            raise ValueError(
                "min_support and min_confidence are shares, such as 0.05; support is above zero."
            )
        if self.max_length < 1:
            raise ValueError(f"max_length must be 1 or more, not {self.max_length}.")
        if self.prediction not in ("single", "group"):
            raise ValueError(f"prediction must be 'single' or 'group', not {self.prediction!r}.")

    def _table(self, X: Any, reset: bool) -> pl.DataFrame:
        if not isinstance(X, pl.DataFrame | pd.DataFrame):
            X = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        if len(X.shape) != 2 or 0 in X.shape:
            raise ValueError(f"X must be a table of one or more rows and columns; its shape is {X.shape}.")
        validate_data(self, X, reset=reset, skip_check_array=True)  # pyright: ignore[reportArgumentType]
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
        table = X if isinstance(X, pl.DataFrame) else _from_pandas(pd.DataFrame(X))
        return table.rename(dict(zip(table.columns, names, strict=True)))


class CBAClassifier(_RuleClassifier):
    """Classification Based on Associations (Liu, Hsu and Ma, 1998), on mixed columns with gaps.

    `prediction="single"` follows the best rule that a row meets; `"group"` takes the class whose matching
    rules have the highest mean confidence. Fitting sets `rules_` (best first), `default_class_`, `joins_`
    (for each iteration) and `is_exhaustive_`, which is false if the search met its limit on joins.
    """

    _within_class = False


class LCClassifier(_RuleClassifier):
    """Looking at the Class: CBA that joins only itemsets of one class, and predicts by groups of rules."""

    _within_class = True

    def __init__(
        self,
        min_support: float = 0.05,
        min_confidence: float = 0.4,
        max_length: int = 7,
        prediction: Prediction = "group",
    ) -> None:
        super().__init__(min_support, min_confidence, max_length, prediction)


def _from_pandas(frame: pd.DataFrame) -> pl.DataFrame:
    typed = frame.infer_objects().convert_dtypes()
    mixed = [name for name, dtype in typed.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    kinds = {"decimal": "Float64", "date": "datetime64[us]"}
    dtypes = {name: kinds.get(pd.api.types.infer_dtype(typed[name]), "string") for name in mixed}
    return pl.from_pandas(typed.astype(dtypes))


def _encoded(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    y = column_or_1d(y, warn=True)
    if len(y) != rows or np.any(pd.isna(y)):
        raise ValueError(f"y must give a class, and no gap, for each of the {rows:,} rows of X.")
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def _most_confident_group(matches: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of each row's matching rules, those of the class with the highest mean confidence."""
    labels, confidences = counts.argmax(axis=1), counts.max(axis=1) / counts.sum(axis=1)
    of_class = np.eye(counts.shape[1])[labels]
    means = matches @ (of_class * confidences[:, None]) / (matches @ of_class).clip(1)
    # Rounded so that equal means tie, and the first class wins.
    return matches & (labels == means.round(12).argmax(axis=1, keepdims=True))
