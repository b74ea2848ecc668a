"""How large a file may be. Each limit is far above real use, and checked before the memory is spent."""

from ...schemas.errors import ExportError

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CELL_LENGTH = 100_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ExportError(
            f"it is too large: the limit is {MAX_BYTES // 10**9} GB after decompression. "
            "Export it in parts, such as a file for each month."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise ExportError(f"it has {columns:,} columns and the limit is {MAX_COLUMNS:,}. Export fewer.")
    if rows * columns > max_cells:
        raise ExportError(
            f"it has {rows:,} rows of {columns:,} columns and the limit is {max_cells:,} cells. "
            "Export it in parts, such as a file for each month."
        )


def cell_too_long() -> ExportError:
    return ExportError(
        f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters. "
        "Look for a quote that is never closed, or export it without that column."
    )


def check_total_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ExportError(f"its files hold over {MAX_CELLS:,} cells together. Unpack it into the inbox.")
