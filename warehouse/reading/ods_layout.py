"""An ods workbook's merged cells and currencies."""

import zipfile
from collections import defaultdict

from .layout import Layout, Mark
from .limits import MAX_SHEET_CELLS, check_shape
from .xml_parsing import Element, parse_xml, whole_number

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def ods_layouts(archive: zipfile.ZipFile) -> dict[str, Layout]:
    tables = parse_xml(archive.read("content.xml")).iter(f"{_TABLE}table")
    return {table.get(f"{_TABLE}name", ""): _layout(table) for table in tables}


def _layout(table: Element) -> Layout:
    layout = Layout(marks=defaultdict(list))
    row = width = 0
    for line in table.iter(f"{_TABLE}table-row"):
        column, height = 0, whole_number(line, f"{_TABLE}number-rows-repeated")
        for cell in line:
            columns = range(column, column + whole_number(cell, f"{_TABLE}number-columns-repeated"))
            if cell.get(f"{_OFFICE}value-type"):
                check_shape(row + height, width := max(width, columns.stop), MAX_SHEET_CELLS)
                if (span := whole_number(cell, f"{_TABLE}number-rows-spanned")) > 1:
                    layout.merges.append((row, row + span - 1, column))
                for place in columns if (code := cell.get(f"{_OFFICE}currency")) else ():
                    layout.marks[place, Mark(str(code))].extend(range(row, row + height))
            column = columns.stop
        row += height
    return layout
