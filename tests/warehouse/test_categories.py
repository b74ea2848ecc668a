"""The user's categories file, against hand-worked answers."""

import polars as pl
import pytest
from spendtide.schemas.errors import ExportError, SettingsError
from spendtide.schemas.project import Project
from spendtide.warehouse.loading.categories import categorised
from spendtide.warehouse.loading.user_tables import read_user_tables
from support.projects import ingest
from support.shop import Shop

SOURCE = """
[sources.shop.lines]
files = "inbox/*"
dimensions = { account = "account" }
[sources.shop.lines.columns]
order_date = "date"
supplier_name = "supplier"
item_number = "item"
description = "text"
category_name = "category"
amount = "amount"
"""
HEADER = "date,supplier,item,text,account,category,amount"


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, SOURCE, 'categories = "categories.csv"')


def test_the_first_rule_whose_conditions_all_hold_wins_unless_the_export_gives_a_category(shop):
    shop.configure(SOURCE, 'categories = "categories.csv"\naliases = "aliases.csv"')
    shop.write("aliases.csv", "alias,name,group", "Nordic Inn,The Inn,Sleepwell", ",Seaview,Sleepwell")
    shop.write(
        "categories.csv",
        "Category,Parent,Supplier,Description,Item,Account",
        "Meals,Travel,sleepwell,dinner,,",
        "Hotels,Travel,Sleepwell,,,",
        "Toner,Office,,,T-1,",
        "Rent,,,,,0410",
        "Bob's 100%,,ACME LTD,,,5*",
        "Coffee,,SQ *Bean,,,",
        "Never,,Nobody,,,",
        "Travel,Indirect,,,,",
        "stationery,office,,,,",
    )
    summary = shop.deliver(
        "a.csv",
        HEADER,
        "2024-01-05,Nordic Inn,,Dinner for two,,,1",
        "2024-01-05,Seaview,T-1,Room,0410,,2",
        "2024-01-05,Seaview,,Dinner,,Stationery,3",
        "2024-01-05,Acme,t-1,Dinner,0410,,4",
        "2024-01-05,Acme,T-10,,0410,,5",
        "2024-01-05,Acme Ltd,,,410,,6",
        "2024-01-05,Acme,,,5010,,7",
        "2024-01-05,SQ *Bean,,,5010,,8",
        "2024-01-05,Sq Mile Baked Bean,,,5010,,9",
    )
    shown = "category, category_parent, top_category, category_basis"
    assert shop.rows(f"SELECT {shown} FROM core.spend ORDER BY amount") == [
        ("Meals", "Travel", "Indirect", "rule"),
        ("Hotels", "Travel", "Indirect", "rule"),
        ("stationery", "Office", "Office", "given"),
        ("Toner", "Office", "Office", "rule"),
        ("Rent", None, "Rent", "rule"),
        (None, None, None, "unclassified"),
        ("Bob's 100%", None, "Bob's 100%", "rule"),
        ("Coffee", None, "Coffee", "rule"),
        (None, None, None, "unclassified"),
    ]
    assert shop.value("SELECT path FROM core.categories WHERE category = 'Meals'") == [
        "Indirect",
        "Travel",
        "Meals",
    ]
    assert "These suppliers in the categories file match none in the orders: nobody." in summary.sentences()


@pytest.mark.parametrize(
    ("words", "fitting", "others"),
    [
        ("pen", ["Blue PEN, fine", "pen"], ["Pension", "Open day", "penø", None]),
        ("copy paper", ["Paper (copy) A4"], ["Paper", "Photocopy paper"]),
        ("pen*", ["Pens", "A pen"], ["Open"]),
        ("*papir", ["Kopipapir A4"], ["Papirkurv"]),
        ("toner*black", ["Toner cartridge, black"], ["Black toner"]),
        ("c++ 3.5%", ["C++17 at 3.5%"], ["C at 3.5%", "C++ at 305%"]),
        ("*", ["Ærø"], [None]),
    ],
)
def test_a_description_must_hold_each_word_whole(words, fitting, others):
    lines = pl.DataFrame({"description": [*fitting, *others]}).with_columns(
        category=pl.lit("unclassified"), category_basis=pl.lit(None, pl.String)
    )
    found = categorised(lines, pl.DataFrame({"category": ["Found"], "description": [words]}))
    assert found.filter(category="Found")["description"].to_list() == fitting


