"""Expressions, positions, filling down and rows that are not spend, on hand-worked files."""

import pytest
from spendtide.schemas.errors import ExportError, SettingsError
from spendtide.schemas.settings.sources import SourceSettings
from spendtide.warehouse.reading.export import read_export

PLAIN = {"order_date": "Date", "supplier_name": "Payee", "total": "Amount"}


@pytest.fixture
def read(tmp_path):
    def read(rows, columns=PLAIN, role="orders", source=None, **export):
        (tmp_path / "file").write_text("\n".join(rows) + "\n", encoding="utf-8")
        settings = {role: {"files": "*", "columns": columns, **export}, **(source or {})}
        found = read_export(tmp_path / "file", "a.csv", role, SourceSettings.model_validate(settings), "EUR")
        assert found.rows_read == found.rows.height + found.rejected.height + found.rows_skipped
        return found

    return read


def total(sql):
    return PLAIN | {"total": {"sql": sql}}


def test_an_expression_reads_numbers_as_the_file_writes_them_and_rejects_a_cell_that_is_none(read):
    rows = [
        "Ledger",
        "Date;Payee;Soll;Haben",
        "2024-01-05;A;1.200,50;",
        "2024-01-06;B;;£7",
        "2024-01-07;C;x;1",
        ";Summe;1.200,50;7",
    ]
    found = read(rows, total('coalesce(number("soll"), 0) - coalesce(number(Haben), 0)'))
    assert found.rows.select("total", "currency").rows() == [(1200.5, None), (-7, "GBP")]
    assert found.rejected["reason"].to_list() == ["'soll' holds 'x', which is not a number"]
    assert found.skipped.select("row_number", "amount").rows() == [(6, 1193.5)]


@pytest.mark.parametrize(
    ("sql", "error", "message"),
    [
        ("Amount * 2", ExportError, "Columns are text unless"),
        ("number(Amont)", ExportError, "no header 'Amont'.*nearest: 'Amount'"),
        ("number(Amount", SettingsError, "not valid SQL"),
        ("number(Amount || '0')", SettingsError, "must be given one column"),
        ("(SELECT 1 FROM 'other.csv')", SettingsError, "without a subquery"),
        ("1; SELECT 2", SettingsError, "one expression"),
    ],
)
def test_a_faulty_expression_is_named_with_its_cause(read, sql, error, message):
    with pytest.raises(error, match=message):
        read(["Date,Payee,Amount", "2024-01-05,A,1"], total(sql))


@pytest.mark.parametrize("top", [[], ["When,Sum,Who"]])
def test_positions_need_no_header_row(read, top):
    found = read(
        [*top, "2024-01-05,10,A", "2024-01-06,20,B"], {"order_date": 1, "total": 2, "supplier_name": 3}
    )
    assert (found.rows.select("supplier_name", "total").rows(), found.rejected.height) == (
        [("A", 10), ("B", 20)],
        0,
    )


def test_a_heading_row_fills_the_purchases_below_it_but_not_their_total(read):
    rows = [
        ",Date,Amount",
        "Acme,,",
        ",2024-01-05,10",
        ",2024-01-06,20",
        "Total for Acme,,30",
        "Bolt,,",
        ",2024-01-07,5",
    ]
    found = read(rows, PLAIN | {"supplier_name": 1}, fill_down="supplier_name")
    assert found.rows.select("supplier_name", "total").rows() == [("Acme", 10), ("Acme", 20), ("Bolt", 5)]
    assert found.rejected.height == 0


def test_an_orders_first_line_fills_its_others_and_no_other_order(read):
    rows = [
        "No,Date,Payee,Item,Amount",
        "1,2024-01-05,A,pen,1",
        ",,,ink,2",
        ",,,,3",
        "2,2024-01-06,,pad,4",
        ",,,cap,5",
    ]
    columns = {
        "order_id": "No",
        "order_date": "Date",
        "supplier_name": "Payee",
        "description": "Item",
        "amount": "Amount",
    }
    found = read(rows, columns, "lines", fill_down=["order_id", "order_date", "supplier_name"])
    assert found.rows.select("order_id", "supplier_name", "amount").rows() == [
        ("1", "A", 1), ("1", "A", 2), ("2", None, 4), ("2", None, 5)
    ]  # fmt: skip


