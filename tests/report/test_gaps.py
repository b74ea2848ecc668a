"""What the reports and the explorer say of a source's gaps."""

import pytest
from spendtide.mining.analyses.forecasts.views import coming_spend
from spendtide.mining.analyses.off_marketplace.views import outside
from spendtide.mining.analyses.spend_figures.views import summary
from spendtide.report.company import pack, views
from spendtide.report.resolved import resolve
from spendtide.report.results import open_results
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from support.exploring import explored
from support.projects import run
from support.shop import Shop

pytestmark = pytest.mark.system

SOURCE = """
[sources.{0}]
last_month = "{1}"
orders.files = "inbox/{0}*"
orders.columns = {{ order_date = "date", total = "total", company_name = "company" }}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The ledger lacks February. The cards close in the middle of May, and the ledger in the middle of June."""
    sources = SOURCE.format("ledger", "2024-06") + SOURCE.format("cards", "2024-05")
    shop = Shop(tmp_path_factory.mktemp("gaps"), sources)
    days = [f"2024-0{month}-{day:02}" for month in range(1, 7) for day in (1, 7, 14, 21, 28)]
    ledger = (f"{day},100,Northby" for day in days if day < "2024-06-15" and "-02-" not in day)
    shop.drop("ledger.csv", "date,total,company", *ledger)
    shop.drop("cards.csv", "date,total,company", *(f"{day},10,Northby" for day in days if day < "2024-05-15"))
    assert run(shop.folder).problem is None
    return Project.open(shop.folder)


def test_a_years_total_says_how_much_of_it_is_an_estimate(project):
    with open_results(project, Month(2024, 4)) as whole, pack.narrowed(whole, "northby") as own:
        for answer in (resolve(coming_spend, whole).answer, resolve(views.forecast, own).answer):
            assert "heads for DKK 6,600" in answer
            assert answer.endswith("That includes an estimate of DKK 500 for orders that seem to be missing.")


def test_a_company_hears_that_a_closed_source_has_no_forecast_and_not_that_it_is_late(project):
    with open_results(project, Month(2024, 5)) as whole, pack.narrowed(whole, "northby") as own:
        assert not resolve(views.spend, own).warning
        assert resolve(views.forecast, own).answer.endswith("leave out sources that do not cover this one.")


def test_the_month_in_which_the_last_source_closes_can_be_explored(project):
    with explored(project.root) as explorer:
        assert explorer.page("/?period=2024-06").total == 300
    with open_results(project, None) as whole:
        assert whole.notes_on("forecasts")[0]["note"] == "No source covers 2024-06 to its end."


CHANNELS = """
[sources.market]
orders.files = "inbox/market*"
orders.columns = { order_date = "date", total = "total", supplier_name = "supplier" }
[sources.invoices]
channel = "outside"
orders.files = "inbox/invoices*"
orders.columns = { order_date = "date", total = "total", supplier_name = "supplier" }
"""


def test_the_explorer_holds_nothing_against_a_month_with_invoices_for_missing_orders(tmp_path):
    """The marketplace starts in February, and each order is invoiced a month later."""
    shop, months = Shop(tmp_path, CHANNELS), Month(2023, 1).through(Month(2024, 2))
    days = [(month, day) for month in months for day in (1, 7, 14, 21, 28)]
    rows = (f"{m}-{day:02},{100 * m.number + day},Acme" for m, day in days[5:])
    shop.drop("market.csv", "date,total,supplier", *rows)
    rows = (f"{m}-{day:02},{100 * (m - 1).number + day},Acme" for m, day in days)
    shop.drop("invoices.csv", "date,total,supplier", *rows, *(f"{m}-{day:02},9,Taxi" for m, day in days))
    assert run(shop.folder).problem is None
    with explored(tmp_path) as explorer:
        assert "In February 2023, the source invoices has invoices whose orders" in explorer.page("/").text


def test_invoices_for_orders_that_are_missing_are_not_called_outside_spend(tmp_path):
    """Each order is invoiced in the next month, and the marketplace lacks April. Only the taxi is outside."""
    shop = Shop(tmp_path, CHANNELS, 'accept_months = ["2024-04"]\ncomplete_through = "2024-05"')
    orders = [(month, day, 100 * month + day) for month in range(1, 6) for day in (10, 14, 18, 22, 26)]
    rows = (f"2024-0{month}-{day},{total},Acme" for month, day, total in orders if month != 4)
    shop.drop("market.csv", "date,total,supplier", *rows)
    rows = (f"2024-0{month + 1}-{day - 5:02},{total},Acme" for month, day, total in orders if month < 5)
    taxis = (f"2024-0{month}-28,{70 + month},Taxi" for month in range(1, 6))
    shop.drop("invoices.csv", "date,total,supplier", *rows, *taxis)
    assert run(shop.folder).problem is None
    with open_results(Project.open(shop.folder), Month(2024, 5)) as results:
        assert resolve(outside, results).answer == (
            "DKK 75.00 was spent this month with no marketplace order behind it. Another DKK 2,090 cannot be "
            "judged, since it may be for marketplace orders that are missing."
        )
        assert "invoices seems to have invoices for marketplace orders" in resolve(summary, results).warning
