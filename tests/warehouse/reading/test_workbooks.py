import io
from datetime import date

import pytest
import xlwt
from spendtide.schemas.errors import ExportError
from support.sheets import xlsx, zipped


def test_a_formatted_blank_does_not_make_a_sheet_large_but_a_value_does(grid):
    def far(value):
        return xlsx(
            [["Net"], [5]], lambda book, sheet: sheet.write("XFD999999", value, book.add_format({"bold": 1}))
        )

    assert grid(far(None)) == [("Net",), ("5",)]
    with pytest.raises(ExportError, match="limit"):
        grid(far(1))


@pytest.mark.parametrize(
    ("header", "value", "below"),
    [
        ("Payee", "Ash", "Ash"),
        ("Paid", date(2024, 5, 1), "2024-05-01 00:00:00"),
        ("Paid", "01.05.2024", "01.05.2024"),
        ("PO Number", 4500, "4500"),
        ("Belegnummer", "0045", "0045"),
        ("Order total", 4500, None),
        ("Invoice", 45.5, None),
        ("Paid", "1.200,00 €", None),
    ],
)
def test_a_cell_merged_down_is_repeated_unless_it_may_be_money(grid, header, value, below):
    def merge(book, sheet):
        sheet.merge_range("C3:C4", None)
        sheet.write("C3", value)

    assert grid(xlsx([[], [header, "Net"], [None, 1], [None, 2]], merge, left=2))[3] == (below, "2")


def test_a_header_of_two_rows_is_not_repeated(grid):
    content = xlsx(
        [[None, "Net"], [None, "in full"]], lambda book, sheet: sheet.merge_range("A1:A2", "Payee")
    )
    assert grid(content) == [("Payee", "Net"), (None, "in full")]


@pytest.mark.parametrize(
    ("formats", "cells"),
    [
        (["0.00 [$€-407]", '"£"0.00', "[$$-1009]0"], ["1.1250 €", "1.1250 £", "1.1250 CAD"]),
        (["0 [$SEK]"] * 2, ["1.1250 SEK"] * 2),
        (["0.00", "0.00", r"0\ \€"], ["1.125", "1.125", "1.1250 €"]),
        (["$0.00"] * 2, ["1.125"] * 2),
        (["[$$-409]0.00"] * 2, ["1.125"] * 2),
        (["[$£-809]0.00", '_-"£"* 0.00'], ["1.125"] * 2),
        (["0.00", "0.00", "$0.00"], ["1.125"] * 3),
        (['0 "ft"', "[$-409]0.00", "0.00_€"], ["1.125"] * 3),
    ],
)
def test_a_currency_format_counts_where_it_is_more_than_decoration(grid, formats, cells):
    def write(book, sheet):
        for row, format in enumerate(formats, 1):
            sheet.write(row, 1, 1.125, book.add_format({"num_format": format}))

    assert [cell for (cell,) in grid(xlsx([["Net"]], write, left=1))[1:]] == cells


def test_sheets_in_different_currency_formats_are_told_apart(sheets):
    def write(book, sheet):
        for page, format in ((sheet, '"£"0'), (book.add_worksheet(), '0"€"')):
            page.write("A2", 5, book.add_format({"num_format": format}))

    assert [sheet.cells.item(1, 0) for sheet in sheets(xlsx([], write))] == ["5 £", "5 €"]


@pytest.mark.parametrize("stored", [0, ""])
def test_formulas_that_were_never_calculated_are_refused(grid, stored):
    with pytest.raises(ExportError, match=r"'Orders', such as B1.*save it"):
        grid(xlsx([[4]], lambda book, sheet: sheet.write_formula("B1", "=A1*2", None, stored)))


def test_a_calculated_zero_and_an_uncalculated_total_are_read(grid):
    def write(book, sheet):
        sheet.write_formula("B1", "=A1*2", None, 8)
        sheet.write_formula("B2", "=A2*2", None, 0)
        sheet.write_formula("A3", "=SUM(A1:A2)")

    assert grid(xlsx([[4], [0]], write)) == [("4", "8"), ("0", "0"), ("0", None)]


def test_xls_has_merges_and_currency_formats_too(grid):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("May")
    sheet.write_merge(1, 2, 1, 1, "Ash")
    for row, code in ((1, "EUR"), (2, "USD")):
        sheet.write(row, 2, 5, xlwt.easyxf(num_format_str=f"0 [${code}]"))
    book.save(content)
    assert grid(content.getvalue())[1:] == [("Ash", "5 EUR"), ("Ash", "5 USD")]


def test_ods_is_read_with_its_merges_and_currencies(grid):
    money = '<table:table-cell office:value-type="currency" office:currency="{}" office:value="5"/>'
    rows = [
        '<table:table-cell table:number-columns-repeated="1024"/>',
        '<table:table-cell/><table:table-cell office:value-type="string" table:number-rows-spanned="2">'
        "<text:p>Ash</text:p></table:table-cell>" + money.format("EUR"),
        "<table:table-cell/><table:covered-table-cell/>" + money.format("USD"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="May">'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert grid(zipped(parts))[1:] == [("Ash", "5 EUR"), ("Ash", "5 USD")]


def test_a_number_keeps_all_its_digits_and_text_stays_as_typed(grid):
    rows = [["Rate"], [0.0000582514], [7.461234567891], ["0.123456700"], [0.1 + 0.2]]
    assert grid(xlsx(rows, left=1))[1:] == [
        ("0.0000582514",),
        ("7.461234567891",),
        ("0.123456700",),
        ("0.3",),
    ]