def test_a_condition_says_why_rows_are_not_spend(read):
    rows = ["No,Rev,Date,Payee,Amount", "7,9,2024-01-05,A,10", "7,10,2024-01-05,A,12"]
    found = read(rows, not_spend={"superseded": 'number(Rev) < max(number(Rev)) OVER (PARTITION BY "No")'})
    assert found.rows["not_spend_reason"].to_list() == ["superseded", None]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ("A,5,VOID", "void"),
        ("A,5,Rechazada", "declined"),
        ("A,5,RFQ Sent", "draft"),
        ("A,5,Authorised", None),
        ("Closing Balance,5,", "balance"),
        ("New Balance,5,", None),
        ("DIRECT DEBIT PAYMENT THAN,-5,", "card repayment"),
        ("Paiement reçu - merci,-5,", "card repayment"),
        ("Thank You Payments Ltd,5,", None),
        ("DIRECT DEBIT RECEIVED - THANK YOU,-5,", "card repayment"),
        ("BA ELECTRONIC PAYMENT,-5,", "card repayment"),
        ("AUTO PAYMENT DEDUCTION,-5,", "card repayment"),
        ("Ausgleich Kreditkartenabrechnung,-5,", "card repayment"),
        ("STAPLES ACH PAYMENT,-5,", None),
        ("Parking payment,-5,", None),
    ],
)
def test_common_rows_that_are_not_spend_need_no_setting(read, cells, reason):
    found = read(["Date,Payee,Amount,Status", "2024-01-04,B,1,Paid", f"2024-01-05,{cells}"])
    assert found.rows["not_spend_reason"].to_list() == [None, reason]


def test_an_unmapped_column_of_other_things_is_no_status_and_the_users_word_wins(read):
    rows = ["Date,Payee,Amount,Type", *(f"2024-01-05,A,5,{kind}" for kind in ("Draft", "Bottle", "Can"))]
    assert read(rows).rows["not_spend_reason"].count() == 0
    assert (
        read(rows, PLAIN | {"type": "Type"}, source={"spend_statuses": "draft"})
        .rows["not_spend_reason"]
        .count()
        == 0
    )


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("third", ["C,10000,lump sum", "Total Tools Ltd,10000,"])
def test_a_purchase_that_equals_the_rows_above_is_data(read, third, with_ids):
    cells = ["A,5000,", "B,5000,", third, "D,70,"]
    rows = ["No,Date,Payee,Amount,Note", *(f"{n},2024-01-0{n},{row}" for n, row in enumerate(cells, 1))]
    assert read(rows, PLAIN | ({"order_id": "No"} if with_ids else {})).rows["total"].sum() == 20_070


@pytest.mark.parametrize("order", [1, -1], ids=["below", "above"])
def test_an_undated_sum_beside_each_group_is_left_out_with_its_money(read, order):
    groups = [["2024-01-05,A,1", "2024-01-06,A,2", ",A,3"], ["2024-01-07,B,5", ",B,5"]]
    found = read(["Date,Payee,Amount", *(row for group in groups for row in group[::order])])
    assert (found.rows["total"].sum(), found.rejected.height, found.skipped["amount"].to_list()) == (
        8,
        0,
        [3, 5],
    )


def test_the_numbers_that_an_expression_reads_settle_the_decimal_mark_of_the_others(read):
    columns = {"order_date": "Date", "quantity": "Qty", "unit_price": {"sql": "number(Price) / 100"}}
    found = read(["Date;Qty;Price", "2024-01-05;1.000;2,50"], columns, "lines")
    assert found.rows["amount"].item() == 25


@pytest.mark.parametrize("payee", ["CAPITAL ONE MOBILE PYMT", "CHASE AUTOPAY PYMT", "DIRECTPAY FULL BALANCE"])
def test_a_repayment_may_name_the_bank(read, payee):
    found = read(["Date,Payee,Amount", f"2024-01-05,{payee},-90", f"2024-01-06,{payee},5"])
    assert found.rows["not_spend_reason"].to_list() == ["card repayment", None]
