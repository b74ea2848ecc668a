"""The user's contracts file, from its cells to `core`."""

from datetime import date

import pytest
from spendtide.schemas.errors import ExportError
from spendtide.schemas.project import Project
from spendtide.warehouse.loading.user_tables import read_user_tables
from support.projects import ingest, run
from support.shop import Shop

SOURCE = """
[sources.shop.lines]
files = "inbox/*"
[sources.shop.lines.columns]
order_date = "date"
supplier_name = "supplier"
item_number = "item"
description = "text"
category_name = "category"
amount = "amount"
"""
HEADER = "contract,supplier,category,start,end,ceiling,item,description,price"


def test_names_become_what_lines_have_and_a_change_is_a_new_revision(tmp_path):
    files = 'contracts = "contracts.csv"\ncategories = "categories.csv"\naliases = "aliases.csv"'
    shop = Shop(tmp_path, SOURCE, files)
    shop.write("categories.csv", "category,parent", "Paper,Office")
    shop.write("aliases.csv", "name,group", "Acme,Big", "Bolt,Big")
    rows = [
        "A,big,office,2023-06-15,2024-06-30,5000,,,",
        "a,ACME,,,,,p1,Any label,2.50",
        "A,Acme,,,,,,blue  INK,4",
        "B,Nobody,,2023-01-01,2023-12-31,,,,",
        "C,Nobody,,2024-01-01,,,,,",
        "C,Bolt,,,,,p1,,1",
    ]
    shop.write("contracts.csv", HEADER, *rows)
    summary = shop.deliver(
        "lines.csv",
        "date,supplier,item,text,category,amount",
        "2024-01-10,Acme,P1,Pad,Paper,10",
        "2024-02-10,Acme,I1,Blue ink,Ink,10",
        "2024-03-10,Bolt,B1,Pad,Paper,10",
    )
    assert "supplier 'nobody' and item 'p1'" in str(summary.sentences())
    assert shop.rows("SELECT contract, end_date, ceiling, is_renewed FROM core.contracts ORDER BY 1") == [
        ("A", date(2024, 6, 30), 5000, False),
        ("B", date(2023, 12, 31), None, True),
        ("C", None, None, False),
    ]
    terms = """
        SELECT s.name, category, i.item_number, t.description, agreed_price, month(t.first_month)
        FROM core.contract_terms t JOIN core.suppliers s USING (supplier_id) LEFT JOIN core.items i USING (item_id)
        WHERE NOT is_reserved AND category IS DISTINCT FROM 'Office' ORDER BY ALL"""
    assert shop.rows(terms) == [
        ("Acme", "Paper", None, None, None, 1),
        ("Acme", None, "P1", None, 2.5, 1),
        ("Acme", None, None, "Blue ink", 4, 2),
        ("Bolt", "Paper", None, None, None, 3),
    ]
    revisions = "FROM meta.ledger WHERE kind = 'rows' AND name = 'core.contract_terms' ORDER BY month"
    before = shop.rows(revisions)
    shop.write("contracts.csv", HEADER, *(row.replace("INK,4", "INK,5") for row in rows))
    ingest(shop.folder)
    changed = set(shop.rows(revisions)) - set(before)
    assert [row[2] for row in changed] == [date(2024, 2, 1)]


def test_a_successor_must_cover_the_same_and_goods_are_reserved_before_their_supplier_has_an_order(tmp_path):
    shop = Shop(tmp_path, SOURCE, 'contracts = "contracts.csv"')
    old, new = "2023-01-01,2024-06-30,", "2024-07-01,2025-06-30,"
    shop.write(
        "contracts.csv",
        HEADER,
        *(f"Laptops,Corvo,,{old},L1,,900", f"Cables,Corvo,,{new},C1,,5"),
        *(f"Cleaning,Borg,Floors,{old},,,", f"All of Borg,Borg,,{new},,,"),
        *(f"Office,Acme,Paper,{old},,,", f"Office again,Bolt,Paper,{new},,,"),
        *(f"Open,Dorn,,{old},,,", f"Price list,Dorn,,{new},D1,,5"),
        *(f"Pens,Elm,Pens,{old},E1,,1", f"Pens again,Fir,Pens,{new},F1,,1"),
        *(f"Dell,Dell,,{old},,,", "One cable,Dell,,2023-02-01,2026-01-01,,K1,,5"),
        *(f"Drugs,Abbot,Drugs,{old},,,", "Second source,Auro,Drugs,2023-05-01,2026-01-01,,,,"),
    )
    shop.deliver("lines.csv", "date,supplier,item,text,category,amount", "2024-01-10,Rogue,P1,Pad,Paper,10")
    assert shop.rows("SELECT contract FROM core.contracts WHERE is_renewed ORDER BY 1") == [
        ("Cleaning",),
        ("Office",),
        ("Open",),
        ("Pens",),
    ]
    reserved = (
        "SELECT contract, category FROM core.contract_terms WHERE is_reserved AND first_month < '2024-07-01'"
    )
    assert shop.rows(reserved) == [("Office", "Paper")]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (["contract,start,suplier", "A,2024-01-01,x"], "unknown column, 'suplier'"),
        ([HEADER, ",Acme,,2024-01-01,,,,,"], "row 2 needs a contract"),
        ([HEADER, "A,Acme,,,,,,,"], "row 2 needs a start"),
        ([HEADER, "A,Acme,,2024-01-01,soon,,,,"], "row 2 has a value for end that cannot be read"),
        ([HEADER, "A,Acme,,01/02/2024,,,,,"], "more than one way"),
        ([HEADER, "A,Acme,,2024-01-01,2023-01-01,,,,"], "row 2 ends before it starts"),
        ([HEADER, 'A,Acme,,2024-01-01,,"250,000",,,'], "row 2 has a ceiling that may be in thousands"),
        ([HEADER, "A,Acme,,2024-01-01,,1.250.000,x,,1.030"], "row 2 has a price that may be in thousands"),
        ([HEADER, "A,Acme,,2024-01-01,,250.000,,,"], "row 2 has a ceiling that may be in thousands"),
        ([HEADER, "A,Acme,,2024-01-01,,5,,,", "A,Bolt,,,,6,,,"], "row 3 gives its contract another ceiling"),
        ([HEADER, "A,Acme,,2024-01-01,,,,,5"], "row 2 has a price, but no item"),
        ([HEADER, "A,Acme,,2024-01-01,,,x,,5", "A,Acme,,,,,X,,6"], "row 3 gives a second price"),
        (
            [f"{HEADER},currency", "A,Acme,,2024-01-01,,900,x,,5,SEK"],
            "row 2 has a ceiling beside another currency",
        ),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, rows, fault):
    shop = Shop(tmp_path, SOURCE, 'contracts = "contracts.csv"')
    shop.write("contracts.csv", *rows)
    with pytest.raises(ExportError, match=f"Cannot read contracts.csv: .*{fault}"):
        read_user_tables(Project.open(shop.folder))


