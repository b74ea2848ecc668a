"""Writes trade as the two systems export it, and the spendtide.toml that reads it."""

from pathlib import Path

import polars as pl

from .names import LEGAL_FORMS
from .systems import EPROCUREMENT, MARKETPLACE
from .trade import Trade
from .world import World

Tables = dict[str, pl.DataFrame]

FIRST_ORDER_NUMBER = 1_000_001
FIRST_INVOICE_ID = 40_000_001

SETTINGS = """\
currency = "DKK"
timezone = "Europe/Copenhagen"

[sources.marketplace.orders]
files = "inbox/POM_ORDER_HEADERS_*"

[sources.marketplace.orders.columns]
order_id = "ORDER_NUMBER"
order_date = "PURCHASE_RATE_DATE"
total = "ORDER_TOTAL"
buyer_id = "BUYER_ID"
buyer_name = "BUYER_NAME"
company_id = "BUYING_ORG_ID"
company_name = "BUYING_ORG_NAME"
supplier_id = "SUPPLIER_ID"
supplier_name = "SUPPLIER_NAME"

[sources.marketplace.lines]
files = "inbox/POM_ORDER_LINES_*"

[sources.marketplace.lines.columns]
order_id = "ORDER_NUMBER"
item_number = "SUPPLIER_ITEM_NUMBER"
description = "SUPPLIER_ITEM_DESC"
category_id = "CATEGORY_ID"
category_name = "CATEGORY_NAME"
{marketplace_prices}
[sources.eprocurement]
channel = "outside"

[sources.eprocurement.orders]
files = "inbox/eProc_INVOICE_*"

[sources.eprocurement.orders.columns]
order_id = "pkid"
order_date = "created_time"
total = "invoice_total"
buyer_id = "updated_user_id"
company_id = "company"
supplier_id = "sender_cvr_number"

[sources.eprocurement.lines]
files = "inbox/eProc_INVOICELINE_*"

[sources.eprocurement.lines.columns]
order_id = "invoice_id"
item_number = "supplier_item_number"
description = "description"
{eprocurement_prices}
[sources.eprocurement.buyers]
files = "inbox/eProc_USER*"
columns = {{ buyer_id = "pkid", buyer_name = "userid" }}

[sources.eprocurement.companies]
files = "inbox/eProc_COMPANY*"
columns = {{ company_id = "pkid", company_name = "name" }}

[sources.eprocurement.suppliers]
files = "inbox/eProc_SUPPLIERS*"
columns = {{ supplier_id = "dunsnr", supplier_name = "name", supplier_registration = "dunsnr" }}
"""


def settings_text(prices: bool) -> str:
    return SETTINGS.format(
        marketplace_prices='quantity = "QUANTITY"\nunit_price = "UNIT_PRICE"\n' if prices else "",
        eprocurement_prices='quantity = "quantity"\nunit_price = "unit_price"\n' if prices else "",
    )


def write_trade(inbox: Path, world: World, trade: Trade, prices: bool) -> None:
    orders = trade.orders.join(trade.totals(), on="order", maintain_order="left")
    layout = _marketplace if trade.period.source == MARKETPLACE else _eprocurement
    for name, table in layout(world, orders, trade.lines).items():
        columns = pl.all() if prices else pl.exclude("^(?i)(quantity|unit_price)$")
        path = inbox / f"{name}_{trade.period.month}.csv"
        table.select(columns).write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def write_masters(inbox: Path, world: World) -> None:
    login = pl.col("name").str.to_lowercase().str.replace_all(" ", ".")
    tables = {
        "eProc_USER": world.buyers.filter(source=EPROCUREMENT).select(
            pkid="source_id",
            firstname="role",
            lastname="number",
            email=login + "@example.com",
            userid=login,
            directphone=None,
        ),
        "eProc_COMPANY": world.companies.select(
            pkid="eprocurement_id", name=_respelt("company")
        ).drop_nulls(),
        "eProc_SUPPLIERS": world.suppliers.select(dunsnr="eprocurement_id", name=_respelt("supplier")),
    }
    for name, table in tables.items():
        table.write_csv(inbox / f"{name}.csv")


def kroner(ore: str) -> pl.Expr:
    return pl.col(ore).cast(pl.Decimal(38, 2)) / 100


def _marketplace(world: World, orders: pl.DataFrame, lines: pl.DataFrame) -> Tables:
    number = pl.format("PO{}", pl.col("order") + FIRST_ORDER_NUMBER)
    suppliers = world.suppliers[orders["supplier"]]
    return {
        "POM_ORDER_HEADERS": orders.select(
            ORDER_NUMBER=number,
            ORDER_TOTAL=kroner("total"),
            BUYER_ID=world.buyers["source_id"].gather(orders["buyer"]),
            BUYER_NAME=world.buyers["name"].gather(orders["buyer"]),
            BUYING_ORG_ID=world.companies["marketplace_id"].gather(orders["company"]),
            BUYING_ORG_NAME=world.companies["name"].gather(orders["company"]),
            SUPPLIER_ID=suppliers["marketplace_id"],
            SUPPLIER_NAME=pl.when(pl.col("time").dt.date() < suppliers["renamed_on"])
            .then(suppliers["former_name"])
            .otherwise(suppliers["name"]),
            PURCHASE_RATE_DATE=pl.col("time").dt.date(),
        ),
        "POM_ORDER_LINES": lines.select(
            ORDER_NUMBER=number,
            SUPPLIER_ITEM_NUMBER=world.items["item_number"].gather(lines["item"]),
            SUPPLIER_ITEM_DESC=world.items["description"].gather(lines["item"]),
            CATEGORY_ID=world.items["category_id"].gather(lines["item"]),
            CATEGORY_NAME=world.items["category_name"].gather(lines["item"]),
            QUANTITY="quantity",
            UNIT_PRICE=kroner("price"),
        ),
    }


def _eprocurement(world: World, orders: pl.DataFrame, lines: pl.DataFrame) -> Tables:
    number = pl.col("order") + FIRST_INVOICE_ID
    return {
        "eProc_INVOICE": orders.select(
            pkid=number,
            invoice_total=kroner("total"),
            created_time="time",
            updated_user_id=world.buyers["source_id"].gather(orders["buyer"]),
            company=world.companies["eprocurement_id"].gather(orders["company"]),
            sender_cvr_number=world.suppliers["eprocurement_id"].gather(orders["supplier"]),
        ),
        "eProc_INVOICELINE": lines.select(
            invoice_id=number,
            description=world.items["description"].gather(lines["item"]),
            supplier_item_number=world.items["item_number"].gather(lines["item"]),
            quantity="quantity",
            unit_price=kroner("price"),
        ),
    }


def _respelt(row_number: str) -> pl.Expr:
    """E-procurement has a third of the names in capitals, and a third without their legal form."""
    name, style = pl.col("name"), pl.col(row_number) % 3
    bare = name.str.replace(f" ({'|'.join(LEGAL_FORMS)})$", "")
    return pl.when(style == 1).then(name.str.to_uppercase()).when(style == 2).then(bare).otherwise(name)
