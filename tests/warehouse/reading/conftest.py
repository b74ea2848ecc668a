import pytest
from spendtide.warehouse.reading.formats import read_sheets


@pytest.fixture
def sheets(tmp_path):
    def sheets(content, **settings):
        (tmp_path / "export").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheets(tmp_path / "export", **settings)

    return sheets


@pytest.fixture
def grid(sheets):
    """The rows of a file's only sheet."""

    def grid(content, **settings):
        (sheet,) = sheets(content, **settings)
        return sheet.cells.rows()

    return grid
