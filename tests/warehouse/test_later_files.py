"""Later files that say something else of known orders, items and categories."""

import pytest
from spendtide.schemas.errors import ExportError, SettingsError
from spendtide.warehouse.loading.name_order import places_by_name
from support.projects import answer, ingest, unload
from support.shop import ORDER_HEADER, ORDERS_AND_LINES, STATEMENT_HEADER, STATEMENTS, Shop

WITHOUT_TOTALS = ORDERS_AND_LINES.replace('total = "total", ', "")
CARDS = """
[sources.shop.lines]
files = "inbox/*"
[sources.shop.lines.columns]
order_date = "date"
buyer_id = "card"
buyer_name = "who"
item_number = "ean"
description = "text"
amount = "amount"
"""
SPEND = "SELECT sum(total) FROM core.orders WHERE is_spend"


@pytest.mark.parametrize(
    ("sources", "later"), [(ORDERS_AND_LINES, 70), (WITHOUT_TOTALS, -30)], ids=["call-off", "credit"]
)
def test_a_header_weeks_later_with_another_value_is_a_question(tmp_path, sources, later):
    shop = Shop(tmp_path, sources)
    shop.drop("orders1.csv", ORDER_HEADER, "1,2024-01-05,100,ann,Co,Acme")
    shop.deliver("lines1.csv", "id,item,amount", "1,A,100")
    shop.drop("orders2.csv", ORDER_HEADER, f"1,2024-02-20,{later},ann,Co,Acme")
    assert shop.deliver("lines2.csv", "id,item,amount", f"1,Z,{later}").problem
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews WHERE kind = 'known_id'"), "add")
    assert shop.value(SPEND) == 100 + later


@pytest.mark.parametrize("zeros", ["", "000"])
def test_an_order_whose_row_is_rejected_in_a_reissue_is_not_taken_for_deleted(tmp_path, zeros):
    shop, rows = Shop(tmp_path), [f"{n},2024-01-{n:02},100,ann,Co,Acme" for n in range(1, 25)]
    shop.deliver("orders1.csv", ORDER_HEADER, *(zeros + row for row in rows))
    rows[9] = rows[9].replace(",100,", ",#VALUE!,")
    shop.deliver("orders2.csv", ORDER_HEADER, *rows)
    assert (shop.value(SPEND), shop.value("SELECT kind FROM meta.reviews")) == (2400, "missing")


def test_another_orders_rejected_row_does_not_keep_a_deleted_order(tmp_path):
    shop, rows = Shop(tmp_path), [f"{n},2024-01-{n:02},100,ann,Co,Acme" for n in range(1, 25)]
    shop.deliver("orders1.csv", ORDER_HEADER, *rows, broken := "99,2024-01-09,TBC,ann,Co,Acme")
    shop.deliver("orders2.csv", ORDER_HEADER, *rows[:9], *rows[10:], broken)
    assert (shop.value(SPEND), shop.rows("FROM meta.reviews")) == (2300, [])


def test_a_further_line_that_is_cancelled_leaves_its_order_alone(tmp_path):
    shop = Shop(tmp_path, WITHOUT_TOTALS + "not_spend = { cancelled = \"state = 'X'\" }")
    shop.drop("orders.csv", ORDER_HEADER, *(f"{n},2024-01-0{n},,ann,Co,Acme" for n in (1, 2)))
    shop.deliver("lines1.csv", "id,item,amount,state", "1,A,100,", "1,B,10,")
    assert not shop.deliver("lines2.csv", "id,item,amount,state", "1,C,20,X", "2,D,300,").problem
    assert shop.rows("SELECT total, is_spend FROM core.orders ORDER BY 1") == [(110, True), (300, True)]


def test_cancelling_every_line_cancels_an_order_without_a_total(tmp_path):
    shop = Shop(tmp_path, WITHOUT_TOTALS + "not_spend = { cancelled = \"state = 'X'\" }")
    shop.drop("orders.csv", ORDER_HEADER, *(f"{n},2024-01-0{n},,ann,Co,Acme" for n in (1, 2)))
    shop.deliver("lines.csv", "id,item,amount,state", "1,A,100,", "1,B,10,X", "2,C,200,")
    shop.deliver("lines.csv", "id,item,amount,state", "1,A,100,", "1,B,10,X", "2,C,200,X")
    orders = shop.rows("SELECT total, not_spend_reason FROM core.orders ORDER BY 1")
    assert orders == [(100, None), (200, "cancelled")]


