from datetime import date

import polars as pl
from spendtide.mining.analyses.findings import findings
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COMPANIES, SUPPLIERS
from spendtide.schemas.tables.findings import FINDINGS
from spendtide.schemas.tables.spend import LIKELY_DUPLICATES
from support.steps import make_settings, run_steps

MONTHS = Month(2024, 1).through(Month(2024, 3))


def listed(duplicates, **settings):
    """`duplicates` are (month, supplier, total)."""
    rows = [
        {"month": date(2024, month, 1), "company_id": "c", "supplier_id": by, "total": total}
        for month, by, total in duplicates
    ]
    first = {"first_month": date(2024, 1, 1)}
    tables = {
        LIKELY_DUPLICATES: pl.DataFrame(rows),
        COMPANIES: pl.DataFrame({"company_id": "c", "name": "Co {0}"} | first),
        SUPPLIERS: pl.DataFrame({"supplier_id": "a", "name": "Acme"} | first),
    }
    return run_steps([findings], tables, MONTHS, make_settings(**settings))[FINDINGS]


DUPLICATES = [
    (1, "a", 1500),
    (2, "a", 20),
    (2, "b", 300),
    (2, "(unknown)", 999),
    (3, "a", 7),
]  # a's third is a habit


def test_findings_are_sentences_ranked_by_money_and_marked_new_or_continuing():
    found = listed(DUPLICATES)
    assert found["finding"][0].startswith("Co {0} may have paid Acme DKK 1,500 twice")
    assert found.select("rank", "supplier_id", "status", pl.col("since_month").dt.month()).rows() == [
        (1, "a", "new", 1),
        (1, "b", "new", 2),
        (2, "a", "continuing", 1),
    ]


def test_a_dismissed_finding_stays_dismissed_whatever_the_month_and_amount():
    dismissed = listed(DUPLICATES)["finding_id"][0]
    assert listed(DUPLICATES, dismissed=[dismissed]).select("rank", "supplier_id").rows() == [(1, "b")]


def test_dismissing_one_of_a_crowded_kind_lets_the_next_in():
    crowd = [(1, f"s{total}", total) for total in range(1, 30)]
    assert listed(crowd)["amount"].to_list() == list(range(29, 19, -1))
    assert listed(crowd, dismissed=[listed(crowd)["finding_id"][0]])["amount"].to_list() == list(
        range(28, 18, -1)
    )
