"""The delivery log and the bytes it names: all that a rebuild needs, whatever became of the inbox."""

import hashlib
import shutil
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from ...schemas.errors import SettingsError, UnfinishedFileError
from ...schemas.project import Project
from ..durable import swap_in


class Delivery(BaseModel):
    load_id: int
    source: str
    role: str
    path: str
    """Where the file lay, relative to the project."""
    sha256: str
    delivered_at: datetime
    unloaded: bool = False

    @property
    def file(self) -> str:
        return Path(self.path).name


_LOG = TypeAdapter(list[Delivery])


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Archive:
    """Changes to `deliveries` last only once `save` is called."""

    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._folder = project.private / "archive"
        self._folder.mkdir(exist_ok=True)
        self._log = project.private / "deliveries.json"
        self.deliveries = _LOG.validate_json(self._log.read_bytes()) if self._log.exists() else []

    @property
    def active(self) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if not delivery.unloaded]

    def bytes_of(self, delivery: Delivery) -> Path:
        return self._folder / delivery.sha256

    def admit(self, source: str, role: str, path: str, digest: str) -> Delivery:
        copy = self._folder / "arriving"
        shutil.copyfile(self._root / path, copy)
        if sha256(copy) != digest:
            raise UnfinishedFileError(
                f"{path} changed while it was read. Run again once it is fully written."
            )
        swap_in(copy, self._folder / digest)
        delivery = Delivery(
            load_id=len(self.deliveries) + 1,
            source=source,
            role=role,
            path=path,
            sha256=digest,
            delivered_at=datetime.now(UTC),
        )
        self.deliveries.append(delivery)
        return delivery

    def set_unloaded(self, file: str, unloaded: bool) -> None:
        """`file` is a name, a path or a load_id. Of several deliveries under one name, the newest is meant."""
        named = [d for d in self.deliveries if d.unloaded != unloaded and file in (str(d.load_id), d.path)]
        named = named or [d for d in self.deliveries if d.unloaded != unloaded and d.file == Path(file).name]
        if not named:
            state = "loaded" if unloaded else "unloaded"
            names = [delivery.file for delivery in self.deliveries if delivery.unloaded != unloaded]
            nearest = "".join(
                f" Did you mean {name}?" for name in get_close_matches(Path(file).name, names, n=1)
            )
            raise SettingsError(f"No file {file} is {state}.{nearest}")
        # A workbook may have been delivered in several roles.
        for delivery in named:
            if delivery.sha256 == named[-1].sha256:
                delivery.unloaded = unloaded

    def save(self) -> None:
        draft = self._log.with_suffix(".draft")
        draft.write_bytes(_LOG.dump_json(self.deliveries, indent=1))
        swap_in(draft, self._log)
