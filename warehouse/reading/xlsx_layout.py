"""An xlsx workbook's merged cells, currency formats and uncalculated formulas.

Sheets are searched, not parsed: an XML parser would take longer than reading all the values.
"""

import re
import zipfile
from string import ascii_uppercase, digits

import polars as pl
from lxml import etree

from ...schemas.errors import ExportError
from .layout import Layout, Mark, format_mark
from .limits import MAX_COLUMNS, MAX_SHEET_CELLS, check_shape
from .xml_parsing import parse_xml

_OPEN = r"<(?:\w+:)?"
_CELL = rf"{_OPEN}c\s[^>]*[^/>]>\s*"
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_COLUMN_TOTAL = r">\s*(?:SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?\d+:\$?([A-Z]+)\$?\d+\)<"


def xlsx_layouts(archive: zipfile.ZipFile) -> dict[str, Layout]:
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = parse_xml(archive.read("xl/workbook.xml"))
    links = parse_xml(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {
        link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links
    }
    # Programs that cannot calculate store 0, and ask Excel to do it on opening.
    is_stale = any(calc.get("fullCalcOnLoad") in ("1", "true") for calc in book.iter("{*}calcPr"))
    styles, layouts = _currency_styles(archive), {}
    for sheet in book.iter("{*}sheet"):
        link = next((str(value) for key, value in sheet.items() if etree.QName(key).localname == "id"), None)
        if paths.get(link) in archive.namelist():
            name, content = sheet.get("name", ""), archive.read(paths[link])
            xml = pl.Series("tag", [content]).cast(pl.String, strict=False)
            _check_extent(content[:4096], xml)
            _refuse_uncalculated(name, xml, is_stale=is_stale)
            layouts[name] = Layout(_merges(xml), _marks(xml, styles))
    return layouts


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _cells(xml: pl.Series, pattern: str) -> pl.DataFrame:
    """Each `tag` that matches, with the `letters` of its column and its `row` from 1."""
    tags = xml.str.extract_all(pattern).explode().to_frame()
    place = pl.col("tag").str.extract(r'\sr="[A-Z]+[0-9]{1,9}', 0).str.slice(4)  # Faster than groups.
    return (
        tags.with_columns(place=place)
        .drop_nulls()
        .with_columns(
            letters=pl.col("place").str.strip_chars_end(digits),
            row=pl.col("place").str.strip_chars_start(ascii_uppercase).cast(pl.Int64),
        )
    )


def _check_extent(head: bytes, xml: pl.Series) -> None:
    """The stated dimension counts cells that are merely formatted, so a large one is checked by the values."""
    stated = _DIMENSION.search(head)
    columns = _column_number(stated[1].decode()) if stated else 0
    if stated and (columns > MAX_COLUMNS or columns * int(stated[2]) > MAX_SHEET_CELLS):
        filled = _cells(xml, rf"{_CELL}{_OPEN}[vfi]")
        width = max(map(_column_number, filled["letters"].unique()), default=0)
        check_shape(max(filled["row"].tail(1), default=0), width, MAX_SHEET_CELLS)


def _refuse_uncalculated(sheet: str, xml: pl.Series, *, is_stale: bool) -> None:
    if not xml.str.contains("</f>|:f>").item():
        return
    tag = pl.col("tag")
    formulas = _cells(xml, rf"{_CELL}{_OPEN}f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:{_OPEN}v\b[^<]*)?")
    value = tag.str.extract(rf"{_OPEN}v\b[^>]*>([^<]*)$").fill_null("")
    lacks_value = ((value == "") & ~tag.str.contains('t="str"')) | ((value == "0") & is_stale)
    # A total under its column is not data, so it needs no value.
    is_total = pl.all_horizontal(
        tag.str.extract(_COLUMN_TOTAL, end).eq_missing(pl.col("letters")) for end in (1, 2)
    )
    uncalculated = formulas.filter(~is_total).filter(lacks_value.all().over("letters"))
    for letters, row in uncalculated.select("letters", "row").head(1).rows():
        raise ExportError(
            f"the formulas in sheet {sheet!r}, such as {letters}{row}, were never calculated, so they hold no values. "
            "Open it in Excel and save it. In LibreOffice, press Ctrl+Shift+F9 before saving."
        )


def _merges(xml: pl.Series) -> list[tuple[int, int, int]]:
    tags = xml.str.extract_all(r"mergeCell\s[^>]*").explode().drop_nulls()
    ranges = re.findall(r'ref="([A-Z]{1,3})(\d{1,9}):[A-Z]+(\d{1,9})"', "".join(tags))
    return [(int(first) - 1, int(last) - 1, _column_number(letters) - 1) for letters, first, last in ranges]


def _currency_styles(archive: zipfile.ZipFile) -> dict[str, Mark]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = parse_xml(archive.read("xl/styles.xml"))
    marks = {
        format.get("numFmtId"): format_mark(format.get("formatCode", ""))
        for format in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(index): mark for index, style in used if (mark := marks.get(style.get("numFmtId")))}


def _marks(xml: pl.Series, styles: dict[str, Mark]) -> dict[tuple[int, Mark], list[int]]:
    if not styles:
        return {}
    cells = _cells(xml, rf'{_OPEN}c\s(?:[^>]*\s)?s="(?:{"|".join(styles)})"[^>]*')
    style = pl.col("tag").str.extract(r'\ss="\d+', 0).str.slice(4)
    marks: dict[tuple[int, Mark], list[int]] = {}
    for letters, index, rows in cells.group_by("letters", style).agg(pl.col("row") - 1).rows():
        marks.setdefault((_column_number(letters) - 1, styles[index]), []).extend(rows)
    return marks
