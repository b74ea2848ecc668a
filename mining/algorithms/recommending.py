"""Top-n recommendation from a binary users-by-items matrix, for catalogues of any length.

Among the leading items the weights are those of EASE (Steck, 2019), a ridge regression of each item on the
others. Its cost is cubic in items, so every other pair gets a sparse approximation on the same scale: from i to j,
G(i, j) / (ridge + Σₖ G(i, k)² / G(i, i)), where G counts shared users. A user's score for an item is the sum of the
weights from its own items, times the item's trend.
"""

from __future__ import annotations

from operator import matmul
from typing import Any, NamedTuple

import numpy as np

from .arrays import batches
from .imports import linalg, sparse

NEIGHBOURS = 40
"""How many related items each item keeps."""
BLOCK_CELLS = 1_000_000
"""About how many numbers are worked on at a time, which bounds memory."""
DENSE_CELLS = 8
"""A product is taken as dense where it has fewer cells than this for each term."""
SCORE_DECIMALS = 9
"""Scores are rounded before ranking, so that the order of a sum cannot settle a tie."""
TREND_PRIOR = 5
"""How many recent users an item needs before its own trend counts for half."""
POPULARITY_WEIGHT = 1e-4
"""Small enough to matter only where a user's own items say nothing."""


class Recommended(NamedTuple):
    """One entry per user and item, by user and then best first; ties go to the lower item."""

    user: np.ndarray
    item: np.ndarray
    score: np.ndarray
    because: np.ndarray
    """The user's own item that is most closely related to it, or -1."""
    shared: np.ndarray
    """How many users hold both, or 0."""


class _Model(NamedTuple):
    head: np.ndarray
    """The leading items. All others are the tail."""
    within_head: np.ndarray
    to_head: sparse.csr_array
    to_tail: sparse.csr_array
    boost: np.ndarray
    prior: np.ndarray


def recommend(
    held: sparse.csr_array,
    users: np.ndarray,
    recent: np.ndarray,
    allowed: np.ndarray,
    *,
    length: int,
    min_users: int,
    exact_items: int,
    ridge: float,
) -> Recommended:
    """Up to `length` items for each of the rows `users`: allowed, new to it, and held by `min_users` (2 or more).

    `recent` counts each item's recent users, and `allowed` is a mask of items.
    """
    held = sparse.csr_array(held, dtype=np.float64)
    holders = held.sum(axis=0)
    offered = allowed & (holders >= min_users)
    if not offered.any() or not len(users):
        return Recommended(*np.empty((5, 0), np.int64))
    boost = _trend(holders, recent) * offered
    by_demand = np.argsort(-holders * boost, kind="stable")
    head = np.sort(by_demand[: min(exact_items, np.count_nonzero(offered))])
    shared, redundancy = _neighbours(held, offered, min_users)
    prior = POPULARITY_WEIGHT * (recent + holders / (holders.max() + 1))[head] / (recent.max() + 1)
    tail_weights = _tail_weights(shared, redundancy + ridge, boost, head)
    model = _Model(head, _ease(held[:, head], ridge), *tail_weights, boost, prior)

    found = []
    for block in batches(len(head) + held[users] @ (np.diff(model.to_tail.indptr) + length), BLOCK_CELLS):
        own = held[users[block]]
        user, item, score = _best(own, model, length)
        found.append((users[block][user], item, score, *_reasons(own[user], shared[item], holders)))
    return Recommended(*map(np.concatenate, zip(*found, strict=True)))