@pytest.mark.parametrize("ceiling", ["1,250,000", "1,250,000.00", "1.250.000,00", "1 250 000", "1'250'000.0"])
def test_a_ceiling_may_have_its_thousands_marked(tmp_path, ceiling):
    shop = Shop(tmp_path, SOURCE, 'contracts = "contracts.csv"')
    shop.write("contracts.csv", HEADER, f'A,Acme,,2024-01-01,,"{ceiling}",,,')
    assert read_user_tables(Project.open(shop.folder)).contracts["ceiling"].item() == 1_250_000


def test_a_ceiling_that_a_row_gives_in_the_projects_currency_may_stand_on_all(tmp_path):
    shop = Shop(tmp_path, SOURCE, 'contracts = "contracts.csv"')
    shop.write(
        "contracts.csv", f"{HEADER},currency", "A,Acme,,2024-01-01,,900,x,,5,SEK", "A,Acme,,,,900,y,,6,"
    )
    assert read_user_tables(Project.open(shop.folder)).contracts["ceiling"].to_list() == [900, 900]


def test_a_successor_may_name_a_parent_or_a_pattern_and_a_price_for_anyone_renews_nothing(tmp_path):
    shop = Shop(tmp_path, SOURCE, 'contracts = "contracts.csv"\ncategories = "categories.csv"')
    shop.write("categories.csv", "category,parent", "Paper,Office")
    old, new = "2023-01-01,2024-06-30", "2024-07-01,2025-06-30"
    rows = [
        f"Child,Acme,Paper,{old},",
        f"Parent,Acme,Office,{new},",
        f"Name,Bolt,,{old},",
        f"Pattern,Bol*,,{new},",
    ]
    rows += [f"Ending,Cog,Cleaning,{old},", f"Fuel,,,{new},Diesel"]
    shop.write("contracts.csv", "contract,supplier,category,start,end,description", *rows)
    lines = ("Acme,P1,Pad,Paper", "Bolt,B1,Nut,Parts", "Cog,C1,Mop,Cleaning", "Esso,D1,Diesel,Fuel")
    shop.deliver(
        "lines.csv", "date,supplier,item,text,category,amount", *(f"2024-01-10,{line},1" for line in lines)
    )
    assert shop.rows("SELECT contract FROM core.contracts WHERE is_renewed ORDER BY 1") == [
        ("Child",),
        ("Name",),
    ]


def test_a_discount_line_and_a_refund_without_a_quantity_count_under_the_contract_of_their_goods(tmp_path):
    columns = (
        'order_id = "id", order_date = "date", supplier_name = "by", description = "what", quantity = "units"'
    )
    source = f'[sources.shop.lines]\nfiles = "inbox/*"\ncolumns = {{ {columns}, amount = "sum" }}'
    shop = Shop(tmp_path, source, 'contracts = "contracts.csv"')
    shop.write("contracts.csv", "contract,supplier,start,description,price", "K,Acme,2024-01-01,Pad,9")
    rows = ("1,2024-01-01,Acme,Pad,100,1000", "1,2024-01-01,Acme,Discount 10%,1,-100")
    rows += ("2,2024-01-15,Acme,Pad,100,1000", "3,2024-01-31,Acme,Pad,,-60")
    exchange = ("4,2024-01-20,Acme,Pad,-10,-100", "4,2024-01-20,Acme,Pad,10,100")
    shop.drop("a.csv", "id,date,by,what,units,sum", *rows, *exchange)
    run(tmp_path)
    totals = "SELECT sum(spend), sum(off_contract_spend), sum(overpaid) FROM results.contract_items"
    assert shop.rows(totals) == [(1840, 0, 40)]
