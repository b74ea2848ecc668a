"""The same orders, saved again as people and spreadsheets save them, give the same warehouse."""

import csv
import gzip
import io
import random
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

import polars as pl
import pytest
from spendtide.schemas.errors import ExportError, SpendtideError
from support.projects import answer, assert_same_tables, ingest, query, tables
from support.sheets import xlsx
from support.shop import ORDERS_AND_LINES, STATEMENT_HEADER, STATEMENTS, Shop

SOURCES = (
    ORDERS_AND_LINES
    + STATEMENTS.replace("inbox/*", "inbox/cards*")
    + """
[sources.flat.lines]
files = "inbox/flat*"
columns = { order_id = "id", order_date = "date", supplier_name = "supplier", item_number = "item", amount = "amount" }
"""
)
SUPPLIERS = ["Søren Ærø A/S", "Café Müller", 'Smith, "Jones"; Co', "O'Neill | Sons", "Total Gas Ltd"]


def sample():
    """Rows under their headers, by file, for each of the three shapes."""
    draw = random.Random(3)
    files = {
        "orders": [["id", "date", "total", "buyer", "company", "supplier"]],
        "lines": [["id", "item", "amount"]],
        "flat": [["id", "date", "supplier", "item", "amount"]],
        "cards": [["date", "total", "supplier"]],
    }
    for number in range(40):
        order, supplier = f"{number:04}", draw.choice(SUPPLIERS)
        day = date(2024, 1, 1) + timedelta(draw.randrange(60))
        amounts = [Decimal(draw.randrange(-50_000, 400_000)) / 100 for _ in range(draw.randint(1, 3))]
        files["orders"].append([order, day, sum(amounts), f"00{number % 4}", "Nord", supplier])
        files["cards"].append([day, sum(amounts), supplier])
        for item, amount in enumerate(amounts):
            files["lines"].append([order, f"0{item}", amount])
            files["flat"].append([order, day, supplier, f"0{item}", amount])
    return files


@dataclass
class Style:
    format: str = "csv"
    separator: str = ","
    encoding: str = "utf-8"
    line_end: str = "\n"
    case: object = str
    dates: str = "%Y-%m-%d"
    marks: tuple = ("", ".")
    negative: str = "-{}"
    titled: bool = False

    def spell(self, cell):
        if isinstance(cell, date):
            return cell.strftime(self.dates)
        if isinstance(cell, Decimal):
            digits = f"{abs(cell):,.2f}".translate(dict(zip(b",.", self.marks, strict=True)))
            return self.negative.format(digits) if cell < 0 else digits
        return cell

    def save(self, path, table):
        header, body = [self.case(name) for name in table[0]], table[1:]
        if self.format == "parquet":
            return pl.DataFrame(body, schema=header, orient="row").write_parquet(path)
        rows = [header, *body]
        if self.titled:
            total = [
                sum(column) if isinstance(column[0], Decimal) else "" for column in zip(*body, strict=True)
            ]
            rows = [["Spend report"], [], *rows[:20], [], header, *rows[20:], total]
        if self.format == "xlsx":
            return path.write_bytes(xlsx(rows))
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator, lineterminator=self.line_end)
        writer.writerows(map(self.spell, row) for row in rows)
        content = text.getvalue().encode(self.encoding)
        return path.write_bytes(gzip.compress(content) if self.format == "gz" else content)


STYLES = {
    "danish": Style("csv", ";", "cp1252", "\r\n", str.upper, "%d.%m.%Y", (".", ","), "{}-", titled=True),
    "american": Style("gz", ",", "utf-8-sig", "\r\n", str.title, "%m/%d/%y %I:%M %p", (",", "."), "({})"),
    "french": Style("csv", "\t", "utf-16", "\r", str.title, "%d-%b-%y", ("\xa0", ","), "-{} kr", titled=True),
    "swiss": Style("csv", "|", "utf-8", "\n", " {} ".format, "%B %d, %Y", ("'", "."), "{} CR"),
    "xlsx": Style("xlsx", case=str.upper, titled=True),
    "parquet": Style("parquet", case=str.title),
}


def ingested(folder, style, files):
    Shop(folder, SOURCES)
    for name, table in files.items():
        style.save(folder / "inbox" / f"{name}.{style.format}", table)
    ingest(folder)
    return folder


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return ingested(tmp_path_factory.mktemp("clean"), Style(), sample())


def test_each_shape_of_the_clean_sample_adds_up(clean):
    total = sum(amount for *_, amount in sample()["lines"][1:])
    found = query(clean, "SELECT count(*), sum(total) FROM core.orders GROUP BY source")
    assert found.rows() == [(40, total)] * 3


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_files_saved_another_way_give_the_same_core_tables(clean, tmp_path, style):
    assert_same_tables(tables(ingested(tmp_path, style, sample()), ["core"]), tables(clean, ["core"]))


@pytest.mark.parametrize(
    ("row", "setting"),
    [(["01/02/2024", "5", "Acme"], "day_first"), (["2024-02-01", "1.299", "Acme"], "decimal")],
)
def test_a_truly_ambiguous_file_names_the_setting(tmp_path, row, setting):
    with pytest.raises(SpendtideError, match=rf"cards\.csv.*ambiguous.*{setting}"):
        ingested(tmp_path, Style(), {"cards": [["date", "total", "supplier"], row]})


def test_two_sources_may_each_read_their_own_sheet_of_a_workbook(tmp_path):
    def invoices(book, _):
        sheet = book.add_worksheet("Invoices")
        sheet.write_row(0, 0, ["paid", "net", "payee", "ref"])
        sheet.write_row(1, 0, ["2024-01-20", 30, "Acme", "I-1"])

    shop = Shop(tmp_path, STATEMENTS)
    content = xlsx([STATEMENT_HEADER.split(","), ["2024-01-15", 10, "Acme"]], invoices)
    (tmp_path / "inbox/january.xlsx").write_bytes(content)
    with pytest.raises(ExportError, match="'Invoices' looks like more purchases"):
        ingest(tmp_path)
    columns = 'columns = { order_date = "paid", total = "net", supplier_name = "payee" }'
    shop.configure(f'{STATEMENTS}\n[sources.invoices.orders]\nfiles = "inbox/*"\n{columns}')
    ingest(tmp_path)
    answer(tmp_path, "2-two_sources", "all")
    assert shop.value("SELECT sum(total) FROM core.orders") == 40

    def cards(book, _):
        invoices(book, _)
        book.add_worksheet("Cards").write_row(0, 0, ["2024-02-21", "Acme", 5, "C-1"])

    content = xlsx([STATEMENT_HEADER.split(","), ["2024-02-15", 10, "Acme"]], cards)
    (tmp_path / "inbox/february.xlsx").write_bytes(content)
    with pytest.raises(ExportError, match="'Cards' looks like more purchases"):
        ingest(tmp_path)
