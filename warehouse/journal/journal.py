"""The journal in memory, and what its entries add up to."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path, PurePath
from typing import TypeVar

from ...schemas.errors import SettingsError
from ..durable import write
from .chain import entry_of, next_line
from .entries import Booking, Delivery, Entry, Move, Unload

E = TypeVar("E", bound=Entry)


class Journal:
    """What is added lasts only once `save` is called."""

    def __init__(self, file: Path, lines: Sequence[str] = ()) -> None:
        self._file = file
        self.lines = list(lines)
        self.entries: list[Entry] = []
        self.deliveries: dict[int, Delivery] = {}
        """By load_id, oldest first, each under its present source and role."""
        self.unloaded: set[int] = set()
        for line in lines:
            self._apply(entry_of(line))

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            self.lines.append(next_line(self.lines, entry))
            self._apply(entry)

    def begin(self) -> None:
        """Before anything is archived, so that an archive without a journal shows a loss, and no failed first run."""
        if not self._file.exists():
            self._file.touch()

    def save(self) -> None:
        """Replaces the file whole, which no crash can tear, and which also mends a damaged one."""
        content = "".join(f"{line}\n" for line in self.lines).encode()
        if not self._file.exists() or self._file.read_bytes() != content:
            write(self._file, content)

    def all(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def last(self, kind: type[E]) -> E | None:
        return next((entry for entry in reversed(self.entries) if isinstance(entry, kind)), None)

    @property
    def booked_entries(self) -> int:
        """How many entries there were when `core` was last derived."""
        places = (place for place, entry in enumerate(self.entries, 1) if isinstance(entry, Booking))
        return max(places, default=0)

    @property
    def active(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries.values() if delivery.load_id not in self.unloaded]

    @property
    def needed(self) -> list[Delivery]:
        """Those that `core` is derived from: every file, and each query's last extract with the one it replaces."""
        newest = {(d.source, d.role): d for d in self.active if d.extract}
        extracts = {d.load_id for last in newest.values() for d in (last, self._replaced(last)) if d}
        # A file that two sources took is one file, should the settings give both deliveries to one of them.
        firsts = {(d.source, d.role, d.sha256, d.repeats): d for d in reversed(self.active) if not d.extract}
        wanted = extracts | {d.load_id for d in firsts.values()}
        return [d for d in self.active if d.load_id in wanted]

    def extracts(self, source: str, role: str) -> list[Delivery]:
        """Newest first, unloaded or not."""
        home = (source, role)
        return [d for d in reversed(self.deliveries.values()) if d.extract and (d.source, d.role) == home]

    def standing_extract(self, source: str, role: str) -> Delivery | None:
        """The last that was in the books, unless it has been unloaded."""
        active = [d for d in self.extracts(source, role) if d.load_id not in self.unloaded]
        bookings = reversed(self.all(Booking))
        return next((d for booking in bookings for d in active if booking.counts(d.load_id)), None)

    @property
    def next_load_id(self) -> int:
        return max(self.deliveries, default=0) + 1

    def unload(self, file: str, *, undo: bool = False) -> None:
        """`file` is a name, a path or a load_id. Of several deliveries under one name, the newest is meant."""
        candidates = [d for d in self.deliveries.values() if (d.load_id in self.unloaded) == undo]
        name = PurePath(file).name
        named = [d for d in candidates if file in (str(d.load_id), d.path)]
        named = named or [d for d in candidates if _end_alike(PurePath(d.path), PurePath(file))]
        if not named:
            paths = {delivery.file: delivery.path for delivery in candidates}
            nearest = get_close_matches(name, paths, n=1)
            hint = f" Did you mean {paths[nearest[0]] if name in paths else nearest[0]}?" if nearest else ""
            raise SettingsError(f"No file {file} is {'unloaded' if undo else 'loaded'}.{hint}")
        # A workbook may have been delivered in several roles.
        same_bytes = [delivery for delivery in named if delivery.sha256 == named[-1].sha256]
        if named[-1].overwrites:
            same_bytes = list({(d.source, d.role): d for d in same_bytes}.values())
        newest = named[-1:] if named[-1].extract else same_bytes
        if len({delivery.source for delivery in newest}) > 1:
            choices = ", ".join(f"{d.load_id} for {d.source}.{d.role}" for d in newest)
            raise SettingsError(f"{file} is in several sources. Give the load_id instead: {choices}.")
        self.add(*(Unload(load_id=delivery.load_id, undo=undo) for delivery in newest))

    def _replaced(self, delivery: Delivery) -> Delivery | None:
        """The extract to fall back on, should `delivery` be held back or refused."""
        earlier, new = delivery, delivery.extract
        while new and earlier.extract and earlier.extract.replaces:
            earlier = self.deliveries[earlier.extract.replaces]
            if (old := earlier.extract) and earlier.load_id not in self.unloaded:
                # The mapping may no longer fit other columns, so they are read only if much is missing.
                return earlier if old.columns == new.columns or 2 * new.rows < old.rows else None
        return None

    def _apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        if isinstance(entry, Delivery):
            self.deliveries[entry.load_id] = entry
        elif isinstance(entry, Move):
            home = {"source": entry.source, "role": entry.role}
            self.deliveries[entry.load_id] = self.deliveries[entry.load_id].model_copy(update=home)
        elif isinstance(entry, Unload):
            (self.unloaded.discard if entry.undo else self.unloaded.add)(entry.load_id)


def _end_alike(one: PurePath, other: PurePath) -> bool:
    """`2024/jan.csv` may be `inbox/2024/jan.csv`, and is not `inbox/2025/jan.csv`."""
    return bool(other.parts) and all(a == b for a, b in zip(one.parts[::-1], other.parts[::-1], strict=False))
