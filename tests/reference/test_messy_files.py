"""Real files, as their publishers released them, against totals worked out independently."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from spendtide.schemas.settings.sources import SourceSettings
from spendtide.warehouse.reading.export import read_export
from support.projects import ingest, query

pytestmark = pytest.mark.reference

FIELDS = {
    "date": "order_date",
    "amount": "total",
    "supplier": "supplier_name",
    "company": "company_name",
    "buyer": "buyer_id",
}


def read(path, role, columns, currency="GBP", **others):
    source = SourceSettings.model_validate({role: {"files": "*", "columns": columns}, **others})
    return read_export(path, path.name, role, source, currency)


def test_every_messy_file_matches_to_the_penny_with_no_setting(reference_data):
    found, expected = {}, {}
    for name, facts in json.loads((reference_data / "messy/expected.json").read_text("utf-8")).items():
        columns = {FIELDS[field]: header for field, header in facts["columns"].items() if header}
        export = read(reference_data / "messy" / name, "orders", columns, facts["currency"])
        dates = pl.concat([export.rows["order_date"], export.rejected["order_date"]])
        found[name] = (
            export.rows.height,
            export.rejected.height,
            round(export.rows["total"].sum(), 2),
            str(dates.min()),
            str(dates.max()),
        )
        bad = facts["rows_without_amount"]
        expected[name] = (
            facts["rows"] - bad,
            bad,
            Decimal(facts["total"]),
            facts["date_min"],
            facts["date_max"],
        )
    assert len(found) == 15
    assert found == expected


def test_every_messy_file_reaches_the_warehouse_to_the_penny(reference_data, tmp_path):
    files = json.loads((reference_data / "messy/expected.json").read_text("utf-8"))
    (tmp_path / "inbox").mkdir()
    rates = "".join(f"BRL,2025-{month:02}-01,0.25\n" for month in range(1, 13))
    (tmp_path / "rates.csv").write_text("currency,date,rate\n" + rates)
    settings = ['currency = "GBP"', 'rates = "rates.csv"']
    for index, (name, facts) in enumerate(files.items()):
        shutil.copyfile(reference_data / "messy" / name, tmp_path / "inbox" / name)
        settings += [f"[sources.s{index}]", f'currency = "{facts["currency"]}"']
        settings += [f"[sources.s{index}.orders]", f'files = "inbox/{name}"']
        settings += [
            f"columns.{FIELDS[field]} = {json.dumps(header)}"
            for field, header in facts["columns"].items()
            if header
        ]
    (tmp_path / "spendtide.toml").write_text("\n".join(settings), "utf-8")
    ingest(tmp_path)
    found = query(
        tmp_path,
        """
        SELECT file, count(*), rows_loaded, rows_rejected, round(sum(original_total), 2), original_currency
        FROM core.orders JOIN meta.loads USING (load_id) GROUP BY ALL
        """,
    )
    assert {Path(file).name: tuple(figures) for file, *figures in found.rows()} == {
        name: (good, good, facts["rows_without_amount"], Decimal(facts["total"]), facts["currency"])
        for name, facts in files.items()
        for good in [facts["rows"] - facts["rows_without_amount"]]
    }


def test_birmingham_statements_add_up(reference_data):
    columns = {
        "order_date": "TRANS DATE",
        "total": ["BILLING GROSS AMT", "ORIGINAL GROSS AMT"],
        "buyer_id": "CARD NUMBER",
        "supplier_name": "MERCHANT NAME",
        "company_name": "TRANS CAC DESC 2",
        "category_name": "TRANS CAC DESC 1",
    }
    rows = pl.concat(
        read(path, "orders", columns).rows for path in (reference_data / "orders/birmingham").iterdir()
    )
    assert (rows.height, rows["total"].sum()) == (132_465, Decimal("22945241.99"))


def test_online_retail_lines_are_priced_by_quantity(reference_data):
    columns = {
        "order_id": "InvoiceNo",
        "order_date": "InvoiceDate",
        "buyer_id": "CustomerID",
        "company_name": "Country",
        "item_number": "StockCode",
        "description": "Description",
        "quantity": "Quantity",
        "unit_price": "UnitPrice",
    }
    rows = read(reference_data / "orders/online-retail/lines.csv.gz", "lines", columns).rows
    assert (rows.height, rows["order_id"].n_unique(), rows["buyer_id"].null_count()) == (
        541_909,
        25_900,
        135_080,
    )
    assert rows["amount"].sum() == Decimal("9747747.934")


def test_usaid_lines_add_up(reference_data):
    columns = {
        "order_id": "asn/dn #",
        "order_date": "delivered to client date",
        "amount": "line item value",
        "unit_price": "pack price",
        "quantity": "line item quantity",
        "supplier_name": "vendor",
    }
    rows = read(reference_data / "orders/usaid/shipments.csv.gz", "lines", columns, "USD").rows
    assert (rows.height, rows["amount"].sum()) == (10_324, Decimal("1627584457.29"))


def test_adventureworks_loses_only_the_rows_with_unquoted_commas(reference_data):
    files = {
        "orders": (
            "PurchaseOrderHeader.csv",
            {"order_id": "PurchaseOrderID", "order_date": "OrderDate", "total": "SubTotal"},
        ),
        "lines": ("PurchaseOrderDetail.csv", {"order_id": "PurchaseOrderID", "amount": "LineTotal"}),
        "suppliers": ("Vendor.csv", {"supplier_id": "BusinessEntityID", "supplier_name": "Name"}),
        "items": ("Product.csv", {"item_number": "ProductID", "description": "Name"}),
    }
    source = SourceSettings.model_validate(
        {role: {"files": name, "columns": columns} for role, (name, columns) in files.items()}
    )
    orders, lines, suppliers, items = (
        read_export(reference_data / "orders/adventureworks" / name, name, role, source, "USD")
        for role, (name, _) in files.items()
    )
    assert (orders.rows.height, orders.rows["total"].sum()) == (4_012, Decimal("63792002.21"))
    assert (lines.rows.height, lines.rows["amount"].sum()) == (8_845, Decimal("63792005.94"))
    assert (suppliers.rejected.height, items.rejected.height) == (10, 214)
