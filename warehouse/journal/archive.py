"""The bytes that the journal names, each file under its hash."""

import hashlib
import shutil
from pathlib import Path

from ...schemas.errors import UnfinishedFileError
from ...schemas.project import Project
from ..durable import swap_in

_FOLDER = "archive"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def archived(project: Project) -> set[str]:
    """The hashes of the files in the archive, which need not exist."""
    return {file.name for file in (project.private / _FOLDER).glob("?" * 64)}


class Archive:
    def __init__(self, project: Project) -> None:
        self._folder = project.private / _FOLDER
        self._folder.mkdir(exist_ok=True)

    def path(self, digest: str) -> Path:
        return self._folder / digest

    def holds(self, digest: str) -> bool:
        return self.path(digest).is_file() and sha256(self.path(digest)) == digest

    def copy_in(self, file: Path, digest: str) -> None:
        draft = self._folder / f"{digest}.arriving"
        shutil.copyfile(file, draft)
        if sha256(draft) != digest:
            draft.unlink()
            raise UnfinishedFileError(
                f"{file.name} changed while it was read. Run again once it is fully written."
            )
        swap_in(draft, self.path(digest))

    def discard_drafts(self) -> None:
        """Those that a kill or a full disk left behind."""
        for draft in self._folder.glob("*.arriving"):
            draft.unlink()

    def keep(self, file: Path) -> str:
        """Archives `file` unless it is there already, and returns its hash."""
        if not self.holds(digest := sha256(file)):
            self.copy_in(file, digest)
        return digest
