"""Deliveries to a simulated project: only some of its files, or a correction."""

import re
import shutil

import polars as pl
from spendtide.schemas.month import Month


def bare_copy(simulated, folder):
    (folder / "inbox").mkdir(parents=True)
    shutil.copy(simulated / "spendtide.toml", folder)
    return folder


def deliver_through(simulated, folder, month):
    """The master files, and the monthly ones up to `month`."""
    for file in (simulated / "inbox").iterdir():
        dated = re.search(r"\d{4}-\d\d", file.name)
        if not dated or Month.parse(dated[0]) <= month:
            shutil.copy(file, folder / "inbox")


def correct_an_order(folder, month):
    [file] = (folder / "inbox").glob(f"POM_ORDER_HEADERS_{month}*")
    order = pl.read_csv(file, infer_schema=False).head(1).with_columns(ORDER_TOTAL=pl.lit("98765.43"))
    order.write_csv(folder / "inbox" / "POM_ORDER_HEADERS_correction.csv")
