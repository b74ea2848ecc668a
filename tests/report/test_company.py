import re
from types import SimpleNamespace

import polars as pl
import pytest
from spendtide.cli import reporting
from spendtide.mining.analyses.consolidation.views import savings
from spendtide.report.company import pack
from spendtide.report.company.choice import find_company, report_path
from spendtide.report.company.findings import _spoken_figures
from spendtide.report.company.views import forecast, spend
from spendtide.report.export import export_months
from spendtide.report.resolved import resolve
from spendtide.report.results import Company, open_results
from spendtide.schemas.errors import MonthError, SettingsError
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.schemas.view import Listing, Section, View
from support.commands import spendtide
from support.projects import ingest, query, run
from support.shop import ORDER_HEADER, Shop


@pytest.fixture(scope="module")
def shared_buyer(tmp_path_factory):
    """One buyer splits a purchase over two companies. There is a user's table, a rejected row and a stray order."""
    shop = Shop(tmp_path_factory.mktemp("shared_buyer"), settings="[controls]\napproval_limit = 1000")
    (shop.folder / "steps").mkdir()
    shop.write("steps/mine.sql", "SELECT company_id, 'Southby' AS rival FROM results.spend_cube GROUP BY 1")
    rows = [f"n{m},2024-0{m}-05,{111 + m},b1,Northby,Acme" for m in (1, 2)]
    rows += [
        "stray,2019-05-05,9,b1,Northby,Acme",
        "a,2024-02-20,700,b2,Northby,Bolt",
        "b,2024-02-20,800,b2,Southby,Bolt",
        "c,2024-02-28,x,b2,Southby,Bolt",
    ]
    shop.drop("orders_Southby.csv", ORDER_HEADER, *rows, "d,2024-02-29,5,b3,../Ærø Skole,Bolt")
    assert run(shop.folder).problem is None
    return Project.open(shop.folder)


