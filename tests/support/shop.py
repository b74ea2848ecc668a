"""Small hand-written projects."""

import polars as pl
from support.projects import declare_tables, ingest, query

ORDERS_AND_LINES = """
[sources.shop.orders]
files = "inbox/orders*"
columns = { order_id = "id", order_date = "date", total = "total", buyer_id = "buyer", company_name = "company", supplier_name = "supplier", status = ["status", ""], currency = ["currency", ""] }

[sources.shop.lines]
files = "inbox/lines*"
columns = { order_id = "id", item_number = "item", category_name = ["category", ""], amount = "amount" }
"""  # noqa: E501

STATEMENTS = """
[sources.cards.orders]
files = "inbox/*"
columns = { order_date = "date", total = "total", supplier_name = "supplier" }
"""

ORDER_HEADER = "id,date,total,buyer,company,supplier"
LINE_HEADER = "id,item,amount"
STATEMENT_HEADER = "date,total,supplier"


def payments(month, days=range(1, 21)):
    """Rows for `STATEMENT_HEADER`, one a day."""
    return [f"2024-{month:02}-{day:02},10,Shop {day}" for day in days]


class Shop:
    def __init__(self, folder, sources=ORDERS_AND_LINES, settings=""):
        self.folder = folder
        (folder / "inbox").mkdir(parents=True, exist_ok=True)
        self.configure(sources, settings)
        declare_tables(folder)

    def configure(self, sources=ORDERS_AND_LINES, settings=""):
        self.write("spendtide.toml", 'currency = "DKK"', settings, sources)

    def write(self, name, *rows):
        (self.folder / name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")

    def drop(self, name, *rows):
        self.write(f"inbox/{name}", *rows)

    def deliver(self, name, *rows):
        self.drop(name, *rows)
        return ingest(self.folder)

    def rows(self, sql):
        return query(self.folder, sql).with_columns(pl.col(pl.Decimal).cast(pl.Float64)).rows()

    def value(self, sql):
        [(value,)] = self.rows(sql)
        return value
