"""An xls workbook's merged cells and currency formats."""

import io
from collections import defaultdict

import xlrd

from .layout import Layout, format_mark


def xls_layouts(content: bytes) -> dict[str, Layout]:
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (
        Exception
    ):  # xlrd raises many kinds. Whether the file is damaged is for the reader of its values to say.
        return {}
    formats = {key: format_mark(format.format_str or "") for key, format in book.format_map.items()}
    # Formats 5 to 8 show the currency of whoever opens the file.
    styles = [formats.get(style.format_key) if style.format_key > 8 else None for style in book.xf_list]
    layouts = {}
    for sheet in book.sheets():
        marks = defaultdict(list)
        for row in range(sheet.nrows if any(styles) else 0):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_NUMBER and (mark := styles[sheet.cell_xf_index(row, column)]):
                    marks[column, mark].append(row)
        merges = [(first, stop - 1, column) for first, stop, column, _ in sheet.merged_cells]
        layouts[sheet.name] = Layout(merges, marks)
    return layouts
