"""Reducts: the smallest sets of columns that tell apart all that the whole table does."""

from collections.abc import Iterable, Iterator
from math import comb

import numpy as np

from .tables import Codes, Name, Table, certain, classes_of, coded, refined, representatives

MAX_EXHAUSTIVE_COLUMNS = 16
MAX_EXHAUSTIVE_WORK = 100_000_000  # distinct rows times the most reducts that so many columns can have
GREEDY_STARTS = 5
CLASHES_EXAMINED = 256
UNDECIDED = -1

Columns = tuple[int, ...]


class Reducts(list[tuple[Name, ...]]):
    """Tuples of column names, shortest first. Each is a true reduct; `complete` says that there are no more."""

    def __init__(self, found: Iterable[tuple[Name, ...]], complete: bool) -> None:
        super().__init__(found)
        self.complete = complete


def reducts(table: Table, decision: Name | None = None) -> Reducts:
    """The minimal sets of columns that keep the decision's positive region, or with no decision, that keep
    distinct rows distinct. Where no column is needed, the one reduct is empty.

    A reduct may merge rows that already contradict others, but never with the positive region.
    """
    names, codes, outcomes = _consistent(table, decision)
    width, count = codes.shape
    complete = width <= MAX_EXHAUSTIVE_COLUMNS and count * comb(width, width // 2) <= MAX_EXHAUSTIVE_WORK
    search = _all_reducts if complete else _greedy_reducts
    found = sorted(set(search(codes, outcomes)), key=lambda columns: (len(columns), columns))
    return Reducts((tuple(names[column] for column in columns) for columns in found), complete)


def core(table: Table, decision: Name | None = None) -> tuple[Name, ...]:
    """The columns that are in every reduct. Exact at any width."""
    names, codes, outcomes = _consistent(table, decision)
    every = set(range(len(names)))
    suspects = next(_greedy_reducts(codes, outcomes))
    return tuple(names[column] for column in suspects if not _suffice(every - {column}, codes, outcomes))


def _consistent(table: Table, decision: Name | None) -> tuple[list[Name], Codes, Codes]:
    """The varying columns of the distinct rows, and outcomes that just the reducts and their supersets decide.

    Rows outside the positive region share one outcome: they may merge with each other, but with no other row.
    """
    names, codes, outcomes = coded(table, decision)
    classes = classes_of(codes)
    outcomes = classes if outcomes is None else np.where(certain(classes, outcomes), outcomes, UNDECIDED)
    rows, varying = representatives(classes), np.flatnonzero(np.ptp(codes, axis=1))
    return [names[column] for column in varying], codes[np.ix_(varying, rows)], outcomes[rows] - UNDECIDED


def _suffice(columns: Iterable[int], codes: Codes, outcomes: Codes) -> bool:
    return bool(certain(classes_of(codes, columns), outcomes).all())


def _all_reducts(codes: Codes, outcomes: Codes) -> Iterator[Columns]:
    """Tries subsets, as bit masks, from the smallest up.

    One that fails yields two rows that it confuses, which rule out every subset of the columns they agree in.
    So only the entries of the discernibility matrix that matter are ever computed.
    """
    bits = 1 << np.arange(len(codes))
    subsets = np.arange(1 << len(codes))
    untried = subsets[np.argsort(np.bitwise_count(subsets), kind="stable")]
    while untried.size:
        subset = untried[0]
        columns = tuple(np.flatnonzero(subset & bits).tolist())
        classes = classes_of(codes, columns)
        twins = representatives(classes)[classes]
        clashes = np.flatnonzero(outcomes != outcomes[twins])[:CLASHES_EXAMINED]
        if clashes.size:
            agreements = bits @ (codes[:, clashes] == codes[:, twins[clashes]])
            untried = untried[untried & ~agreements[np.bitwise_count(agreements).argmax()] != 0]
        else:
            yield columns
            untried = untried[untried & subset != subset]


def _greedy_reducts(codes: Codes, outcomes: Codes) -> Iterator[Columns]:
    """Johnson's heuristic, from each of the best few first columns."""
    if _suffice((), codes, outcomes):
        yield ()
        return
    confusion = [_confused_pairs(column, outcomes) for column in codes]
    for first in np.argsort(confusion, kind="stable")[:GREEDY_STARTS].tolist():
        kept = _grown(first, codes, outcomes)
        for column in kept[::-1]:
            if _suffice((other for other in kept if other != column), codes, outcomes):
                kept.remove(column)
        yield tuple(sorted(kept))


def _grown(first: int, codes: Codes, outcomes: Codes) -> list[int]:
    """Adds the column that leaves fewest pairs confused, until none is."""
    chosen, classes = [first], codes[first]
    while (unsettled := ~certain(classes, outcomes)).any():
        codes, outcomes, classes = codes[:, unsettled], outcomes[unsettled], classes[unsettled]
        chosen.append(
            int(np.argmin([_confused_pairs(refined(classes, column), outcomes) for column in codes]))
        )
        classes = refined(classes, codes[chosen[-1]])
    return chosen


def _confused_pairs(classes: Codes, outcomes: Codes) -> int:
    """The ordered pairs of rows that share a class but not an outcome."""
    alike, agreeing = np.bincount(classes), np.bincount(refined(classes, outcomes))
    return int(alike @ alike - agreeing @ agreeing)
