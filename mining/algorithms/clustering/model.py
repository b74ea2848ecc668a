"""What a clustering method supplies, and the one loop that fits them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

from .points import Array, Points


class Model(Protocol):
    @property
    def centres(self) -> Array:
        """(K, d)"""
        ...

    def memberships(self, points: Points) -> Array:
        """(K, N) Each column sums to one."""
        ...

    def improved(self, points: Points) -> tuple[Self, float]:
        """The next model, and this one's loss. Losses are logarithms, so one tolerance suits any unit."""
        ...


M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Fit(Generic[M]):
    model: M
    loss: float
    iterations: int


def best_fit(starts: Iterable[M], points: Points, max_iter: int, tol: float) -> Fit[M]:
    """Iterates each start until its loss settles, and keeps the lowest."""
    return min((_converged(start, points, max_iter, tol) for start in starts), key=lambda fit: fit.loss)


def _converged(model: M, points: Points, max_iter: int, tol: float) -> Fit[M]:
    loss, change, iterations = float("inf"), float("inf"), 0
    while change > tol and iterations < max_iter:
        model, latest = model.improved(points)
        # Regularised covariances can raise the loss a little, so a rise is no reason to stop.
        loss, change, iterations = latest, abs(loss - latest), iterations + 1
    return Fit(model, loss, iterations)