def _trend(holders: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """The root of the share of an item's users who are recent, drawn toward the share of all items."""
    usual = holders.sum() / max(recent.sum(), 1)
    return np.sqrt((recent + TREND_PRIOR) / (holders + TREND_PRIOR * usual))


def _ease(held: sparse.csr_array, ridge: float) -> np.ndarray:
    by_user, by_item, sums = _for_counting(held)
    gram = np.vstack(
        [_dense_product(by_item[block], by_user) for block in batches(sums, BLOCK_CELLS)], dtype=float
    )
    gram[np.diag_indices_from(gram)] += ridge
    # One triangle of the inverse, in two thirds of the time of `linalg.inv`.
    potri: Any = linalg.get_lapack_funcs("potri")
    half, _ = potri(linalg.cholesky(gram.T, overwrite_a=True), overwrite_c=True)
    weights = np.add(half, half.T, order="C")
    weights /= -half.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def _neighbours(
    held: sparse.csr_array, offered: np.ndarray, min_users: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """For each offered item, the users shared with its closest items; and each item's redundancy.

    Redundancy is m * n for one of m items that the same n users all hold.
    """
    holders = held.sum(axis=0)
    common = np.flatnonzero(holders >= min_users)
    by_user, by_item, sums = _for_counting(held[:, common])
    order = np.argsort(sums * DENSE_CELLS > len(common), kind="stable")
    kept, squares = [], np.zeros(len(holders))
    for rows in (order[block] for block in batches(sums[order], BLOCK_CELLS)):
        multiply = _product_above_one if sums[rows].mean() * DENSE_CELLS > len(common) else matmul
        pairs = multiply(by_item[rows], by_user)
        # No row is empty, as `reduceat` requires: an item shares its users with itself.
        squares[common[rows]] = sums[rows] + np.add.reduceat(
            pairs.data * (pairs.data - 1.0), pairs.indptr[:-1]
        )
        kept.append(_closest(pairs, common[rows], common, holders, min_users))
    item, other, count = map(np.concatenate, zip(*kept, strict=True))
    shared = sparse.csr_array(
        (count * offered[item], (item, other)), (len(holders), len(holders)), np.float64
    )
    shared.eliminate_zeros()
    return shared, squares / np.maximum(holders, 1)


def _for_counting(held: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
    """`held` and its transpose, in the smallest type that holds shared users, and each item's sum of those."""
    by_user = sparse.csr_array(held, dtype=np.min_scalar_type(int(held.sum(axis=0).max())))
    by_item = by_user.T.tocsr()
    return by_user, by_item, by_item @ np.diff(by_user.indptr).astype(np.int64)


def _dense_product(binary: sparse.csr_array, counts: sparse.csr_array) -> np.ndarray:
    """Adds up the rows that `binary` picks: twice as quick as a sparse product that fills up."""
    picked = counts[binary.indices]
    shape = len(binary.indptr) - 1, picked.shape[1]
    return sparse.csr_array((picked.data, picked.indices, picked.indptr[binary.indptr]), shape).toarray()


def _product_above_one(binary: sparse.csr_array, counts: sparse.csr_array) -> sparse.csr_array:
    """Most cells are ones, which make no neighbour and are their own square."""
    product = _dense_product(binary, counts)
    cells, width = np.flatnonzero(product > 1), product.shape[1]
    starts = cells.searchsorted(np.arange(len(product) + 1) * width)
    return sparse.csr_array((product.take(cells), cells % width, starts), product.shape)


def _closest(
    pairs: sparse.csr_array, items: np.ndarray, others: np.ndarray, holders: np.ndarray, min_users: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`pairs` holds the rows `items` and columns `others` of the co-occurrence matrix."""
    frequent = np.flatnonzero(pairs.data >= min_users)
    row = np.repeat(np.arange(len(items)), np.diff(frequent.searchsorted(pairs.indptr)))
    item, other, count = items.take(row), others.take(pairs.indices[frequent]), pairs.data[frequent]
    # An item is not its own neighbour.
    closeness = _closeness(count, holders.take(other)) * (item != other)
    near = _top(row, other, closeness, NEIGHBOURS)
    near = near[closeness[near] > 0]
    return item[near], other[near], count[near]


def _closeness(shared: np.ndarray, holders: np.ndarray) -> np.ndarray:
    """Ranks one item's relatives as their cosine does."""
    return np.square(shared, dtype=np.float64) / holders


def _tail_weights(
    shared: sparse.csr_array, shrinkage: np.ndarray, boost: np.ndarray, head: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """For the pairs that EASE leaves out: from the tail to the head, and from any item to the tail.

    Items that go together split their weight, as they do in a regression.
    """
    in_tail = np.ones(len(shrinkage))
    in_tail[head] = 0
    to_head = sparse.csr_array((shared[head] * (in_tail / shrinkage)).T)
    to_head.eliminate_zeros()
    # A best seller is a neighbour of nearly everything, and uncapped would drag the catalogue into every list.
    pairs = shared.tocoo()
    wanted = np.flatnonzero(in_tail[pairs.row])
    target, source, count = pairs.row[wanted], pairs.col[wanted], pairs.data[wanted]
    top = _top(source, target, count * boost[target], NEIGHBOURS)
    weights = count[top] / shrinkage[source[top]]
    return to_head, sparse.csr_array((weights, (source[top], target[top])), shape=shared.shape)


def _best(own: sparse.csr_array, model: _Model, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    own_head = own[:, model.head]
    scores = np.maximum(own_head @ model.within_head + own @ model.to_head, 0) * model.boost[model.head]
    scores = (scores + model.prior).round(SCORE_DECIMALS)
    scores[own_head.nonzero()] = -1
    # Nothing below a user's last place among the leading items can make its list.
    last = max(len(model.head) - length, 0)
    bar = np.maximum(np.partition(scores, last, axis=1)[:, last], 0)
    head_user, place = np.nonzero(scores >= bar[:, None])

    tail = sparse.csr_array(own @ model.to_tail)
    tail.data = (tail.data * model.boost[tail.indices]).round(SCORE_DECIMALS)
    tail.data *= tail.data >= np.repeat(bar, np.diff(tail.indptr))
    tail.eliminate_zeros()
    rivals = (tail - tail * own).tocoo()

    user = np.concatenate([head_user, rivals.row])
    item = np.concatenate([model.head[place], rivals.col])
    score = np.concatenate([scores[head_user, place], rivals.data])
    top = _top(user, item, score, length)
    top = top[np.lexsort((item[top], np.negative(score[top]), user[top]))]
    return user[top], item[top], score[top]


def _reasons(
    own: sparse.csr_array, shared: sparse.csr_array, holders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Row by row, the closest of the neighbours `shared` that is among the items `own`."""
    because, count = np.full(len(own.indptr) - 1, -1), np.zeros(len(own.indptr) - 1, np.int64)
    both = (own * shared).tocoo()
    top = _top(both.row, both.col, _closeness(both.data, holders[both.col]), 1)
    because[both.row[top]], count[both.row[top]] = both.col[top], both.data[top]
    return because, count


def _top(group: np.ndarray, member: np.ndarray, value: np.ndarray, length: int) -> np.ndarray:
    """The places of each group's highest values, in no order; ties go to the lower member."""
    # No value is negative, so one key orders both groups and values, and sorts many times quicker than
    # `np.lexsort`. Its rounding can only make ties, which are settled exactly among those level with the bar.
    key = group - value / (value.max(initial=0) + 1)
    sizes = np.bincount(group)
    bar = np.sort(key)[sizes.cumsum() - np.maximum(sizes - length, 0) - 1][group]
    above, level = np.flatnonzero(key < bar), np.flatnonzero(key == bar)
    level = level[np.lexsort((member[level], -value[level], group[level]))]
    room = length - np.bincount(group[above], minlength=len(sizes))
    place = np.arange(len(level)) - group[level].searchsorted(group[level])
    return np.concatenate([above, level[place < room[group[level]]]])