def test_spend_is_held_against_the_months_that_last_year_covers(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        # Last year's January is not covered, and its March is in the twelve months.
        covered = "SELECT DATE '2023-02-01', min(source), min(channel) FROM core.coverage"
        results.sql(f"INSERT INTO core.coverage {covered}")
        for month, amount in (("2023-01-01", 5_000), ("2023-02-01", 600), ("2023-03-01", 75)):
            row = f"SELECT DATE '{month}' AS month, min(source) AS source"
            results.sql(f"INSERT INTO core.spend BY NAME {row}, {amount} AS amount FROM core.coverage")
            results.sql(f"INSERT INTO core.orders BY NAME {row} FROM core.coverage")
        section = resolve(spend, results)
    assert re.sub("[A-Z]{3} ", "", section.answer) == (
        "Spend was 813 this month, and 1,000 in the last 12 months. "
        "That is +213 (+36%) on a year before, over the 1 month covered in both."
    )


def test_trade_that_has_moved_to_another_source_is_no_fall(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        results.sql("""
            INSERT INTO core.coverage SELECT DATE '2023-02-01', min(source), min(channel) FROM core.coverage;
            INSERT INTO core.spend BY NAME
                SELECT unnest([DATE '2023-02-01', month]) AS month, supplier_id,
                    unnest([source, 'cards']) AS source, unnest([amount + 100, 100]) AS amount
                FROM core.spend WHERE month = this_month()""")
        assert re.search(r"That is \+\w+ 0.00 .* other sources counts too", resolve(spend, results).answer)


def test_spend_warns_of_a_source_that_has_not_delivered_the_month(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        assert not resolve(spend, results).warning
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        results.sql("DELETE FROM core.coverage WHERE month = this_month()")
        assert "not delivered all of this month" in resolve(spend, results).warning


def test_a_forecast_says_that_it_leaves_out_a_source_that_has_ended(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        results.sql("INSERT INTO core.spend (month, source, amount) VALUES ('2024-01-01', 'old', 5)")
        results.sql("""
            INSERT INTO results.forecasts (month, target_month, spend, low, high)
            VALUES ('2024-02-01', '2024-03-01', 2, 1, 3)""")
        assert resolve(forecast, results).answer.endswith("leave out sources that do not cover this one.")


def test_lines_without_a_category_are_told_from_spend_without_lines(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        results.sql("INSERT INTO core.spend (month, line_number, amount) VALUES ('2024-02-01', 1, 5)")
        [categories] = spend.section(results).rows[-1]
        assert results.sql(categories.query)["Category", "Spend"].rows() == [
            ("Not itemised", 925),
            ("Unclassified", 5),
        ]


def test_a_pack_does_not_say_that_a_saving_which_it_may_withhold_was_not_found(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        assert savings.section(whole).answer.none_found.startswith("No saving was found")
        assert savings.section(results).answer.none_found.startswith("No saving can be shown")


def test_the_commands_leave_out_users_tables_file_names_and_a_shared_buyers_other_orders(
    shared_buyer, tmp_path
):
    options = ("--company", "Northby", "--project", shared_buyer.root)
    done = spendtide("report", *options)
    assert done.returncode == 0, done.stderr
    [report] = (shared_buyer.reports / "companies").glob("northby-*-2024-02.html")
    done = spendtide("export", "--to", tmp_path, "--from", "2024-01", *options)
    assert done.returncode == 0, done.stderr
    assert not any("southby" in file.read_text("utf-8").lower() for file in (report, *tmp_path.iterdir()))
    assert query(shared_buyer.root, "FROM results.mine").height
    assert not (tmp_path / "mine.csv").exists()
    assert pl.read_csv(tmp_path / "split_orders.csv").is_empty()
    assert pl.read_csv(tmp_path / "spend_cube.csv")["spend"].sum() == 112 + 113 + 700


def test_a_view_that_asks_for_more_than_the_pack_holds_is_left_out(shared_buyer, monkeypatch):
    greedy = View("Files", "?", lambda _: Section("", [[Listing("", "FROM meta.loads")]]), ("company",))
    monkeypatch.setattr(pack, "VIEWS", [spend, greedy])
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "Northby") as results:
        assert pack.company_analyses(results)[0].views == [spend]


def test_a_finding_keeps_only_the_figures_that_it_says_and_may_name_no_other_company():
    finding = {
        "company_id": "a",
        "figures": '{"n": 1, "top": "b"}',
        "templates": '{"why": "{n} {company_id:company}"}',
    }
    assert _spoken_figures(finding) == '{"n": 1}'
    assert _spoken_figures(finding | {"templates": '{"why": "{top:company}"}'}) is None


def test_a_companys_export_does_not_join_the_files_of_a_whole_one(shared_buyer, tmp_path):
    export_months(shared_buyer, tmp_path)
    with pytest.raises(SettingsError, match="other companies"):
        export_months(shared_buyer, tmp_path, company="Northby")


def test_an_unknown_or_ambiguous_name_gets_the_near_matches(shared_buyer):
    with (
        open_results(shared_buyer, None) as results,
        pytest.raises(SettingsError, match=r"nearest: Northby \(id"),
    ):
        find_company(results, "Nortby")
    twins = pl.DataFrame({"id": ["a:1", "b:1"], "name": ["Co", "CO"], "former": [None, ["c:1"]]})
    results = SimpleNamespace(sql=lambda *_: twins)
    with pytest.raises(SettingsError, match=r"any of Co \(id a:1\) and CO \(id b:1\)"):
        find_company(results, "co")
    assert find_company(results, "b:1") == find_company(results, "c:1") == ("b:1", "CO")


def test_any_name_gives_a_safe_file_of_its_own(shared_buyer):
    names = ("../../2024-02", "CON", "学校", "病院", "a" * 300, "A" * 300, "")
    paths = {report_path(shared_buyer, Company(name, name), Month(2024, 2)) for name in names}
    assert len(paths) == len(names)
    for path in paths:
        assert path.parent == shared_buyer.reports / "companies"
        assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}-2024-02\.html", path.name)


def test_a_pack_leaves_out_the_months_that_the_analyses_leave_out(shared_buyer):
    with open_results(shared_buyer, None) as whole, pack.narrowed(whole, "northby") as results:
        assert (
            resolve(spend, results).answer
            == "Spend was DKK 813 this month, and DKK 925 in the last 2 months."
        )


@pytest.mark.parametrize("sources", [1, 2])
@pytest.mark.system
def test_a_pack_has_only_the_companys_own_names_and_ids_and_says_what_was_not_checked(tmp_path, sources):
    columns = 'order_id = "id", order_date = "date", total = "total", buyer_id = "b", buyer_name = "buyer"'
    columns += ', company_name = "company", supplier_id = "s", supplier_name = "supplier"'
    patterns = {"erp": "*"} if sources == 1 else {"birchwood": "b*", "oakfield": "o*"}
    toml = [
        f'[sources.{n}.orders]\nfiles = "inbox/{f}"\ncolumns = {{ {columns} }}' for n, f in patterns.items()
    ]
    shop = Shop(tmp_path, "\n".join(toml), "[controls]\napproval_limit = 1000")
    header = "id,date,total,b,buyer,company,s,supplier"
    own = [f"b{n},2024-01-0{n},777,1,Beatrice,Birchwood,V1,Sodexo Hospital" for n in (1, 2)]
    shop.drop("b.csv", header, *own, "b3,2024-01-31,5,1,Beatrice,Birchwood,V2,Paper Ltd")
    others = ["o1,2023-12-01,9,1,Oliver,Oakfield,V2,Paper", "o2,2024-01-31,9,,,Oakfield,V1,Sodexo Oakfield"]
    shop.drop("o.csv", header, *others, "o3,2023-12-31,9,1,Oliver,Oakfield,V2,Paper")
    assert run(tmp_path).problem is None

    def exported(company):
        spendtide(
            "export",
            "--company",
            company,
            "--to",
            tmp_path / company,
            "--format",
            "csv",
            "--project",
            tmp_path,
        )
        spendtide("report", "--company", company, "--project", tmp_path)
        files = [*(tmp_path / company).iterdir(), *tmp_path.glob(f"reports/companies/{company.lower()}*")]
        return " ".join(file.read_text().lower() for file in files)

    birchwood, oakfield = exported("Birchwood"), exported("Oakfield")
    assert "birchwood may have paid sodexo hospital" in birchwood and "beatrice placed both" in birchwood
    assert not re.search("oakfield|oliver", birchwood) and not re.search("birchwood|beatrice", oakfield)
    assert "no orders look split" not in oakfield


def test_a_pack_waits_for_the_run_that_parts_two_companies(tmp_path):
    shop = Shop(tmp_path, settings='aliases = "aliases.csv"')
    shop.write("aliases.csv", "alias,name", "Southby,Northby")
    shop.drop("orders.csv", ORDER_HEADER, "1,2024-01-02,7,b1,Northby,Acme", "2,2024-01-30,90,b2,Southby,Acme")
    run(tmp_path)
    for rows in (["Acme, Inc,Acme"], []):
        shop.write("aliases.csv", "alias,name", *rows)
        with pytest.raises(MonthError, match="could show another's figures"):
            reporting.report(company="Northby", project=tmp_path)
    ingest(tmp_path)
    with pytest.raises(MonthError, match="could show another's figures"):
        export_months(Project.open(tmp_path), tmp_path / "out", Month(2024, 1), None, company="Northby")
