import re

import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from spendtide.schemas.errors import SettingsError
from spendtide.schemas.month import Month
from spendtide.schemas.settings.project import load_settings
from spendtide.simulator import simulate

MONEY = pl.Decimal(38, 2)


def read(folder, pattern):
    return pl.read_csv(folder / "inbox" / pattern, infer_schema=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


def test_the_files_hold_the_counts_and_totals_that_the_truth_states(folder, truth):
    headers, invoices = read(folder, "POM_ORDER_HEADERS_*"), read(folder, "eProc_INVOICE_*")
    assert len(headers) + len(invoices) == truth.orders == pytest.approx(20_000, rel=0.05)
    assert len(headers) / truth.orders == pytest.approx(150 / 215, abs=0.03)
    assert len(read(folder, "POM_ORDER_LINES_*")) + len(read(folder, "eProc_INVOICELINE_*")) == truth.lines
    assert headers["ORDER_TOTAL"].append(invoices["invoice_total"]).cast(MONEY).sum() == truth.spend


def test_every_order_total_is_the_sum_of_its_lines(folder, truth):
    amount = pl.col("QUANTITY").cast(pl.Int64) * pl.col("UNIT_PRICE").cast(MONEY)
    summed = read(folder, "POM_ORDER_LINES_*").group_by("ORDER_NUMBER").agg(amount.sum())
    stated = read(folder, "POM_ORDER_HEADERS_*").select("ORDER_NUMBER", pl.col("ORDER_TOTAL").cast(MONEY))
    assert sorted(summed.rows()) == sorted(stated.rows())


def test_the_outside_system_covers_the_later_half(truth):
    assert (truth.first_month, truth.last_month) == (Month(2025, 1), Month(2026, 3))
    covered = truth.months.filter(source="eprocurement")["month"]
    assert [Month.of(month) for month in covered] == Month(2025, 9).through(Month(2026, 3))


def test_the_systems_share_names_but_no_ids(folder, truth):
    def plain(names):
        return {re.sub(" (a/s|aps)$", "", name.lower()) for name in names}

    headers, master = read(folder, "POM_ORDER_HEADERS_*"), read(folder, "eProc_SUPPLIERS.csv")
    assert not set(headers["SUPPLIER_ID"]) & set(master["dunsnr"])
    assert not set(headers["SUPPLIER_NAME"]) <= set(master["name"])
    newest_names = headers.unique("SUPPLIER_ID", keep="last")["SUPPLIER_NAME"]
    assert plain(newest_names) < plain(master["name"])
    assert len(plain(master["name"])) == len(master)


def test_the_planted_segments_show_in_the_exports(folder, truth):
    lines = read(folder, "POM_ORDER_LINES_*").group_by("ORDER_NUMBER").len("lines")
    habits = (
        read(folder, "POM_ORDER_HEADERS_*")
        .join(lines, on="ORDER_NUMBER")
        .group_by("BUYER_ID")
        .agg(
            pl.len(), pl.col("ORDER_TOTAL").cast(float).median(), pl.mean("lines"), pl.n_unique("SUPPLIER_ID")
        )
        .join(truth.buyers, left_on="BUYER_ID", right_on="source_id", how="semi")
        .sort("BUYER_ID")
    )
    planted = habits.join(truth.buyers, left_on="BUYER_ID", right_on="source_id", maintain_order="left")
    points = scale(habits.select(pl.exclude("BUYER_ID").log()).to_numpy())
    assert (
        adjusted_rand_score(planted["segment"], KMeans(4, n_init=5, random_state=0).fit_predict(points)) > 0.9
    )


@pytest.mark.parametrize("prices", [True, False])
def test_the_settings_map_only_columns_that_the_files_have(tmp_path, prices):
    simulate(tmp_path, orders=200, months=2, prices=prices)
    for source in load_settings(tmp_path / "spendtide.toml").sources.values():
        for export in source.exports.values():
            header = pl.read_csv(next(tmp_path.glob(export.files[0]))).columns
            assert {names[0] for names in export.columns.values()} <= set(header)
            assert prices or not {"quantity", "unit_price"} & {name.lower() for name in header}


def test_a_seed_fixes_every_byte(tmp_path):
    for name, seed in {"first": 1, "again": 1, "other": 2}.items():
        simulate(tmp_path / name, orders=12_000, months=12, seed=seed)
    assert contents(tmp_path / "first") == contents(tmp_path / "again") != contents(tmp_path / "other")


def test_a_longer_history_keeps_the_entities_and_starts_earlier(tmp_path):
    short = simulate(tmp_path / "short", orders=400, months=4)
    long = simulate(tmp_path / "long", orders=1900, months=19)
    assert short.buyers.equals(long.buyers)
    assert short.items.equals(long.items)
    assert (long.first_month, long.last_month) == (Month(2024, 1), Month(2025, 7))


def test_an_existing_project_is_never_overwritten(folder, truth):
    before = contents(folder)
    with pytest.raises(SettingsError, match="already holds a project"):
        simulate(folder, seed=1)
    assert contents(folder) == before


@pytest.mark.parametrize("size", [{"orders": 10}, {"months": 0}, {"seed": -1}])
def test_an_impossible_size_is_refused_before_anything_is_written(tmp_path, size):
    with pytest.raises(SettingsError):
        simulate(tmp_path, **size)
    assert not any(tmp_path.iterdir())
