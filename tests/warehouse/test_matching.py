import pytest
from support.projects import ingest, run
from support.shop import Shop

SOURCES = "".join(
    f"""
    [sources.{name}]
    channel = "{channel}"
    orders.files = "inbox/{name}*"
    orders.columns = {{ order_id = "id", order_date = "date", total = "total", company_name = "co", supplier_name = "by" }}
    """  # noqa: E501
    for name, channel in (("market", "marketplace"), ("invoices", "outside"))
)

# Orders, invoices, and the order that each invoice matches. Each case has a supplier of its own.
CASES = {
    "after month end": (["01-30 100"], ["02-12 100"], [0]),
    "with VAT on either side": (["01-05 80.02", "01-05 500"], ["01-09 100.03", "01-09 400"], [0, 1]),
    "two equal orders, one invoice": (["01-05 100", "01-06 100"], ["01-20 100"], [0]),
    "one order, two equal invoices": (["01-05 100"], ["01-10 100", "01-20 100"], [0, None]),
    "equal orders in turn": (["01-05 100", "02-10 100"], ["02-15 100", "03-20 100"], [0, 1]),
    "equal charges of one day, beside nearly equal ones": (
        ["01-05 100", "01-05 100.01", "01-05 100"],
        ["01-09 100", "01-09 99.99", "01-09 100", "01-09 100"],
        [0, 1, 2, None],
    ),
    "the same amount before one with VAT": (["01-05 100"], ["01-10 125", "01-20 100"], [None, 0]),
    "too late, too early, another amount": (
        ["01-20 100"],
        ["03-15 100", "01-10 100", "01-25 101"],
        [None] * 3,
    ),
    "never an order of a later month": (["02-01 100"], ["01-31 100"], [None]),
    "a credit": (["01-05 100", "01-06 -100"], ["01-20 -100"], [1]),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("matching"), SOURCES)
    for side, name in enumerate(("market", "invoices")):
        rows = [
            f'"{case}/{number}",2024-{text.replace(" ", ",")},Co,"{case}"'
            for case, sides in CASES.items()
            for number, text in enumerate(sides[side])
        ]
        shop.drop(f"{name}.csv", "id,date,total,co,by", *rows)
    ingest(shop.folder)
    return shop


@pytest.mark.parametrize("case", CASES)
def test_invoices_match_orders_one_to_one(shop, case):
    invoices = f"FROM core.orders WHERE source = 'invoices' AND source_supplier = '{case}' ORDER BY order_id"
    expected = [(None, True) if order is None else (f"{case}/{order}", False) for order in CASES[case][2]]
    assert shop.rows(f"SELECT matched_order_id, is_spend {invoices}") == expected


def test_a_matched_purchase_counts_once_in_every_table(tmp_path):
    shop = Shop(tmp_path, SOURCES)
    shop.drop("market.csv", "id,date,total,co,by", "1,2024-01-02,100,Co,Acme", "2,2024-01-30,7,Co,Acme")
    shop.drop(
        "invoices.csv", "id,date,total,co,by", "1,2024-01-03,125,CO,acme", "2,2024-01-31,100,Other,Acme"
    )
    run(tmp_path)
    for table in ("meta.months", "results.spend_cube", "features.supplier_monthly WHERE source = 'all'"):
        assert shop.value(f"SELECT sum(spend) FROM {table}") == 207
    assert shop.value("SELECT sum(spend) FROM results.off_marketplace") == 100
