"""The user's own tables, as spreadsheets save them."""

from datetime import date

import polars as pl
import pytest
import xlsxwriter
from spendtide.schemas.errors import ExportError, SettingsError
from spendtide.schemas.project import Project
from spendtide.warehouse.loading.user_tables import read_user_tables
from support.projects import ingest
from support.shop import STATEMENTS, Shop


def table(folder, kind, text):
    Shop(folder, STATEMENTS, f'{kind} = "own.csv"').write("own.csv", text)
    return getattr(read_user_tables(Project.open(folder)), kind)


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("rates", "currency,from,to,rate\nUSD,2025-01-01,2025-12-31,7\nUSD,2026-01-01,,6", "under `to`"),
        ("rates", "Currency,Units,Rate\nUSD,1,7\nJPY,100,4.6", "row 3 is for several units"),
        ("contracts", "contract;start;item;price\nA;2024-01-01;x;1.250\nA;;y;85", "may be in thousands"),
        ("rates", "currency;rate\nUSD;950\nEUR;1.030", "may be in thousands"),
        (
            "contracts",
            "contract;start;item;price;ceiling\nA;2024-01-01;x;1.250;9000,00",
            "may be in thousands",
        ),
    ],
)
def test_what_could_mean_something_else_is_refused(tmp_path, kind, text, message):
    with pytest.raises(ExportError, match=message):
        table(tmp_path, kind, text)


def test_excels_separator_line_and_rates_to_other_currencies_are_passed_over(tmp_path):
    rates = table(tmp_path, "rates", "sep=;\nCurrency;To currency;Rate\nUSD;DKK;7,5\nGBP;USD;1,3")
    assert rates.select("currency", "rate").rows() == [("USD", 7.5)]


def test_a_rate_is_dated_by_the_day_from_which_it_is_valid(tmp_path):
    rates = table(tmp_path, "rates", "Currency,Valid from,Rate\nUSD,2025-01-01,7.5")
    assert rates["date"].to_list() == [date(2025, 1, 1)]


@pytest.mark.parametrize(("end", "day"), [("2026-03", 31), ("Mar-26", 31), ("2026-03-01", 1)])
def test_a_contract_that_ends_in_a_month_lasts_through_it(tmp_path, end, day):
    contracts = table(tmp_path, "contracts", f"contract,start,end\nA,2024-01-01,{end}\nB,2024-01-01,")
    assert contracts["end"].to_list() == [date(2026, 3, day), None]


@pytest.mark.parametrize("dates", ["2024-04-01,9999-12-31", "01/04/2024,31/12/2099", "20240401,99991231"])
def test_an_end_in_the_far_future_is_none(tmp_path, dates):
    contracts = table(tmp_path, "contracts", f"contract,start,end\nA,{dates}")
    assert contracts.select("start", "end").rows() == [(date(2024, 4, 1), None)]


def test_a_price_that_a_workbook_stores_as_a_number_may_have_three_decimals(tmp_path):
    Shop(tmp_path, STATEMENTS, 'contracts = "own.xlsx"')
    rows = {"contract": "A", "start": "2024-01-01", "item": ["x", "y"], "price": [1.125, 120]}
    pl.DataFrame(rows).write_excel(tmp_path / "own.xlsx")
    assert read_user_tables(Project.open(tmp_path)).contracts["price"].to_list() == [1.125, 120]


def test_the_names_of_aliases_ignore_case(tmp_path):
    aliases = table(tmp_path, "aliases", "alias,name\nOP,Office Partners\nOffPart,Office partners")
    assert set(aliases["name"]) == {"Office Partners"}


def test_an_alias_for_the_id_of_a_supplier_and_a_company_needs_an_entity(tmp_path):
    fields = 'order_date = "date", total = "total", supplier_id = "vendor", company_id = "unit"'
    shop = Shop(
        tmp_path, f'[sources.erp.orders]\nfiles = "inbox/*"\ncolumns = {{ {fields} }}', 'aliases = "own.csv"'
    )
    shop.drop("a.csv", "date,total,vendor,unit", "2024-01-02,1,10,10", "2024-01-03,2,20,20")
    shop.write("own.csv", "alias,name", "10,Acme", "20,Acme")
    with pytest.raises(SettingsError, match="'10' is the id of a supplier and of a company"):
        ingest(tmp_path)
    shop.write("own.csv", "entity,alias,name", "supplier,10,Acme", "supplier,20,Acme")
    ingest(tmp_path)
    assert shop.rows("SELECT count(DISTINCT supplier_id), count(DISTINCT company_id) FROM core.orders") == [
        (1, 2)
    ]


@pytest.mark.parametrize("is_hidden", [True, False])
def test_a_hidden_sheet_is_passed_over_and_a_second_one_refused(tmp_path, is_hidden):
    Shop(tmp_path, STATEMENTS, 'rates = "rates.xlsx"')
    with xlsxwriter.Workbook(tmp_path / "rates.xlsx") as book:
        for name, rate in (("old", 7), ("new", 6)):
            pl.DataFrame({"currency": ["USD"], "rate": [rate]}).write_excel(book, name)
        book.worksheets()[1].activate()
        if is_hidden:
            book.worksheets()[0].hide()
    if is_hidden:
        assert read_user_tables(Project.open(tmp_path)).rates["rate"].to_list() == [6]
    else:
        with pytest.raises(ExportError, match="both have its headers"):
            read_user_tables(Project.open(tmp_path))
