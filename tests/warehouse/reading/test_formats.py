import base64
import gzip
import io
import uuid

import pyarrow as pa
import pytest
from pyarrow import parquet
from spendtide.schemas.errors import ExportError
from spendtide.warehouse.reading import limits
from support.sheets import xlsx, zipped

CSV = "Payee,Net\nAsh,5\n"
TABLE = "<table><tr><th>Payee<th>Net<tr><td>Søren<br>&amp; Co<td>&nbsp;5</table>"
ROWS = [("Payee", "Net"), ("Søren & Co", "5")]


def xml_workbook(rows, prolog=""):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return (
        f'<?xml version="1.0"?>{prolog}<Workbook xmlns="{space}" xmlns:ss="{space}">'
        '<Styles><Style ss:ID="yen"><NumberFormat ss:Format="0 [$JPY]"/></Style></Styles>'
        f'<Worksheet ss:Name="May"><Table>{rows}</Table></Worksheet></Workbook>'
    )


def cell(text, attributes="", kind="String"):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{text}</Data></Cell>'


def test_each_export_in_a_zip_is_a_sheet(sheets):
    junk = dict.fromkeys(["__MACOSX/._a.csv", "x/.DS_Store", "Thumbs.db", "~$b.xlsx", "terms.pdf"], b"\0\1\2")
    members = {
        "x/a.csv": CSV,
        "b.xlsx": xlsx([["Net"]]),
        "c.csv.gz": gzip.compress(CSV.encode()),
        "d.csv": "",
    }
    assert [sheet.name for sheet in sheets(zipped(junk | members))] == [
        "x/a.csv",
        "b.xlsx/Orders",
        "c.csv.gz",
    ]


def test_the_limits_count_a_zips_files_together(sheets, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(ExportError, match="too large"):
        sheets(zipped(dict.fromkeys("ab", gzip.compress(CSV.encode() * 400))))
    monkeypatch.setattr(limits, "MAX_CELLS", 7)
    with pytest.raises(ExportError, match="together"):
        sheets(zipped(dict.fromkeys("ab", CSV)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_html_table_is_a_sheet(grid, encoding):
    assert grid(f"<!DOCTYPE html><style>td {{}}</style>{TABLE}".encode(encoding)) == ROWS


def test_tables_inside_a_pages_frame_are_read_one_below_the_other(grid):
    more = "<table><tr><td><table><tr><td>Elm</table><td>6</table>"
    assert grid(f"<table><tr><td>{TABLE}</table>{more}") == [*ROWS, ("Elm", "6")]


def test_html_spans_keep_cells_under_their_headers_and_count_money_once(grid):
    page = (
        "<table><tr><td colspan=2>Who<td>Net<td>Paid"
        "<tr><td rowspan=2>Ash<td>pen<td>1<td rowspan=2>£1,003.00<tr><td>ink<td>1002"
        "<tr><td rowspan=9>Elm<td>pad<td>3</table><table><tr><td>Oak<td>nib<td>4</table>"
    )
    assert grid(page) == [
        ("Who", None, "Net", "Paid"),
        ("Ash", "pen", "1", "£1,003.00"),
        ("Ash", "ink", "1002", None),
        ("Elm", "pad", "3", None),
        ("Oak", "nib", "4", None),
    ]


@pytest.mark.parametrize(
    ("transfer", "body"),
    [
        ("quoted-printable", TABLE.replace("ø", "=F8").replace("Net", "N=\r\net")),
        ("base64", base64.b64encode(TABLE.encode("cp1252")).decode()),
        ("8bit", TABLE),
    ],
)
def test_mhtml_is_read_from_its_page(grid, transfer, body):
    archive = (
        'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n'
        "--b\r\nContent-Type: text/html\r\n\r\n<html><frameset></frameset></html>\r\n"
        f"--b\r\nContent-Type: text/html; charset=windows-1252\r\nContent-Transfer-Encoding: {transfer}\r\n\r\n"
        f"{body}\r\n--b--\r\n"
    )
    assert grid(archive.encode("cp1252")) == ROWS


def test_xml_cells_go_where_their_index_and_merges_put_them(sheets):
    rows = [
        cell("Who", 'ss:MergeAcross="1"') + cell("Net"),
        cell("Ash", 'ss:MergeDown="1"') + cell("1.234", 'ss:Index="3"', "Number"),
        cell("7", 'ss:Index="3" ss:StyleID="yen"', "Number"),
    ]
    (sheet,) = sheets(xml_workbook('<Row>{}</Row><Row ss:Index="3">{}</Row><Row>{}</Row>'.format(*rows)))
    assert sheet.cells.rows() == [
        ("Who", None, "Net"),
        (None,) * 3,
        ("Ash", None, "1.234"),
        ("Ash", None, "7 JPY"),
    ]
    assert (sheet.name, sheet.is_number["2"].to_list()) == ("May", [False, False, True, False])


REFUSED = {
    "expired": ("<!doctype html><title>Session expired</title><p>Sign in</p>", "Session expired.*sign in"),
    "form in a table": ("<html><table><tr><td>User<td>?<tr><td>Log in<td>Help</table>", "web page"),
    "xml error": ('<?xml version="1.0"?><Error>Access denied</Error>', "Access denied"),
    "cut html": (TABLE.removesuffix("</table>"), "cut off"),
    "cut xml": (xml_workbook("")[:-9], "cut off"),
    "entity": (
        xml_workbook(f"<Row>{cell('&a;')}</Row>", '<!DOCTYPE Workbook [<!ENTITY a "b">]>'),
        "entities",
    ),
    "far cell": (xml_workbook(f'<Row ss:Index="99999999">{cell("a")}</Row>'), "limit"),
    "wide span": ("<table><tr><td colspan=99999999 rowspan=2>a</table>", "limit"),
    "cut zip": (zipped({"a.csv": CSV})[:-9], "cut off"),
    "bad member": (zipped({"a.csv": CSV, "b.csv": 'a,"b\n'}), "b.csv: a quote"),
    "nested zip": (zipped({"a.zip": zipped({"a.csv": CSV})}), "zip inside a zip"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_file_is_refused_with_the_cause(sheets, content, cause):
    with pytest.raises(ExportError, match=cause):
        sheets(content)


def test_headers_in_angle_brackets_are_not_markup(grid):
    assert grid("<TITLE>,<NET>\nAsh,5\n")[1] == ("Ash", "5")


def test_parquet_uuids_and_json_are_text(grid):
    key, content = "00112233-4455-6677-8899-aabbccddeeff", io.BytesIO()
    columns = {
        "Id": pa.array([uuid.UUID(key).bytes], pa.uuid()),
        "More": pa.array(["{}"], pa.json_()),
        "Scan": pa.array([b"\xff"]),
    }
    parquet.write_table(pa.table(columns), content)
    assert grid(content.getvalue())[1] == (key, "{}", None)