def test_a_changed_file_restates_the_months_that_it_touches(shop):
    shop.write("categories.csv", "category,supplier,description")
    shop.deliver(
        "a.csv", HEADER, "2024-01-05,Acme,,Pen,,,1", "2024-02-05,Bolt,,Ink,,,2", "2024-03-05,Cog,,Oil,,,4"
    )
    shop.write(
        "categories.csv", "category,supplier,description", "Office,Acme,", "Fuel,,oil", "Fuel,Bolt,oil"
    )
    assert [(change.month.month, change.cause) for change in ingest(shop.folder).ingested.changes] == [
        (1, "changed the categories"),
        (3, "changed the categories"),
    ]
    assert shop.rows("SELECT category, category_basis FROM core.order_lines ORDER BY month") == [
        ("Office", "rule"),
        ("unclassified", None),
        ("Fuel", "rule"),
    ]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (["category,acount", "A,1"], "unknown column, 'acount'. Its headers are category, .*, account"),
        (["category,item,item", "A,1,2"], r"unknown column, 'item \(2\)'"),
        (["parent,item", "A,1"], "no header 'category'"),
        (["category,item", ",1"], "row 2 needs a category"),
        (["category,item", "Unclassified,1"], "row 2 names a category 'unclassified'"),
        (["category,parent", "A,B", "a,C"], "row 3 gives 'A' a second parent, 'C', after 'B'"),
        (["category,parent", "D,A", "A,B", "B,C", "C,A"], "cycle, A > C > B > A"),
        (["category,parent", "A,A"], "cycle, A > A"),
        ([], "empty"),
    ],
)
def test_a_faulty_file_is_refused(shop, rows, fault):
    shop.write("categories.csv", *rows)
    with pytest.raises(ExportError, match=f"Cannot read categories.csv: .*{fault}"):
        read_user_tables(Project.open(shop.folder))


def test_a_dimension_cannot_take_the_name_of_a_column(shop):
    shop.configure(SOURCE.replace("{ account =", "{ month ="))
    with pytest.raises(SettingsError, match=r"'month' is a column of core\.spend"):
        Project.open(shop.folder)


def test_a_rule_finds_a_supplier_by_its_exported_id_and_takes_lines_exported_as_unclassified(tmp_path):
    columns = '{ order_date = "date", amount = "amount", supplier_id = "id", category_name = "category" }'
    shop = Shop(
        tmp_path, f'[sources.erp.lines]\nfiles = "inbox/*"\ncolumns = {columns}', 'categories = "rules.csv"'
    )
    shop.write("rules.csv", "category,supplier", "Travel,1042")
    rows = [f"2024-01-05,1,1042,{category}" for category in ("", "Unclassified", "UNCATEGORIZED")]
    shop.deliver("a.csv", "date,amount,id,category", *rows)
    assert shop.rows("SELECT category, count(*) FROM core.order_lines GROUP BY 1") == [("Travel", 3)]


@pytest.mark.parametrize("field", ["category_name", "category_id"])
def test_a_category_keeps_its_earliest_spelling_whatever_the_case_and_the_order_of_delivery(tmp_path, field):
    shop = Shop(tmp_path, source := SOURCE.replace("category_name", field))
    shop.deliver("feb.csv", HEADER, "2024-02-01,Acme,,,,OFFICE  SUPPLIES,4", "2024-02-02,Acme,,,,Travel,8")
    shop.deliver("jan.csv", HEADER, "2024-01-01,Acme,,,,Office supplies,1")
    summary = shop.deliver("mar.csv", HEADER, "2024-03-01,Acme,,,,office supplies,2")
    by_category = "SELECT category, sum(amount) FROM core.spend GROUP BY ALL ORDER BY ALL"
    assert shop.rows(by_category) == [("Office supplies", 7), ("Travel", 8)]
    assert summary.ingested.changes == []

    shop.configure(source, 'categories = "categories.csv"')
    shop.write("categories.csv", "category,parent", "Office Supplies,Indirect")
    ingest(shop.folder)
    assert shop.rows(by_category) == [("Office Supplies", 7), ("Travel", 8)]


def test_no_spelling_of_unclassified_becomes_a_category(tmp_path):
    shop, names = Shop(tmp_path, SOURCE), ("Unclassified", "Unclassified", "unclassified", "")
    shop.deliver("a.csv", HEADER, *(f"2024-01-0{day},Acme,,,,{name},1" for day, name in enumerate(names, 1)))
    assert shop.rows("SELECT DISTINCT category, category_basis FROM core.spend") == [(None, "unclassified")]
