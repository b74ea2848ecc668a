import gzip
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter
from spendtide.schemas.errors import ExportError
from spendtide.schemas.settings.sources import SourceSettings
from spendtide.warehouse.reading import limits
from spendtide.warehouse.reading.export import read_export
from support.sheets import parquet, zipped

COLUMNS = {"order_date": "Date", "supplier_name": "Supplier", "total": "Amount"}
HEADER = "Date,Supplier,Amount\n"
FIRST, SECOND = "2024-01-15,Acme,10.50\n", "2024-02-01,Bolt,1200\n"
CLEAN = HEADER + FIRST + SECOND
ORDERS = [(date(2024, 1, 15), "Acme", Decimal("10.5")), (date(2024, 2, 1), "Bolt", Decimal(1200))]
HEADERS = {"files": "*", "columns": {"order_id": "Order", "order_date": "Date", "total": "Amount"}}


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, role="orders", sheet=None, **settings):
        (tmp_path / "copy").write_bytes(content.encode() if isinstance(content, str) else content)
        source = SourceSettings.model_validate(
            {role: {"files": "*", "columns": columns, "sheet": sheet}, **settings}
        )
        export = read_export(tmp_path / "copy", "may.csv", role, source, "GBP")
        assert export.rows_read == export.rows.height + export.rejected.height + export.rows_skipped
        return export

    return read


def orders(export):
    return export.rows.select(*COLUMNS).rows()


