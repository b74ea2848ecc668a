import re
import shutil
from html.parser import HTMLParser
from typing import get_args

import duckdb
import lxml.html
import pytest
from spendtide.mining.algorithms.clustering.methods import METHODS
from spendtide.mining.analyses.segments.fitting import PRESETS
from spendtide.mining.analyses.segments.views import CRITERIA
from spendtide.mining.analyses.spend_figures.comparison import Comparison
from spendtide.report.drawing import svg
from spendtide.report.page import write_report
from spendtide.report.resolved import resolve
from spendtide.report.results import open_results
from spendtide.report.trust import data_quality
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


def test_three_kinds_of_finding_lead_and_the_rest_follow_in_order(small_market, market_page):
    findings = query(
        small_market.folder,
        """SELECT finding, row_number() OVER (PARTITION BY kind ORDER BY rank) AS place, kind, part_of
        FROM latest.findings QUALIFY place <= 10 AND part_of IS NULL ORDER BY rank""",
    )
    first, rest = findings["finding"][:3], findings["finding"][3:]
    texts = ("Most worth doing", *first, "More findings", *rest, "Where does the money go?")
    places = [market_page.text.index(text) for text in texts]
    assert findings["kind"][:3].n_unique() == 3
    assert places == sorted(places)


def test_the_first_screen_says_what_changed_and_where(small_market, market_page):
    earlier, month = (month.first_day for month in small_market.months[-2:])
    companies = query(
        small_market.folder,
        """SELECT name, sum(if(month = $1, total, -total)) AS change, sum(total) FILTER (month = $2) AS before
        FROM core.orders JOIN core.companies USING (company_id)
        WHERE is_spend AND month IN ($1, $2) GROUP BY company_id, name ORDER BY change DESC""",
        month,
        earlier,
    )
    change, before = companies["change"].sum(), companies["before"].sum()
    way = "more" if change > 0 else "less"
    assert (
        f"DKK {abs(change):,.0f} ({abs(change) / before:.0%}) {way} than in {earlier:%B %Y}"
        in market_page.text
    )
    (riser, rise, _), (faller, fall, _) = companies.row(0), companies.row(-1)
    assert f"Company {riser} +DKK {rise:,.0f} {faller} −DKK {-fall:,.0f}" in market_page.text


def test_a_finding_unfolds_to_its_largest_orders(small_market, market_page):
    orders = query(
        small_market.folder,
        """SELECT order_id FROM results.finding_orders b JOIN latest.findings f USING (month, finding_id)
        JOIN core.orders o USING (source, order_id) LEFT JOIN core.order_lines l USING (source, order_id, line_number)
        WHERE rank = 1 AND role = 'subject' GROUP BY 1 ORDER BY abs(sum(coalesce(l.amount, total))) DESC, 1""",
    )["order_id"]
    first = Page(market_page.html.partition("</details>")[0])
    assert [text for text in first.texts if text in orders] == list(orders[:5])
    assert f"5 of {len(orders)}" in first.text


def test_the_months_records_are_reconciled_with_the_headline(small_market, market_page):
    sql = "SELECT count(*), count(*) FILTER (is_activity) FROM core.orders WHERE month = ?"
    records, orders = query(small_market.folder, sql, small_market.months[-1].first_day).row(0)
    assert f"Orders {orders:,} " in market_page.text
    assert f"{records:,} records for it, which come to {orders:,} orders" in market_page.text


def test_method_and_settings_are_not_named_before_the_appendix(market_page):
    body = Page(market_page.html.partition('id="appendix"')[0]).text
    assert not re.findall(r"BIC|NDCG|ROC|ufp-onc|ilhouette|\[controls]|min_entities|`", body)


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
    assert market_page.html.count("<svg") > 5


def test_names_stay_text_in_the_page(awkward, awkward_page):
    awkward_page.assert_inert()
    assert set(awkward.names) <= set(awkward_page.texts)


