"""The smallest set of suppliers that sells everything a company buys."""

from collections.abc import Sequence

MOST_BRANCHES = 2_000
"""Set cover is NP-hard. Past this many branches, the best cover so far stands."""


def smallest_cover(sellers: Sequence[int]) -> tuple[int, bool]:
    """The cover, and whether it is proved smallest.

    Sets of suppliers are bit masks, and `sellers` has one for each article. Low bits are tried first.
    """
    needs = sorted(set(sellers), key=lambda mask: (mask.bit_count(), mask))
    best = _greedy(needs)
    branches = [(0, needs)]
    for _ in range(MOST_BRANCHES):
        if not branches:
            break
        chosen, unmet = branches.pop()
        if chosen.bit_count() + _disjoint(unmet) >= best.bit_count():
            continue
        if not unmet:
            best = chosen
            continue
        for supplier in reversed(_members(unmet[0])):
            branches.append((chosen | supplier, [need for need in unmet if not need & supplier]))
    return best, not branches


def _greedy(needs: list[int]) -> int:
    """Meets the hardest need with whichever of its sellers meets most others, until none is left."""
    chosen = 0
    while needs:
        left = {supplier: [need for need in needs if not need & supplier] for supplier in _members(needs[0])}
        supplier, needs = min(left.items(), key=lambda choice: len(choice[1]))
        chosen |= supplier
    return chosen


def _disjoint(needs: list[int]) -> int:
    """A lower bound: needs that share no seller take a supplier each."""
    taken = count = 0
    for need in needs:
        if not need & taken:
            taken |= need
            count += 1
    return count


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append(mask & -mask)
        mask &= mask - 1
    return members
