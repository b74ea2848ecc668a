"""Whatever the cache holds, a read gives what the database would."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.schemas.step import Read, Step
from spendtide.schemas.table import Column, Table, Type
from spendtide.schemas.tables.columns import MONTH
from spendtide.warehouse import month_cache
from spendtide.warehouse.store import open_store
from support.shop import Shop

SALES = Table(
    "results.sales",
    "A sale.",
    (),
    (
        MONTH,
        Column("name", Type.TEXT, "Who"),
        Column("size", Type.INTEGER, "How many"),
        Column("is_paid", Type.BOOLEAN, "Paid"),
    ),
)
READS = [
    Read(SALES),
    Read(SALES, ("size", "name"), months=3),
    Read(SALES, ("name",), months=None, where="is_paid", coded=True),
    Read(SALES, ("size",), months=2, where="is_paid", coded=True),
]
STEP = Step("reader", dict, 1, dict(zip("abcd", READS, strict=True)), [])
MONTHS = Month(2024, 1).through(Month(2024, 4))


def window(read, month):
    return read.window(month, MONTHS[0], None)


def sales(month, chance):
    rows = [
        (month.first_day, chance.choice("abc"), chance.randrange(9), chance.random() < 0.4)
        for _ in range(chance.randrange(4))
    ]
    return pl.DataFrame(rows, SALES.schema, orient="row")


@pytest.mark.parametrize("spilled", [0, 10**6])
@pytest.mark.parametrize("room", [0, 200, 10**6])
def test_reads_follow_writes_however_much_fits(tmp_path, monkeypatch, room, spilled):
    monkeypatch.setattr(month_cache, "SPILLED_BYTES", spilled)
    monkeypatch.setattr(month_cache, "MOST_BYTES", room)
    chance, stored = random.Random(room), dict.fromkeys(MONTHS, SALES.empty())
    with (
        open_store(Project.open(Shop(tmp_path).folder), [SALES]) as store,
        month_cache.open_cache(store, [STEP], window) as cache,
    ):
        for turn in range(40):
            month = chance.choice(MONTHS)
            stored[month] = sales(month, chance)
            store.save("sales", month, {SALES: stored[month]}, str(turn))
            cache.write(SALES, month, stored[month])
            if turn % 5 == 0:
                cache.release(STEP, chance.choice(MONTHS))
            read = chance.choice(READS)
            first, last = window(read, chance.choice(MONTHS))
            expected = pl.concat(stored[month] for month in first.through(last)).filter(read.where or True)
            expected = read.as_handed(expected.select(read.columns or pl.all()))
            assert_frame_equal(cache.read(read, last), expected, check_row_order=False)