def workbook(hidden=(), **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name in hidden:
                sheet.hide()
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
                if "#REF!" in row:
                    sheet.write_formula(index, 1 + row.index("#REF!"), "=A1", None, "#REF!")
    return content.getvalue()


SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "continental": "sep=;\r\nDATE;supplier ;Amount\r\n15.01.2024;Acme;10,50\r\n01.02.2024;Bolt;1.200\r\n",
    "space before quotes": 'Date, Supplier, Amount\n2024-01-15, "Acme", 10.5\n2024-02-01, "Bolt", "1,200"\n',
    "titles": "Spend, all of it\nPrinted:,2024-03-01\n\n" + CLEAN,
    "notes": HEADER + FIRST + "\nNote: February follows\n,,\n" + SECOND + "End of report",
    "repeated header": HEADER + FIRST + HEADER.upper() + SECOND,
    "header sorted down": FIRST + HEADER + SECOND,
    "second block in another order": HEADER + FIRST + "Amount,Date,Supplier\n1200,2024-02-01,Bolt\n",
    "unlabelled total": CLEAN + ",,1210.50\n",
    "subtotals": HEADER + FIRST + ",Acme Total,10.50\n" + SECOND + ",Total Bolt,1200\nGrand total,,1210.50\n",
    "dated total": CLEAN + "2024-02-29,Total,1210.50\n",
    "dated total a penny out": CLEAN + "2024-02-29,Total,1210.51\n",
    "dated total on top": HEADER + "2024-02-29,Total,1210.50\n" + FIRST + SECOND,
    "dated total without a label": CLEAN + "2024-02-29,,1210.50\n",
    "grand total that does not add up": CLEAN + "2024-02-29,Grand Total,1300\n",
    "carried forward": HEADER + FIRST + "2024-01-31,Carried forward,10.50\n" + SECOND,
    "trailing separators": HEADER + FIRST.replace("\n", ",,\n") + SECOND,
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    export = read(content)
    assert (orders(export), export.rejected.height) == (ORDERS, 0)


REFUSED = {
    "empty": (b"", "is empty"),
    "blank": (",,\n \n", "is empty"),
    "binary": (bytes(range(256)) * 20, "binary"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "cut off"),
    "cut workbook": (workbook(a=[["Date"]])[:-99], "cut off"),
    "cut parquet": (parquet(pl.DataFrame({"Date": [1]}))[:-9], "cut off"),
    "cut row": (CLEAN + "2024-02-02,Ac", "cut off in the middle of row 4"),
    "cut date": (CLEAN + "2024-0", "cut off in the middle of row 4"),
    "cut quote": (CLEAN + '2024-02-02,Acme,"1,2', "quote in row 4"),
    "open quote": (HEADER + '2024-01-15,"Acme,1\n2024-01-16,"Bolt",2\n', "quote in row 2"),
    "renamed header": (
        CLEAN.replace("Amount", "Amounts"),
        "no header 'Amount' for `total` .nearest: 'Amounts'",
    ),
    "ambiguous dates": (HEADER + "01/02/2024,Acme,1\n", "day_first"),
    "ambiguous numbers": (HEADER + "2024-01-15,Acme,1.234\n", "decimal"),
    "unclear currency": (HEADER + "2024-01-15,Acme,$5\n", "Set `currency`"),
    "rival columns": ("Date,Supplier,Amount,Amount\n2024-01-15,Acme,1,2\n", "Amount .2."),
    "mixed date orders": (HEADER + "13/01/2024,Acme,1\n01/14/2024,Acme,1\n", "mixes day-first"),
    "too wide": ("a," * 3000, "limit is 2,000"),
    "long cell": (CLEAN + "x" * 200_000, "100,000 characters"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(read, content, cause):
    with pytest.raises(ExportError, match=f"may.csv: .*{cause}"):
        read(content)


def test_the_size_limit_counts_bytes_after_decompression(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    archive = zipped({"xl/sharedStrings.xml": " " * 20_000})
    for content in (gzip.compress(CLEAN.encode() * 1000), archive):
        with pytest.raises(ExportError, match="too large"):
            read(content)


@pytest.mark.parametrize(
    "content",
    [HEADER, HEADER.strip(), workbook(a=[["Date", "Supplier", "Amount"]])],
    ids=["csv", "bare", "xlsx"],
)
def test_headers_alone_are_a_delivery_of_no_rows(read, content):
    export = read(content)
    assert (export.rows.height, export.rows_skipped) == (0, 1)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2024-02-30,Acme,5", "'Date' holds '2024-02-30'"),
        ("1900-01-01,Acme,5", "'Date' holds '1900-01-01'"),
        (",Acme,5", "'Date' is blank"),
        (",Total Gas Ltd,5", "'Date' is blank"),
        ("2024-01-15,Acme,#REF!", "'Amount' holds '#REF!'"),
        ("2024-01-15,Acme,", "no amount"),
        ("2024-01-15,Acme, Inc,5", "4 fields and the header has 3"),
        ("2024-01-15,5", "2 fields and the header has 3"),
    ],
)
def test_a_bad_row_is_rejected_with_its_number_and_reason(read, row, reason):
    export = read(f"{HEADER}{FIRST}\n{row}\n{SECOND}")
    assert orders(export) == ORDERS
    assert export.rejected["row_number"].to_list() == [4]
    assert reason in export.rejected["reason"].item()


def test_a_rejected_row_keeps_its_money_and_cells(read):
    rejected = read(CLEAN + "soon,Acme,7.25\n").rejected
    assert rejected.select("order_date", "amount", "content").rows() == [
        (None, Decimal("7.25"), "soon | Acme | 7.25")
    ]


def test_a_stray_separator_is_noticed_though_the_last_column_is_blank(read):
    export = read("Date,Supplier,Amount,Note\n2024-01-15,Acme,10.50,\n2024-01-16,Acme,1,234.50,\n")
    assert (orders(export), export.rejected.height) == (ORDERS[:1], 1)


def test_a_supplier_called_total_is_a_supplier(read):
    assert (
        read(HEADER + FIRST + "2024-01-16,Total,10.50\n" + SECOND + "2024-02-02,TOTAL,60\n").rows.height == 4
    )


def test_quotes_accents_and_sql_stay_text_however_late_they_come(read):
    late = '2024-01-15,"Sø, ""R\'); DROP--""\nA/S",1\n2024-01-15,5" Rør på Ærø,1\n'
    rows = read((HEADER + FIRST * 30_000 + late).encode("cp1252")).rows.tail(2)
    assert rows.select("row_number", "supplier_name").rows() == [
        (30_002, 'Sø, "R\'); DROP--"\nA/S'),
        (30_003, '5" Rør på Ærø'),
    ]


@pytest.mark.parametrize(
    ("role", "columns"),
    [
        ("orders", {"order_date": "Date", "total": "Amount"}),
        ("lines", {"order_id": "Id", "amount": "Amount"}),
        ("buyers", {"buyer_id": "Id"}),
        ("companies", {"company_id": "Id", "company_name": "Name"}),
        ("suppliers", {"supplier_id": "Id", "supplier_registration": "Name"}),
        ("items", {"item_number": "Id", "category_name": "Name"}),
        ("categories", {"category_id": "Id", "category_name": "Name"}),
    ],
)
def test_a_file_long_enough_to_be_split_among_threads_loses_no_row(read, role, columns):
    rows = "".join(f"{number},2024-01-15,Acme,1\n" for number in range(120_000))
    beside = {} if role == "orders" else {"orders": HEADERS}
    assert read("Id,Date,Name,Amount\n" + rows, columns, role, **beside).rows.height == 120_000


def test_the_encoding_setting_overrides_detection(read):
    assert (
        read((HEADER + "2024-01-15,Łódź,1\n").encode("cp852"), encoding="cp852").rows["supplier_name"].item()
        == "Łódź"
    )


def test_identifiers_stay_text_and_must_be_there(read):
    ids = ["007", "12345678901234567890123", '="008"', "", "1.30E+12"]
    export = read("Order,Date,Amount\n" + "".join(f"{id},2024-01-15,1\n" for id in ids), HEADERS["columns"])
    assert export.rows["order_id"].to_list() == [*ids[:2], "008"]
    assert export.rejected["row_number"].to_list() == [5, 6]


def test_blank_and_repeated_headers_can_be_mapped(read):
    columns = {
        "order_date": "Date",
        "supplier_name": "column 2",
        "total": "Amount (2)",
        "status": ["State", ""],
    }
    assert orders(read("Date,,Amount,Amount\n2024-01-15,Acme,1,10.50\n", columns)) == ORDERS[:1]


def test_a_symbol_sets_the_currency_unless_it_contradicts_the_row(read):
    cells = ["£1,", "€2,", "3 usd,", "$4,cad", "5,", "€6,USD", "7,pounds"]
    export = read(
        "Date,Supplier,Amount,Cur\n" + "".join(f"2024-01-15,Acme,{pair}\n" for pair in cells),
        COLUMNS | {"currency": "Cur"},
    )
    assert export.rows["currency"].to_list() == [None, "EUR", "USD", "CAD", None]
    assert export.rejected["amount"].to_list() == [6, 7]


def test_a_blank_amount_is_quantity_times_price(read):
    columns = {"order_date": "Date", "quantity": "Qty", "unit_price": "Price", "amount": "Amount"}
    export = read(
        "Date,Qty,Price,Amount\n2024-01-15,3,0.1,\n2024-01-15,3,0.1,0.25\n2024-01-15,3,,\n2024-01-15,3,0.1,?\n",
        columns,
        "lines",
    )
    assert export.rows["amount"].to_list() == [Decimal("0.3"), Decimal("0.25")]
    assert export.rejected["row_number"].to_list() == [4, 5]


def test_lines_beside_orders_need_only_an_order_id(read):
    export = read(
        "Order,Item\nA1,pen\nA1,\n,ink\nEnd of report\n",
        {"order_id": "Order", "description": "Item"},
        "lines",
        orders=HEADERS,
    )
    assert export.rows.select("order_id", "description").rows() == [("A1", "pen"), ("A1", None)]
    assert export.rejected["reason"].to_list() == ["'Order' is blank"]


def test_a_master_needs_its_key_and_passes_repeats_through(read):
    export = read(
        "Vendor list\nId,Name\n1,Acme\n1,Acme Ltd\n,Bolt\n",
        {"supplier_id": "Id", "supplier_name": "Name"},
        "suppliers",
        orders=HEADERS,
    )
    assert (export.rows["supplier_name"].to_list(), export.rejected["row_number"].to_list()) == (
        ["Acme", "Acme Ltd"],
        [5],
    )


def test_a_workbook_is_read_from_every_sheet_with_the_headers(read):
    header = ["Date", "Supplier", "Amount"]
    content = workbook(
        summary=[["Supplier", "Amount"], ["Acme", 9]],
        jan=[[], header, [datetime(2024, 1, 2), 1042.0, 1.234]],
        feb=[header, [datetime(2024, 2, 1), "007", "#REF!"], ["2024-02-03", "007", "2,50"]],
    )
    export = read(content)
    assert orders(export) == [
        (date(2024, 1, 2), "1042", Decimal("1.234")),
        (date(2024, 2, 3), "007", Decimal("2.5")),
    ]
    assert export.rows["row_number"].to_list() == [3, 6]
    assert "#REF!" in export.rejected["reason"].item()
    assert read(content, sheet="Jan").rows.height == 1


@pytest.mark.parametrize("header", [[], [["Date", "Vendor", "Amount"]]])
def test_a_sheet_of_orders_without_the_headers_is_never_left_out_silently(read, header):
    row = ["2024-01-15", "Acme", 1]
    with pytest.raises(ExportError, match=r"sheet 'more'.*`sheet`"):
        read(workbook(first=[["Date", "Supplier", "Amount"], row], more=[*header, row]))


def test_typed_parquet_cells_are_never_ambiguous(read):
    late = pl.Series([datetime(2024, 1, 31, 23, 30, tzinfo=UTC)]).dt.convert_time_zone("Europe/Copenhagen")
    frame = pl.DataFrame(
        {"Date": late, "Supplier": [1042.0], "Amount": [1.234], "Tags": [[1]], "Nothing": [None]}
    )
    assert orders(read(parquet(frame))) == [(date(2024, 2, 1), "1042", Decimal("1.234"))]


def test_rows_may_end_at_their_last_filled_cell_if_the_file_makes_a_habit_of_it(read):
    header, columns = "Date,Supplier,Amount,Note\n", COLUMNS | {"description": "Note"}
    assert orders(read(header + FIRST + SECOND.strip(), columns)) == ORDERS
    assert read(header + FIRST + "2024-02-01,Bolt,1200,ink\n", columns).rejected.height == 1


def test_an_accent_has_one_spelling_and_an_error_is_no_name(read):
    export = read(HEADER + "2024-01-15,Cafe\u0301,1\n2024-01-15,#N/A,1\n2024-01-15,#1 Taxis,1\n")
    assert export.rows["supplier_name"].to_list() == ["Caf\xe9", None, "#1 Taxis"]


def test_a_subtotal_under_each_order_is_not_a_line(read):
    lines = "A1,pen,1\nA1,ink,2\nA1,Total,3\nSUM-2,Colgate Total,4\nSUM-2,pad,5\nSUM-2,Order total,9\n,,12\n"
    columns = {"order_id": "Order", "description": "Item", "amount": "Amount"}
    export = read("Order,Item,Amount\n" + lines, columns, "lines", orders=HEADERS)
    assert (export.rows["amount"].to_list(), export.rejected.height) == ([1, 2, 4, 5], 0)


TITLES = ["Date", "Supplier", "Amount"]
MAY = [TITLES, *([f"2024-05-0{day}", "Acme", day] for day in (1, 2, 3))]
JUNE = [TITLES, ["2024-06-01", "Acme", 10]]


@pytest.mark.parametrize("hidden", [(), ("copy",)])
def test_an_exact_copy_of_a_sheet_counts_once(read, hidden):
    assert read(workbook(hidden, june=JUNE, copy=MAY, may=MAY)).rows["total"].sum() == 16


@pytest.mark.parametrize("copy", [MAY[:2], [*MAY[:3], ["2024-05-03", "Acme", 4]]], ids=["filtered", "edited"])
def test_a_sheet_that_mostly_repeats_another_is_refused_until_one_is_named(read, copy):
    content = workbook(may=MAY, copy=copy)
    with pytest.raises(ExportError, match=r"'may' and 'copy' share.*`sheet`"):
        read(content)
    assert read(content, sheet="may").rows["total"].sum() == 6


@pytest.mark.parametrize("first", ["Acme", "Cole"], ids=["a known supplier", "only new ones"])
def test_a_sheet_of_further_purchases_under_other_headers_is_refused_until_it_is_mapped(read, first):
    june = [
        ["Paid on", "Ref", "Payee", "Net"],
        ["13/06/2024", "x", first, 10],
        ["14/06/2024", "y", "Bolt", 20],
    ]
    content = workbook(may=MAY, june=june)
    with pytest.raises(ExportError, match=r"sheet 'june' looks like more purchases"):
        read(content)
    assert read(content, sheet="may").rows["total"].sum() == 6
    both = {
        field: [first, second]
        for (field, first), second in zip(COLUMNS.items(), ("Paid on", "Payee", "Net"), strict=True)
    }
    assert read(content, both).rows["total"].sum() == 36


@pytest.mark.parametrize(
    "other",
    [
        [["Payee", "Last paid", "Orders", "Spend"], ["Acme", "2024-05-03", 3, 6]],
        [["Payee", "Opened", "Town", "Limit"], ["Acme", "2009-05-03", "Leeds", 5000]],
        [["Day", "Code", "Kind", "Rate"], *(["2024-05-04", code, "spot", 1.17] for code in ("EUR", "USD"))],
        [["Team", "Day", "Spend"], ["Parks", "2024-05-01", 1], ["Roads", "2024-05-03", 5]],
        [["Day", "Orders", "Net", "Tax"], ["2024-05-01", 1, 1, 0], ["2024-05-02", 1, 2, 0]],
        [["Team", "Month", "Budget"], ["Parks", "2024-05-01", 900], ["Roads", "2024-06-01", 500]],
    ],
    ids=["summary", "master", "rates", "by team", "by day", "budget"],
)
def test_other_sheets_with_dates_and_numbers_are_skipped(read, other):
    assert read(workbook(may=MAY, other=other)).rows["total"].sum() == 6


@pytest.mark.parametrize(
    ("amounts", "spend"),
    [
        ([*[10] * 10, 100], "100"),
        ([7.31, 12.04, 7.31, 12.04, 38.7], "38.7"),
        ([7.31, 20, -20, 5, -5, 7.31], "14.62"),
        ([25, 25, 25, 25, 100], "200"),
    ],
    ids=["many", "not round", "refunds between", "few and round"],
)
def test_a_last_row_under_a_known_name_is_a_sum_only_if_chance_cannot_explain_it(read, amounts, spend):
    export = read(HEADER + "".join(f"2024-01-15,Acme,{amount}\n" for amount in amounts))
    assert export.rows["total"].sum() == Decimal(spend)


def test_a_hidden_sheet_is_read_only_if_it_alone_has_orders(read):
    with pytest.raises(ExportError, match="hidden sheet 'old'"):
        read(workbook(["old"], june=JUNE, old=MAY))
    assert read(workbook(["data"], summary=[["Spend", 6]], data=MAY)).rows["total"].sum() == 6


@pytest.mark.parametrize(
    ("header", "currency"),
    [
        ("Amount (EUR)", "EUR"),
        ("Amount €", "EUR"),
        ("total_usd", "USD"),
        ("AmountDKK", "DKK"),
        ("Amount (US$)", "USD"),
        ("Amount (TRY)", "TRY"),
        ("Amount (£)", None),
        ("TOTAL ALL ITEMS", None),
    ],
)
def test_a_currency_in_the_amounts_header_is_the_rows_currency(read, header, currency):
    export = read(CLEAN.replace("Amount", header), COLUMNS | {"total": header})
    assert export.rows["currency"].to_list() == [currency] * 2


@pytest.mark.parametrize(("header", "cure"), [("Amount ($)", "Set `currency`"), ("Amount £'000", "in full")])
def test_a_header_that_leaves_the_unit_of_money_open_is_refused(read, header, cure):
    with pytest.raises(ExportError, match=cure):
        read(CLEAN.replace("Amount", header), COLUMNS | {"total": header})


LINES = {"order_id": "Order", "description": "Item", "amount": "Amount"}
SHAPES_OF_LINES = {
    "alone": {"columns": LINES | {"order_date": "Date"}},
    "beside orders": {"columns": LINES, "orders": HEADERS},
    "beside orders with currencies": {
        "columns": LINES,
        "orders": {"files": "*", "columns": HEADERS["columns"] | {"currency": "Cur"}},
    },
}


def lines(*rows):
    return "Date,Order,Item,Amount\n" + "".join(f"2024-01-15,{row}\n" for row in rows)


@pytest.mark.parametrize("shape", SHAPES_OF_LINES.values(), ids=SHAPES_OF_LINES)
def test_lines_of_one_order_in_different_currencies_are_rejected(read, shape):
    export = read(lines("A,pen,£1", "A,ink,€2", "B,pen,£3", "B,ink,4"), role="lines", **shape)
    assert (export.rows["amount"].to_list(), export.rejected["amount"].to_list()) == ([3, 4], [1, 2])
    assert "different currencies" in export.rejected["reason"][0]


def test_foreign_lines_are_refused_beside_orders_that_name_no_currency(read):
    with pytest.raises(ExportError, match="lines in EUR"):
        read(lines("A,pen,€1"), LINES, "lines", orders=HEADERS)


@pytest.mark.parametrize("shape", SHAPES_OF_LINES.values(), ids=SHAPES_OF_LINES)
def test_an_unlabelled_subtotal_under_each_order_is_not_a_line(read, shape):
    export = read(lines("A,pen,1", "A,ink,2", "A,,3", "B,pad,5", "B,,5"), role="lines", **shape)
    assert export.rows["amount"].to_list() == [1, 2, 5]


def test_a_nameless_line_that_adds_up_by_chance_is_a_line(read):
    content = lines("A,pen,1", "A,ink,2", "A,,3", "B,pad,5", "C,pad,6")
    assert read(content, LINES, "lines", orders=HEADERS).rows["amount"].sum() == 17


def test_an_unlabelled_subtotal_under_each_day_is_not_an_order(read):
    content = HEADER + FIRST + FIRST + "2024-01-15,,21\n" + SECOND + "2024-02-01,,1200\n"
    assert orders(read(content)) == [ORDERS[0], *ORDERS]


def test_dated_totals_are_left_out_at_every_level(read):
    one, two = ["Acme,5", "Acme Total,5"], ["Bolt,10", "Bolt,20", "Bolt Total,30"]
    rows = [*one, *two, "North Total,35", *two, *one, "South Total,35", "Total,70"]
    export = read(HEADER + "".join(f"2024-01-15,{row}\n" for row in rows))
    assert export.rows["total"].to_list() == [5, 10, 20, 10, 20, 5]


def test_null_and_text_formulas_are_undone_in_every_column(read):
    export = read(HEADER + '="2024-01-15",="Acme",="10.50"\n' + SECOND + "NULL,\\N,1210.50\n")
    assert (orders(export), export.rejected.height) == (ORDERS, 0)


@pytest.mark.parametrize(
    "label", ["Result", "Ergebnis", "Sous-total", "Total général", "Übertrag", "TOTAL FEBRUARY 2024"]
)
def test_a_dated_total_is_known_by_its_name(read, label):
    assert orders(read(f"{CLEAN}2024-02-29,{label},1210.50\n")) == ORDERS


def test_a_currency_may_be_given_by_name(read):
    content = "Date,Supplier,Amount,Cur\n2024-01-15,Acme,1,US Dollar\n2024-01-15,Bolt,2,British pound\n"
    assert read(content, COLUMNS | {"currency": "Cur"}).rows["currency"].to_list() == ["USD", "GBP"]


def test_a_threshold_in_a_header_is_no_scale(read):
    header = "Spend over £25 000"
    assert orders(read(CLEAN.replace("Amount", header), COLUMNS | {"total": header})) == ORDERS


@pytest.mark.parametrize(
    ("name", "amounts", "fault"),
    [
        ("Credit notes", [4], "would add 4.00"),
        ("Cancelled", [4], "would add 4.00"),
        ("Sums", [3, 3], "summarise"),
    ],
)
def test_a_sheet_that_is_not_more_spend_is_refused(read, name, amounts, fault):
    def sheet(day, amounts):
        return [list(COLUMNS.values()), *([day, "Acme", amount] for amount in amounts)]

    data = sheet("2024-01-15", [1, 2, 3])
    with pytest.raises(ExportError, match=fault):
        read(workbook(Data=data, **{name: sheet("2024-01-31", amounts)}))
    signed = workbook(Data=data, **{name: sheet("2024-01-31", [-4])})
    assert read(signed).rows["total"].sum() == 2


def test_sheets_named_for_currencies_are_not_added_up_as_one(read):
    def sheets(euros, dollars):
        header = list(COLUMNS.values())
        return workbook(
            EUR=[header, ["2024-01-15", "Acme", euros]], USD=[header, ["2024-01-16", "Bolt", dollars]]
        )

    with pytest.raises(ExportError, match="'EUR' and 'USD' seem to be in different currencies"):
        read(sheets(1, 2))
    assert read(sheets("1 EUR", "2 USD")).rows["currency"][1] == "USD"
