"""Swapping a copy of the private database in as warehouse.duckdb."""

import shutil
from pathlib import Path

from ..schemas.errors import StorageError
from ..schemas.project import Project
from .durable import remove, swap_in
from .store import Store


def publish(project: Project, store: Store) -> None:
    """Closes `store`. Clients that have the old file open keep their snapshot of it."""
    store.connection.execute("CHECKPOINT")
    store.connection.close()
    copy = project.private / "publishing.duckdb"
    try:
        remove(copy)
        shutil.copyfile(store.file, copy)
        # DuckDB would replay a read-write client's log onto the new file.
        Path(f"{project.warehouse}.wal").unlink(missing_ok=True)
        # The copy was made under the umask, so its read bits are the ones that the user wants.
        swap_in(copy, project.warehouse, mode=copy.stat().st_mode & 0o444)
    except PermissionError as error:
        raise StorageError(
            f"{project.warehouse} cannot be replaced: close the programs that have it open and run again. "
            "The results are kept, so that run will be quick."
        ) from error
    finally:
        remove(copy)
