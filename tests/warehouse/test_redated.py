"""Without ids, an invoice that comes again with another date is a question, and a recurring charge is none."""

import pytest
from support.projects import answer, ingest
from support.shop import Shop

SOURCE = """
[sources.ledger.orders]
files = "inbox/*"
columns = { order_date = "date", total = "total", supplier_name = "supplier", description = "text", status = "status" }
dimensions = { invoice = "no", reference = "ref" }
"""
HEADER = "supplier,date,total,no,ref,text,status"

# Each case is a supplier, with its rows in the earlier file and in the later one.
AGAIN = {
    "Invoice": (["01-15,1000,B-1"], ["02-03,1000,B-1"]),
    "Reference": (["01-29,200,,77"], ["03-14,200,,77"]),
    "Description": (["01-31,30,,,Inv. no. 4711"], ["02-01,30,,,INVOICE 4711"]),
    "Backdated": (["01-31,4,B-2"], ["01-20,4,B-2"]),
    "Net 30": (["01-10,5000,N-1"], ["02-09,5000,N-1"]),
}
INNOCENT = {
    "Rent": (["01-05,900,L-7"], ["02-09,900,L-7"]),
    "Quarterly": (["01-02,900,L-7"], ["04-01,900,L-7"]),
    "Weekly": (["01-22,80,W-1", "01-29,80,W-1"], ["02-05,80,W-1"]),
    "Newly weekly": (["01-29,80,W-1"], ["02-05,80,W-1", "02-12,80,W-1"]),
    "Next invoice": (["01-29,70,H-1"], ["02-05,70,H-2"]),
    "Part payment": (["01-29,70,H-1"], ["02-05,30,H-1"]),
    "Rebooked": (["01-29,60,R-1"], ["02-05,-60,R-1", "02-05,60,R-1"]),
    "Billed anew": (["01-29,60,V-1,,,void"], ["02-05,60,V-1"]),
    "No number": (["01-29,50,n/a"], ["02-05,50,n/a"]),
    "Kiosk": (["01-30,10,n/a"], []),
    "Baker": ([], ["01-30,10,n/a"]),
    "Dotted": (["01-29,1,,,Rechnung 2024.001"], ["02-05,1,,,Rechnung 2024.002"]),
    "Spaced": (["01-29,1,,,Faktura 24 1001"], ["02-05,1,,,Faktura 24 1002"]),
    "Customer number": (["01-29,1,,C77,Invoice 1001"], ["02-05,1,,C77,Invoice 1002"]),
    "Fund": (["01-29,1,,,INVEST24"], ["02-05,1,,,INVEST24"]),
    "Toner": (["01-29,40,,,Toner TN-2420"], ["02-05,40,,,Toner TN-2420"]),
}


def deliver(folder, cases):
    shop = Shop(folder, SOURCE)
    for place, name in enumerate(("a.csv", "b.csv")):
        rows = [f"{supplier},2024-{row}" for supplier, files in cases.items() for row in files[place]]
        shop.drop(name, HEADER, *(row + "," * (HEADER.count(",") - row.count(",")) for row in rows))
    return shop, ingest(folder)


def test_an_invoice_that_comes_again_with_another_date_or_name_is_a_question(tmp_path):
    renamed = {"Hays": (["01-30,6,H-9"], []), "Hays Group": ([], ["01-30,6,H-9"])}
    shop, summary = deliver(tmp_path, AGAIN | renamed)
    assert summary.problem
    reviews = shop.rows("SELECT review_id, amount FROM meta.reviews ORDER BY 2")
    assert reviews == [("2-invoice", 6), ("2-redated", 1234), ("2-recurring", 5000)]
    assert shop.value("SELECT totals FROM meta.reviews WHERE kind = 'redated'") == [12_480, 12_480 - 1234]


def test_recurring_charges_and_other_equal_amounts_are_no_question(tmp_path):
    shop, _ = deliver(tmp_path, INNOCENT)
    assert shop.rows("FROM meta.reviews WHERE load_id IS NOT NULL") == []
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 4648


@pytest.mark.system
def test_merged_invoices_count_once_on_their_new_day(tmp_path):
    shop, _ = deliver(tmp_path, AGAIN)
    answer(tmp_path, "2-redated", "merge")
    answer(tmp_path, "2-recurring", "merge")
    orders = shop.rows("SELECT strftime(order_date, '%m-%d'), total FROM core.orders ORDER BY 1")
    assert orders == [("01-20", 4), ("02-01", 30), ("02-03", 1000), ("02-09", 5000), ("03-14", 200)]
