"""The hexagonal sheet on which a map's units lie."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..clustering.points import Array

MAX_DEFAULT_SIDE = 15
UNITS_PER_ROOT_ROW = 5  # The SOM Toolbox's rule: 5 √N units.
ADJACENT = 1.5  # Neighbours are 1 apart, and the next nearest √3.


def default_side(rows: int) -> int:
    return min(MAX_DEFAULT_SIDE, int(np.ceil(np.sqrt(UNITS_PER_ROOT_ROW * np.sqrt(rows)))))


def hexagonal_grid(side: int) -> Array:
    """(side², 2) Each unit's x and y. Odd rows are shifted right by a half."""
    row, column = np.divmod(np.arange(side**2), side)
    return np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2])


def adjacency(grid: Array) -> NDArray[np.bool_]:
    """(M, M) Which units touch."""
    distances = cdist(grid, grid)
    return (distances > 0) & (distances < ADJACENT)


def u_matrix(grid: Array, units: Array) -> Array:
    """(M,) Each unit's mean distance from those it touches: high on the borders between clusters."""
    return cdist(units, units).mean(axis=1, where=adjacency(grid))