CODED = """
[sources.erp]
lines.files = "inbox/lines*"
lines.columns = { order_date = "date", item_number = "item", category_id = "code", amount = "amount" }
items.files = "inbox/items*"
items.columns = { item_number = "item", description = "name" }
categories.files = "inbox/codes*"
categories.columns = { category_id = "code", category_name = "name" }
"""


def test_a_file_that_has_lost_its_zeros_finds_its_masters_and_its_overlap(tmp_path):
    shop, days = (
        Shop(tmp_path, CODED),
        [f"2024-0{month}-{day}" for month in (1, 2, 3) for day in (10, 15, 20)],
    )
    shop.drop("items.csv", "item,name", "00123,Paper", "07,Ink", "7,Tape")
    shop.drop("codes.csv", "code,name", "020,Office")
    shop.deliver("lines1.csv", "date,item,code,amount", *(f"{day},00123,020,1" for day in days))
    again = [f"{day},123,20,1" for day in days[-3:]]
    shop.deliver("lines2.csv", "date,item,code,amount", *again, "2024-04-01,7,20,1")
    lines = shop.rows(
        "SELECT item_number, description, category, count(*) FROM core.order_lines GROUP BY ALL ORDER BY 1"
    )
    assert lines == [("00123", "Paper", "Office", 9), ("7", "Tape", "Office", 1)]


def test_unload_takes_the_file_in_the_folder_that_is_named(tmp_path):
    shop = Shop(tmp_path, ORDERS_AND_LINES.replace("inbox/orders", "inbox/*/orders"))
    for year in (2024, 2025):
        (tmp_path / "inbox" / str(year)).mkdir()
        shop.deliver(f"{year}/orders.csv", ORDER_HEADER, f"{year},{year}-01-05,{year},ann,Co,Acme")
    unload(tmp_path, "./inbox/2024/orders.csv")
    assert shop.value(SPEND) == 2025
    with pytest.raises(SettingsError, match="No file"):
        unload(tmp_path, "inbox/2024/orders.csv")


def test_unloading_a_file_that_came_back_leaves_its_first_delivery(tmp_path):
    shop = Shop(tmp_path)
    for month in (1, 2, 1):
        shop.deliver("orders.csv", ORDER_HEADER, f"{month},2024-0{month}-05,{month}00,ann,Co,Acme")
    unload(tmp_path, "orders.csv")
    assert shop.value(SPEND) == 300


def test_a_wildcard_fits_names_and_no_exported_id(tmp_path):
    fields = 'order_date = "date", supplier_id = "id", supplier_name = "name", total = "total"'
    source = f'[sources.erp.orders]\nfiles = "inbox/*"\ncolumns = {{ {fields} }}'
    shop = Shop(tmp_path, source, 'categories = "categories.csv"')
    shop.write("categories.csv", "category,supplier", "Fuel,BP*", "IT,BP3")
    names = ("BP Oil", "Harlow", "Dell")
    shop.deliver(
        "a.csv", "date,id,name,total", *(f"2024-01-05,BP{n},{name},{n}" for n, name in enumerate(names, 1))
    )
    assert shop.rows("SELECT category FROM core.spend ORDER BY amount") == [
        ("Fuel",),
        (None,),
        ("IT",),
    ]


def test_a_closing_sum_is_skipped_though_a_reversed_posting_is_larger(tmp_path):
    shop, totals = Shop(tmp_path, STATEMENTS), ("9000.00", "-9000.00", "120.35", "840.10", "310.77", "95.20")
    rows = [f"2024-01-0{day},{total},Shop {day}" for day, total in enumerate(totals, 1)]
    shop.deliver("a.csv", STATEMENT_HEADER, *rows, "2024-01-31,1366.42,ALL SUPPLIERS")
    assert float(shop.value(SPEND)) == 1366.42


