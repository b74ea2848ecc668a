"""AusTender's contracts as a project, in which only the training split has categories."""

import polars as pl
from support.projects import ingest, query
from support.shop import Shop

_SOURCE = """
[sources.tenders.orders]
files = "inbox/*"
columns = { order_id = "id", order_date = "date", total = "amount", supplier_name = "supplier", description = "description", category_name = "given" }
"""  # noqa: E501


def tenders(reference_data, folder):
    """The training and test lines as loaded, with each one's `split` and `truth`, and the suppliers."""
    rows = (
        pl.read_csv(reference_data / "categories" / "austender.csv.gz", infer_schema=False)
        .filter(pl.col("split") != "valid")
        .with_columns(id="CN" + pl.row_index().cast(pl.String), given=pl.when(split="train").then("category"))
    )
    Shop(folder, _SOURCE)
    rows.drop("category", "group", "split").write_csv(folder / "inbox" / "contracts.csv")
    ingest(folder)
    truths = rows.select("split", order_id="id", truth="category")
    lines = query(folder, "FROM core.order_lines").join(truths, on="order_id")
    assert lines.height == rows.height
    return lines, query(folder, "FROM core.suppliers")
