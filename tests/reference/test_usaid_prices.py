"""The largest price gaps and savings on real shipments, recomputed from the order lines in SQL.

The SQL knows nothing of articles: it compares lines whose descriptions are the same text, less
those of the programme's own warehouse.
"""

import pytest
from support.projects import query

pytestmark = pytest.mark.reference

_LINES = """
WITH asked AS (
    SELECT ?::DATE AS this_month, ? AS company, ? AS supplier, ? AS target, ? AS wanted, ?::INT AS months
), seen AS (
    SELECT *, round(amount / quantity, 6) AS price, month > this_month - INTERVAL 6 MONTH AS is_recent
    FROM core.order_lines, asked
    WHERE description = wanted AND is_activity AND amount > 0
        AND supplier_id NOT IN (SELECT supplier_id FROM core.suppliers WHERE name = 'SCMS from RDC')
        AND month <= this_month AND month > this_month - to_months(months)
), usual AS (
    SELECT list_median([
        (SELECT median(DISTINCT price) FROM seen),
        (SELECT quantile_disc(price, 0.5)
        FROM (SELECT DISTINCT month, company_id, buyer_id, supplier_id, price FROM seen)),
        (SELECT min(price) FROM (FROM seen QUALIFY 2 * sum(amount) OVER (ORDER BY price) >= sum(amount) OVER ()))
    ]) AS usual
), lines AS (
    FROM seen, usual WHERE price BETWEEN usual / 3 AND usual * 3
)
"""

VARIANCE = f"""{_LINES}, reference AS (
    SELECT CASE WHEN count(DISTINCT company_id) FILTER (company_id <> company) >= 3
        THEN sum(amount) FILTER (company_id <> company) / sum(quantity) FILTER (company_id <> company)
        END AS others,
        sum(amount) FILTER (company_id = company AND month < this_month)
            / sum(quantity) FILTER (company_id = company AND month < this_month) AS own
    FROM lines
)
SELECT sum(amount - quantity * coalesce(others, own))
FROM lines, reference
WHERE month = this_month AND company_id = company AND supplier_id = supplier
"""

SAVING = f"""{_LINES}, offered AS (
    FROM lines WHERE is_recent AND supplier_id = target
), evidence AS (
    FROM offered
    WHERE company_id = company OR (SELECT count(DISTINCT order_date) FROM offered WHERE company_id = company) < 2
), latest AS (
    FROM (
        SELECT *, sum(quantity) OVER own AS units FROM lines WHERE is_recent AND company_id = company
        WINDOW own AS (PARTITION BY supplier_id) QUALIFY month = max(month) OVER own
    )
    WINDOW own AS (PARTITION BY supplier_id)
    QUALIFY min(order_date) OVER own < max(order_date) OVER own OR 10 * sum(quantity) OVER own >= units
), benchmark AS (
    SELECT greatest(
        sum(amount) / sum(quantity),
        (SELECT min(price) FROM latest
        WHERE supplier_id = target AND (SELECT bool_and(company_id = company) FROM evidence))
    ) AS benchmark
    FROM evidence e
    WHERE (SELECT count(DISTINCT order_date) FROM evidence WHERE price <= e.price) > 1
), now AS (
    SELECT coalesce(
        sum(amount) FILTER (company_id = company) / sum(quantity) FILTER (company_id = company),
        sum(amount) / sum(quantity)
    ) AS now
    FROM lines WHERE is_recent AND supplier_id = supplier
)
SELECT sum(quantity) * (
    least(sum(amount) / sum(quantity), min(now), (SELECT max(price) FROM latest WHERE supplier_id = supplier))
    - min(benchmark))
FROM lines, benchmark, now
WHERE company_id = company AND supplier_id = supplier
"""


def ten_largest(folder, table, target, figure):
    """One row for each company and article, so that the ten are not one case in ten months."""
    return query(
        folder,
        f"""SELECT month, company_id, supplier_id, {target}, description, quantity::DOUBLE, {figure}::DOUBLE
        FROM results.{table}
        QUALIFY row_number() OVER (PARTITION BY company_id, article ORDER BY {figure} DESC, month) = 1
        ORDER BY {figure} DESC LIMIT 10""",
    ).rows()


@pytest.mark.parametrize(
    ("table", "target", "figure", "sql", "months"),
    [
        ("price_variance", "''", "variance", VARIANCE, 6),
        ("consolidation_items", "target_supplier_id", "saving", SAVING, 12),
    ],
    ids=["price gaps", "savings"],
)
def test_the_ten_largest_are_what_sql_finds_in_the_lines(example, table, target, figure, sql, months):
    folder = example("usaid")
    rows = ten_largest(folder, table, target, figure)
    assert len(rows) == 10
    for *case, quantity, stated in rows:
        # Prices are kept to six decimals, and that rounding is multiplied by the quantity.
        assert query(folder, sql, *case, months).item() == pytest.approx(stated, abs=quantity * 2e-6), case


def test_every_saving_is_the_sum_of_its_items(example):
    stated, itemised = query(
        example("usaid"),
        """SELECT list(saving::DOUBLE), list(coalesce(itemised, 0)::DOUBLE)
        FROM results.supplier_consolidation
        LEFT JOIN (
            SELECT month, company_id, category, sum(quantity * greatest(price - benchmark_price, 0)) AS itemised
            FROM results.consolidation_items GROUP BY ALL
        ) USING (month, company_id, category)
        WHERE saving IS NOT NULL""",
    ).row(0)
    assert max(stated) > 0
    assert stated == pytest.approx(itemised, abs=0.01)


def test_a_move_that_rwanda_has_made_is_no_saving(example):
    """It left Mylan at 20 for Emcure at 18 in May."""
    sql = """SELECT count(*) FROM results.consolidation_items
        WHERE month = '2015-08-01' AND company_id = 'shipments:rwanda' AND saving > 0"""
    assert query(example("usaid"), sql).item() == 0
