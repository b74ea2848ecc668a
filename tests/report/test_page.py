import re
import shutil
from html.parser import HTMLParser
from typing import get_args

import duckdb
import polars as pl
import pytest
from spendtide.mining.algorithms.clustering.methods import METHODS
from spendtide.mining.analyses.segments.fitting import PRESETS
from spendtide.mining.analyses.segments.views import CRITERIA
from spendtide.report.drawing import bars_spec, svg
from spendtide.report.page import write_report
from spendtide.schemas.errors import MonthError
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.schemas.settings.segments import Method
from spendtide.schemas.wording import percent
from support.projects import query
from support.shop import ORDER_HEADER, Shop


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self.texts = html, set(), [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)

    def assert_inert(self):
        assert not self.tags & {"script", "img", "image", "link", "iframe", "object", "form"}
        assert not [name for name, _ in self.attributes if name.startswith("on") or name == "src"]
        assert all(value.startswith("#") for name, value in self.attributes if name.endswith("href"))
        assert not re.search(r"url\((?!#)|@import", self.html)


def report(project, month=None):
    return Page(write_report(project, month).read_text(encoding="utf-8"))


def published_copy(source, target):
    target.mkdir()
    for name in ("spendtide.toml", "warehouse.duckdb"):
        shutil.copyfile(source / name, target / name)
    return Project.open(target)


@pytest.fixture(scope="module")
def market_page(small_market, tmp_path_factory):
    return report(published_copy(small_market.folder, tmp_path_factory.mktemp("page") / "market"))


@pytest.fixture(scope="module")
def awkward_page(awkward):
    return report(awkward.project)


def test_the_headline_spend_is_that_of_the_months_orders(small_market, market_page):
    sql = "SELECT sum(total) FROM core.orders WHERE is_spend AND month = ?"
    spend = query(small_market.folder, sql, small_market.months[-1].first_day).item()
    assert f"Spend DKK {spend:,.0f} " in market_page.text


def test_the_ten_largest_findings_of_each_kind_are_there_in_order_before_the_first_question(
    small_market, market_page
):
    findings = query(
        small_market.folder,
        "SELECT finding FROM latest.findings QUALIFY row_number() OVER (PARTITION BY kind ORDER BY "
        "rank) <= 10 ORDER BY rank",
    )["finding"]
    places = [market_page.text.index(text) for text in (*findings, "Where does the money go?")]
    assert len(places) > 1
    assert places == sorted(places)


def test_every_note_is_given(small_market, market_page, awkward, awkward_page):
    for folder, page in ((small_market.folder, market_page), (awkward.shop.folder, awkward_page)):
        notes = query(folder, "FROM latest.notes")["note"]
        assert len(notes)
        assert [note for note in notes if note not in page.text] == []
        assert '"absent"></p>' not in page.html


def test_no_supplier_or_company_is_shown_by_its_id(small_market, market_page):
    sql = "SELECT supplier_id AS id FROM core.suppliers UNION SELECT company_id FROM core.companies"
    ids = query(small_market.folder, f"FROM ({sql}) WHERE id <> '(unknown)'")["id"]
    assert set(ids).isdisjoint(market_page.text.split())


def test_the_page_has_charts_and_asks_for_nothing(market_page):
    market_page.assert_inert()
    assert "default-src 'none'" in market_page.html
    assert market_page.html.count("<svg") == market_page.html.count("<figure") > 8


def test_names_stay_text_in_the_page(awkward, awkward_page):
    awkward_page.assert_inert()
    assert set(awkward.names) <= set(awkward_page.texts)


def test_names_stay_text_in_a_chart_and_long_ones_are_shortened(awkward):
    script, _, long = awkward.names
    labels = [*awkward.names, "'\"><img src=x>", script]
    rows = pl.DataFrame({"label": labels, "value": 1.0, "figure": "1"})
    chart = Page(svg(bars_spec(rows, "Spend") | {"data": {"values": rows.to_dicts()}}, 370))
    chart.assert_inert()
    assert chart.texts.count(script) == 2
    assert long not in chart.text
    assert re.search(r"Verylong\w+…", chart.text)


def test_a_u_matrix_is_drawn_only_where_a_map_was_fitted(market_page, awkward_page):
    assert "U-matrix" in awkward_page.text
    assert "U-matrix" not in market_page.text


def test_an_answer_that_could_not_be_sought_is_not_given_as_none_found(awkward_page):
    assert "fewer suppliers and pay less? No purchase in the window" in awkward_page.text
    assert "No company uses more than one" not in awkward_page.text


def test_the_months_rejected_rows_and_earlier_restatements_are_listed(awkward, awkward_page):
    assert "No figure includes the 1 rejected row below." in awkward_page.text
    assert "'total' holds '<b>'" in awkward_page.text
    after = awkward.shop.value("SELECT sum(total) FROM core.orders WHERE month = '2024-01-01'")
    assert f"120 121 DKK {after - 500:,.0f} DKK {after:,.0f}" in awkward_page.text


def test_an_earlier_month_reads_the_same_without_the_later_ones(small_market, tmp_path):
    project, month = published_copy(small_market.folder, tmp_path / "market"), small_market.months[1]
    with_later = report(project, month)
    with duckdb.connect(project.warehouse) as connection:
        monthly = """SELECT schema_name, table_name FROM duckdb_tables() JOIN duckdb_columns()
            USING (schema_name, table_name) WHERE column_name = 'month'"""
        for schema, name in connection.sql(monthly).fetchall():
            connection.execute(f"DELETE FROM {schema}.{name} WHERE month > ?", [month.first_day])
    assert report(project).text == with_later.text
    assert [file.name for file in project.reports.iterdir()] == [f"{month}.html"]


def test_a_month_that_was_not_analysed_is_refused_with_those_that_were(awkward):
    with pytest.raises(MonthError, match="2024-01 to 2024-02"):
        write_report(awkward.project, Month(2024, 3))


def test_there_is_no_report_before_the_first_analysis(tmp_path):
    Shop(tmp_path).deliver("orders.csv", ORDER_HEADER, "1,2024-01-15,500,ann,Co,Acme")
    with pytest.raises(MonthError, match="No month has been analysed"):
        write_report(Project.open(tmp_path))


@pytest.mark.parametrize("method", get_args(Method))
def test_the_criterion_drawn_is_the_one_that_the_method_chooses_by(method):
    assert CRITERIA[method][0] == METHODS[method](**PRESETS.get(method, {})).criterion


def test_a_share_is_never_rounded_to_nothing_or_to_everything():
    assert [percent(share) for share in (0, 0.004, 0.5, 0.996, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
