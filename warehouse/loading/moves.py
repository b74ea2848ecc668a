"""What becomes of a source's deliveries when the settings give their files to another source.

The patterns alone cannot tell a source that is split from one whose folder a new system takes over, so the user is
asked. Only a source that is gone, or one that shared its files, hands them over unasked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...schemas.errors import ExportError, SettingsError
from ...schemas.project import Project
from ...schemas.tables.inputs import TRADE_ROLES
from ...schemas.wording import listed
from ..journal.entries import Delivery, Move
from ..journal.journal import Journal
from .extracts import query_fingerprint
from .inbox import Inbox, homes_of, load_ids
from .reviews import Doubt, Questions

_KIND, _STAY, _MOVE = "moved", "stay", "move"


@dataclass(frozen=True)
class Offer:
    """Deliveries whose paths no longer fit their own source, and fit one other."""

    source: str
    taker: str
    deliveries: list[Delivery]

    @property
    def review_id(self) -> str:
        return f"{self.deliveries[-1].load_id}-{_KIND}-{self.taker}"

    @property
    def topic(self) -> str:
        return f"{_KIND}: {self.source}, {self.taker}"

    @property
    def trade(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if delivery.role in TRADE_ROLES]

    def moves(self, *, is_answered: bool) -> Iterator[Move]:
        review_id = self.review_id if is_answered else None
        for d in self.deliveries:
            yield Move(load_id=d.load_id, source=self.taker, role=d.role, review_id=review_id, left=d.source)


def follow_settings(project: Project, inbox: Inbox, journal: Journal) -> tuple[Inbox, list[Offer]]:
    """Moves what may move. Returns the inbox without the files that stay in another source, and the open offers."""
    answers = Questions(journal)
    _undo_regretted(project, journal, answers)
    _rehome_sourceless(project, journal)
    undecided, staying = [], set()
    for offer in _offers(project, journal):
        choice = answers.given(offer.review_id, offer.topic)
        if choice == _MOVE or _is_plain(offer, journal):
            journal.add(*offer.moves(is_answered=choice == _MOVE))
        else:
            staying |= {(offer.taker, delivery.sha256) for delivery in offer.trade}
            undecided += [offer] * (choice is None)
    arrivals = [arrival for arrival in inbox.arrivals if (arrival.source, arrival.sha256) not in staying]
    return replace(inbox, arrivals=arrivals), undecided


def move_doubts(
    offers: Sequence[Offer], journal: Journal, orders_of: Callable[[list[Delivery]], pl.DataFrame]
) -> Iterator[Doubt]:
    """`orders_of` gives the orders that some deliveries make."""
    if not offers:
        return
    before = orders_of(journal.needed)
    for offer in offers:
        ids = [delivery.load_id for delivery in offer.deliveries]
        moved = [
            d.model_copy(update={"source": offer.taker}) if d.load_id in ids else d for d in journal.needed
        ]
        files = listed([*dict.fromkeys(delivery.file for delivery in offer.deliveries)], most=3)
        question = (
            f"{files} came through {offer.source}, but only the `files` of {offer.taker} would now match."
        )
        choices = {_STAY: f"{offer.taker} is another system, and these files stay in {offer.source}"}
        after = before
        try:
            after = orders_of(moved)
            choices[_MOVE] = f"They belong to {offer.taker}, and are read with its settings"
        except (ExportError, SettingsError) as error:
            question += f" They can move only once this is mended: {error}"
        yield Doubt(
            _KIND,
            offer.deliveries[-1],
            question,
            choices,
            rows=before.filter(pl.col("load_id").is_in(ids)),
            leaving={_MOVE: before},
            entering={_MOVE: after},
            about=offer.taker,
            topic=offer.topic,
        )


def _offers(project: Project, journal: Journal) -> list[Offer]:
    """Master files go only where their orders do."""
    files = [delivery for delivery in journal.deliveries.values() if not delivery.extract]
    homes, offered = homes_of(project, {delivery.path for delivery in files}), defaultdict(list)
    for delivery in files:
        takers = [source for source, role in homes[delivery.path] if role == delivery.role]
        if len(takers) == 1 and takers != [delivery.source]:
            offered[delivery.source, takers[0]].append(delivery)
    offers = (Offer(source, taker, deliveries) for (source, taker), deliveries in offered.items())
    return [offer for offer in offers if offer.trade]


def _is_plain(offer: Offer, journal: Journal) -> bool:
    """Whether there is nothing to ask: each file is unloaded, or the other source has it too."""
    taken = {(d.role, d.sha256) for d in journal.active if d.source == offer.taker}
    return all((d.role, d.sha256) in taken or d.load_id in journal.unloaded for d in offer.trade)


def _undo_regretted(project: Project, journal: Journal, answers: Questions) -> None:
    for move in {move.load_id: move for move in journal.all(Move)}.values():
        if (
            move.review_id
            and move.left in project.settings.sources
            and answers.given(move.review_id) == _STAY
        ):
            journal.add(Move(load_id=move.load_id, source=move.left, role=move.role))


def _rehome_sourceless(project: Project, journal: Journal) -> None:
    """A delivery whose export has left the settings goes to the one that has its path, or its query."""
    exports = {
        (name, role): export
        for name, source in project.settings.sources.items()
        for role, export in source.exports.items()
    }
    homeless = [d for d in journal.deliveries.values() if (d.source, d.role) not in exports]
    by_path = homes_of(project, {delivery.path for delivery in homeless})
    last_queries = {(d.source, d.role): d.extract.query for d in homeless if d.extract}
    stranded = []
    for delivery in homeless:
        homes = by_path[delivery.path]
        if delivery.extract:
            query = last_queries[delivery.source, delivery.role]
            homes = {home for home, export in exports.items() if query_fingerprint(export) == query}
        if len(successors := {home for home in homes if home[1] == delivery.role} or homes) == 1:
            [(source, role)] = successors
            journal.add(Move(load_id=delivery.load_id, source=source, role=role))
        elif delivery.load_id not in journal.unloaded:
            stranded.append(delivery)
    if stranded:
        first = stranded[0]
        raise SettingsError(
            f"{listed([delivery.file for delivery in stranded])} {'were' if stranded[1:] else 'was'} loaded under "
            f"[sources.{first.source}.{first.role}], which spendtide.toml no longer has. Put that back, or take the "
            f"orders out with `spendtide unload {load_ids(stranded)}`."
        )
