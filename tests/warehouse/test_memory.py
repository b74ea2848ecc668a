from contextlib import closing

import pytest
from spendtide.schemas.errors import OutOfMemoryError, SettingsError
from spendtide.schemas.project import Project
from spendtide.warehouse import memory
from spendtide.warehouse.database import connect
from spendtide.warehouse.store import open_store
from support.shop import STATEMENTS, Shop

GIB = 2**30


@pytest.mark.parametrize(
    ("cores", "installed", "setting", "threads", "usual", "for_joins"),
    [
        (2, 16 * GIB, None, 2, "488.2 MiB", "1.8 GiB"),
        (64, 2 * GIB, None, 4, "1.0 GiB", "1.0 GiB"),
        (2, 16 * GIB, 12 * GIB, 2, "12.0 GiB", "12.0 GiB"),
    ],
    ids=["a laptop", "a small container on a large host", "the user's choice"],
)
def test_the_limit_fits_the_machine(monkeypatch, cores, installed, setting, threads, usual, for_joins):
    monkeypatch.setattr(memory, "machine", lambda: (cores, installed))
    query = "SELECT current_setting('threads'), current_setting('memory_limit')"
    with closing(connect()) as connection:
        with memory.room_for_joins(connection, setting):
            assert connection.sql(query).fetchall() == [(threads, for_joins)]
        assert connection.sql(query).fetchall() == [(threads, usual)]


def test_running_out_is_called_that_and_names_the_setting(tmp_path):
    Shop(tmp_path, STATEMENTS, 'memory_limit = "100MB"')
    with (
        pytest.raises(OutOfMemoryError, match=r'ran out of the memory.*memory_limit = "200.0MB"'),
        open_store(Project.open(tmp_path), []) as store,
    ):
        store.sql("SELECT list(range) FROM range(100_000_000)")


def test_a_limit_without_a_unit_is_refused(tmp_path):
    Shop(tmp_path, STATEMENTS, "memory_limit = 4")
    with pytest.raises(SettingsError, match=r"memory_limit: .* with its unit"):
        Project.open(tmp_path)
