from datetime import date

import polars as pl
from spendtide.mining.analyses.controls.findings import FINDERS
from spendtide.mining.analyses.controls.tables import LIKELY_DUPLICATES
from spendtide.mining.findings.step import findings_step
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COMPANIES, SUPPLIERS
from spendtide.schemas.tables.findings import FINDINGS
from support.steps import make_settings, run_steps

MONTHS = Month(2024, 1).through(Month(2024, 3))


def listed(duplicates, **settings):
    """`duplicates` are (month, supplier, total)."""
    rows = [
        {"month": date(2024, month, 1), "company_id": "c", "supplier_id": by, "total": total}
        for month, by, total in duplicates
    ]
    first = {"first_month": date(2024, 1, 1), "former_ids": [["was"]]}
    tables = {
        LIKELY_DUPLICATES: pl.DataFrame(rows).with_columns(
            **dict.fromkeys(["source", "order_id", "earlier_order_id", "buyer_id"], pl.lit("x")),
            order_date="month",
            earlier_order_date="month",
            is_same_reference=True,
            is_same_buyer=True,
            is_overlap=False,
            grade=pl.lit("strong"),
        ),
        COMPANIES: pl.DataFrame({"company_id": "c", "name": "Co {0}"} | first),
        SUPPLIERS: pl.DataFrame({"supplier_id": "a", "name": "Acme", "supplier_group": "Acme"} | first),
    }
    return run_steps([findings_step(FINDERS)], tables, MONTHS, make_settings(**settings))[FINDINGS]


DUPLICATES = [(1, "a", 1500), (2, "a", 20), (2, "b", 300), (2, "(unknown)", 999)]


def test_findings_are_sentences_ranked_by_money():
    found = listed(DUPLICATES)
    assert found["finding"][0].startswith("Co {0} may have paid Acme DKK 1,500 twice")
    assert found.select("rank", "supplier_id", "status", pl.col("since_month").dt.month()).rows() == [
        (1, "a", "new", 1),
        (1, "b", "new", 2),
        (2, "a", "new", 2),
    ]


def test_dismissing_one_double_payment_does_not_hide_next_months_unless_the_month_is_left_off():
    january = listed(DUPLICATES)["finding_id"][0]
    assert listed(DUPLICATES, dismissed=[january])["amount"].to_list() == [300, 20]
    assert listed(DUPLICATES, dismissed=[january.removesuffix("-2024-01")])["amount"].to_list() == [300]


def test_a_finding_that_was_dismissed_under_a_former_id_stays_dismissed():
    dismissed = listed([(1, "was", 5)])["finding_id"][0]
    assert listed([(1, "a", 5), (1, "b", 3)], dismissed=[dismissed])["supplier_id"].to_list() == ["b"]


def test_every_finding_is_stored():
    crowd = [(1, f"s{total}", total) for total in range(1, 30)]
    assert listed(crowd)["amount"].to_list() == list(range(29, 0, -1))