def test_names_stay_text_in_a_chart(awkward):
    spec = {"mark": "text", "encoding": {"text": {"field": "name"}}}
    chart = Page(svg(spec | {"data": {"values": [{"name": name} for name in awkward.names]}}, 370))
    chart.assert_inert()
    assert set(awkward.names) <= set(chart.texts)


def test_bars_are_as_long_as_their_values(small_market, market_page):
    sql = "SELECT reason, sum(spend) FROM latest.off_marketplace GROUP BY 1 ORDER BY 2 DESC"
    spend = dict(query(small_market.folder, sql).rows())
    bars = lxml.html.fromstring(market_page.html).xpath("//*[@id='outside-spend']//ul[@class='bars']/li")
    assert {bar[0].text: bar[2].get("style") for bar in bars} == {
        reason: f"width: {amount / max(spend.values()):.1%}" for reason, amount in spend.items()
    }


def test_a_u_matrix_is_drawn_only_where_a_map_was_fitted(market_page, awkward_page):
    assert "U-matrix" in awkward_page.text
    assert "U-matrix" not in market_page.text


def test_an_answer_that_could_not_be_sought_is_not_given_as_none_found(awkward_page):
    answered, _, closing = awkward_page.text.partition("What this data cannot answer")
    assert "fewer suppliers and pay less?" not in answered
    assert re.search(
        r"fewer suppliers and pay less\?[^.]* It takes recent purchases with a company column", closing
    )
    assert "No company uses more than one" not in awkward_page.text


def test_the_months_rejected_rows_and_earlier_restatements_are_listed(awkward, awkward_page):
    assert "No figure includes the 1 rejected row below." in awkward_page.text
    assert "leave out 1 rejected row" in awkward_page.text.partition("Most worth doing")[0]
    assert "'total' holds '<b>'" in awkward_page.text
    after = awkward.shop.value("SELECT sum(total) FROM core.orders WHERE month = '2024-01-01'")
    assert f"120 121 DKK {after - 500:,.0f} DKK {after:,.0f}" in awkward_page.text


def test_only_reviews_that_could_move_spend_are_stated_beside_it(awkward, tmp_path):
    project = published_copy(awkward.shop.folder, tmp_path / "shop")
    with duckdb.connect(project.warehouse) as connection:
        connection.execute("""
            DELETE FROM meta.reviews;
            INSERT INTO meta.reviews (review_id, kind, question, amount, is_blocking, choices, meanings, totals,
                examples, topic)
            SELECT id, id, id, 7000, false, [], [], totals, [], id
            FROM (VALUES ('name', [900, 900]), ('repeat', [900, 1400])) v(id, totals)""")
    with open_results(project, None) as results:
        warning = resolve(data_quality, results).warning
    assert warning.endswith("1 open question about the data could move the spend of all months by DKK 500.")


def test_a_source_that_starts_is_no_growth_on_last_year():
    with duckdb.connect() as connection:
        connection.execute("""
            CREATE SCHEMA core; CREATE SCHEMA features; CREATE MACRO this_month() AS DATE '2024-02-01';
            CREATE TABLE features.volumes AS SELECT month::DATE AS month, source, category, spend,
                'Co' AS company_id, category AS supplier_id FROM (VALUES
                ('2023-01-01', 'old', 'ink', 1000), ('2023-02-01', 'old', 'ink', 100), ('2023-02-01', 'old', 'tea', 7),
                ('2024-02-01', 'old', 'ink', 130), ('2024-02-01', 'new', 'ink', 500), ('2024-03-01', 'old', 'ink', 9)
            ) v(month, source, category, spend);
            CREATE SCHEMA meta; CREATE TABLE meta.checks (month DATE, source TEXT, check_name TEXT, value DOUBLE);
            CREATE TABLE features.source_months (month DATE, source TEXT, gap TEXT);
            CREATE TABLE core.coverage AS
                SELECT DISTINCT month, source, 'marketplace' AS channel FROM features.volumes""")
        changes = connection.sql(
            f"FROM {Comparison({}, 12, 12).changes_by('category')} ORDER BY 1"
        ).fetchall()
    assert changes == [("ink", 100, 30), ("tea", 7, -7)]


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