def test_a_month_that_an_earlier_file_newly_fills_is_told(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("a.csv", STATEMENT_HEADER, "2024-01-05,1,Acme")
    shop.deliver("b.csv", STATEMENT_HEADER, "2024-02-05,2,Acme")
    unload(tmp_path, "a.csv")
    assert "2024-01 changed" in " ".join(unload(tmp_path, "a.csv", undo=True).sentences())


@pytest.mark.parametrize(
    ("first", "later", "spend"),
    [
        ("PO-17", "po-17", 120),
        ("0f8fad5b-d9cb-469f-a165-70867728950e", "0F8FAD5B-D9CB-469F-A165-70867728950E", 120),
        ("8015g00000000aB", "8015g00000000AB", 220),
    ],
)
def test_an_id_in_another_case_is_the_same_order_unless_its_letters_count(tmp_path, first, later, spend):
    shop = Shop(tmp_path)
    shop.deliver("orders1.csv", ORDER_HEADER, f"{first},2024-01-05,100,ann,Co,Acme")
    shop.deliver("orders2.csv", ORDER_HEADER, f"{later},2024-01-05,120,ann,Co,Acme")
    assert shop.value(SPEND) == spend


@pytest.mark.parametrize(
    "ids", [("PO-17", "po-17", "po-17"), ("PO-17", "PO-17", "po-17"), ("17", "017", "17")]
)
def test_lines_find_a_header_whose_id_is_spelt_otherwise(tmp_path, ids):
    shop = Shop(tmp_path)
    shop.drop("orders.csv", ORDER_HEADER, f"{ids[0]},2024-01-05,100,ann,Co,Acme")
    shop.deliver("lines.csv", "id,item,amount", f"{ids[1]},A,60", f"{ids[2]},B,40")
    assert shop.rows("SELECT order_id, lines, remainder FROM core.orders") == [(ids[0], 2, 0)]
    shop.deliver("lines2.csv", "id,item,amount", f"{ids[1]},A,70", f"{ids[1]},B,30")
    assert shop.rows("SELECT item_number, amount FROM core.order_lines ORDER BY 1") == [("A", 70), ("B", 30)]


def test_cards_and_barcodes_that_a_spreadsheet_has_rounded_go_by_their_names(tmp_path):
    shop = Shop(tmp_path, CARDS)
    shop.deliver(
        "a.csv",
        "date,card,who,ean,text,amount",
        "2024-01-05,4.48523E+15,Ann,5.70123E+12,Paper,1",
        "2024-01-06,4.48523E+15,Bob,5.70123E+12,Toner,2",
    )
    assert shop.rows("SELECT name FROM core.buyers ORDER BY 1") == [("Ann",), ("Bob",)]
    assert shop.rows("SELECT name, item_number FROM core.items ORDER BY 1") == [
        ("Paper", None),
        ("Toner", None),
    ]


def year_to_date(months, *others):
    days = [f"{month:02}-{day:02}" for month in range(1, months + 1) for day in range(1, 29, 2)]
    return f"{ORDER_HEADER},status", *(f"{day},2024-{day},10,ann,Co,Acme,open" for day in days), *others


MARCH = year_to_date(3, "A,2024-03-14,5000,ann,Co,Bolt,open")
APRIL = year_to_date(4, "A,2024-03-14,5000,ann,Co,Bolt,cancelled", "B,2024-03-20,700,ann,Co,Bolt,open")


@pytest.mark.parametrize(
    "names",
    [
        "YTD Mar|YTD Apr|YTD May",
        "Nov|Dec|Jan",
        "Dec 2023|Jan 2024|Dec 2024",
        "31-Mar-24|02-May-24",
        "2024-jan-28|2024-mar-03|2024-mar-10",
        "2024_marts|2024_april",
        "Jan-Mar|Jan-Apr",
        "march|march-2024|march-corrected",
        "orders 9|orders 10",
    ],
)
def test_the_order_of_files_that_are_dropped_together(names):
    paths = [f"inbox/{name}.csv" for name in names.split("|")]
    assert places_by_name(paths[::-1]) == [*reversed(range(len(paths)))]


def test_of_two_year_to_date_exports_that_are_dropped_together_the_later_month_stands(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("orders Apr.csv", *APRIL)
    assert not shop.deliver("orders Mar.csv", *MARCH).problem
    assert shop.value(SPEND) == 560 + 700


def test_a_few_corrections_to_several_months_are_no_older_export(tmp_path):
    shop = Shop(tmp_path)
    shop.deliver("orders1.csv", *year_to_date(4))
    rows = (f"{day},2024-{day},500,ann,Co,Acme,open" for day in ("01-01", "03-01"))
    assert not shop.deliver("orders2.csv", f"{ORDER_HEADER},status", *rows).problem
    assert shop.value(SPEND) == 560 + 2 * 490


@pytest.mark.parametrize(("choice", "spend"), [("correct", 560 + 5000), ("ignore", 560 + 700)])
def test_a_shorter_year_to_date_export_that_comes_later_is_a_question(tmp_path, choice, spend):
    shop = Shop(tmp_path)
    shop.deliver("orders1.csv", *APRIL)
    assert "orders2.csv ends before orders1.csv does" in shop.deliver("orders2.csv", *MARCH).problem
    assert shop.value("SELECT totals FROM meta.reviews") == [560 + 5000, 560 + 700]
    assert not answer(tmp_path, "2-older", choice).problem
    assert shop.value(SPEND) == spend


def test_a_shorter_year_to_date_export_that_changes_nothing_is_no_question(tmp_path):
    shop = Shop(tmp_path)
    shop.deliver("orders1.csv", *year_to_date(4))
    shop.deliver("orders2.csv", *year_to_date(3))
    assert (shop.value(SPEND), shop.rows("FROM meta.reviews")) == (560, [])


def test_a_lone_line_of_a_known_order_is_a_question(tmp_path):
    shop = Shop(tmp_path, CARDS + 'order_id = "id"')
    header, first = "id,date,card,who,ean,text,amount", "1,2024-01-15,7,Ann"
    shop.deliver("a.csv", header, f"{first},A,Laptop,3000", f"{first},B,Dock,600", f"{first},C,Cable,30")
    assert "has other lines for 1 order" in shop.deliver("b.csv", header, f"{first},C,Cable,40").problem
    assert shop.value(SPEND) == 3630


def test_a_known_invoice_with_another_amount_is_a_question_only_on_its_own_day(tmp_path):
    shop, header = Shop(tmp_path, STATEMENTS + 'dimensions = { invoice = "no" }'), f"{STATEMENT_HEADER},no"
    shop.deliver("a.csv", header, "2024-01-15,30000,Bolt,B-1", "2024-01-29,50,Hays,H-1")
    later = ("2024-01-15,3000,Bolt,B-1", "2024-01-15,7,Acme,B-1", "2024-02-20,40,Hays,H-1")
    assert "1 order with the invoice number" in shop.deliver("b.csv", header, *later).problem
    answer(tmp_path, "2-invoice", "merge")
    assert shop.value(SPEND) == 3000 + 7 + 50 + 40


def test_a_corrected_part_of_an_invoice_replaces_that_part(tmp_path):
    shop = Shop(tmp_path, STATEMENTS + 'dimensions = { invoice = "no", team = "unit" }')
    header = f"{STATEMENT_HEADER},no,unit"
    shop.deliver("a.csv", header, "2024-01-15,300,Bolt,B-1,Sales", "2024-01-15,700,Bolt,B-1,IT")
    shop.deliver("b.csv", header, "2024-01-15,750,Bolt,B-1,IT", "2024-01-15,9,Bolt,B-1,Legal")
    answer(tmp_path, "2-invoice", "merge")
    assert shop.value(SPEND) == 300 + 750 + 9


def test_a_currency_column_that_appears_is_refused_until_the_settings_say_what_it_means(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("a.csv", f"{STATEMENT_HEADER},Currency", "2024-01-15,100,Acme,DKK")
    shop.deliver("b.csv", f"{STATEMENT_HEADER},Currency,Foreign Amount", "2024-02-15,20,Tanaka,JPY,400")
    with pytest.raises(ExportError, match="'Currency' holds 'JPY', but is not mapped"):
        shop.deliver("c.csv", f"{STATEMENT_HEADER},Currency,VAT Amount", "2024-03-15,3,Tanaka,JPY,0")
    shop.configure(f'[sources.cards]\ncurrency = "DKK"\n{STATEMENTS}')
    ingest(tmp_path)
    assert shop.value(SPEND) == 123
