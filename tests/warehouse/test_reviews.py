"""Load modes, reviews and what a run says has changed, on hand-worked cases."""

import shutil

import polars as pl
import pytest
from spendtide.schemas.errors import SettingsError
from support.projects import answer, assert_same_tables, ingest, run, tables, unload
from support.shop import (
    LINE_HEADER,
    ORDER_HEADER,
    ORDERS_AND_LINES,
    STATEMENT_HEADER,
    STATEMENTS,
    Shop,
    payments,
)

TOTAL = "SELECT coalesce(sum(total), 0) FROM core.orders WHERE is_spend"
REVIEWS = "SELECT review_id, amount, is_blocking, choices, totals::DOUBLE[] FROM meta.reviews ORDER BY 1"
WITH_IDS = STATEMENTS.replace("{ ", '{ order_id = "id", ')
ID_HEADER = f"id,{STATEMENT_HEADER}"


def loading(sources, mode):
    return sources.replace("files =", f'load = "{mode}"\nfiles =')


@pytest.fixture
def two_units(tmp_path):
    """Their files share a standing charge of 100."""
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("north.csv", STATEMENT_HEADER, "2024-01-01,100,Telco", "2024-01-09,7,A")
    shop.summary = shop.deliver("south.csv", STATEMENT_HEADER, "2024-01-01,100,Telco", "2024-01-20,30,B")
    return shop


def test_a_large_doubt_holds_new_files_back_until_it_is_answered(two_units):
    assert "spendtide review 2-repeated-1 CHOICE" in two_units.summary.problem
    assert two_units.rows(REVIEWS) == [("2-repeated-1", 100, True, ["add", "merge"], [237, 137])]
    assert two_units.value("SELECT examples[1] FROM meta.reviews") == (
        "north.csv row 2: 2024-01-01, Telco, 100.00 / south.csv row 2: 2024-01-01, Telco, 100.00"
    )
    shutil.rmtree(two_units.folder / "inbox")
    (two_units.folder / ".spendtide" / "build.duckdb").unlink()
    assert ingest(two_units.folder).problem and two_units.value(TOTAL) == 107
    with pytest.raises(SettingsError, match="Its choices are add and merge"):
        answer(two_units.folder, "2-repeated-1", "both")
    assert answer(two_units.folder, "2-repeated-1", "add").problem is None
    assert (two_units.value(TOTAL), two_units.rows(REVIEWS)) == (237, [])


def test_an_answer_can_hold_for_good_and_can_be_changed(two_units):
    answer(two_units.folder, "2-repeated-1", "add", always=True)
    assert (
        two_units.deliver("west.csv", STATEMENT_HEADER, "2024-01-01,100,Telco", "2024-01-25,1,C").problem
        is None
    )
    assert two_units.value(TOTAL) == 338
    assert answer(two_units.folder, "2-repeated-1", "merge").problem and two_units.value(TOTAL) == 338


def test_unloading_the_doubtful_file_ends_its_review(two_units):
    unload(two_units.folder, "south.csv")
    assert ingest(two_units.folder).problem is None and two_units.rows(REVIEWS) == []


def test_a_reissue_that_starts_a_day_later_asks_about_that_day(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("a.csv", STATEMENT_HEADER, *payments(1))
    shop.deliver("b.csv", STATEMENT_HEADER, *payments(1)[1:])
    assert shop.rows(REVIEWS) == [("2-missing", 10, True, ["keep", "remove"], [200, 190])]


MODES = {
    # The second file has a late row of 5, one row again, and one that is new.
    "add": 200 + 20 + 25,
    "merge": 200 + 20 + 25 - 10,
}


@pytest.mark.parametrize("mode", MODES)
def test_add_and_merge_ask_nothing(tmp_path, mode):
    shop = Shop(tmp_path, loading(STATEMENTS, mode))
    shop.drop("a.csv", STATEMENT_HEADER, *payments(1), *payments(2, [1, 2]))
    shop.deliver("b.csv", STATEMENT_HEADER, "2024-01-03,5,Late", *payments(1, [20]), *payments(2, [3]))
    assert (shop.value(TOTAL), shop.rows(REVIEWS)) == (MODES[mode], [])


@pytest.mark.parametrize("has_ids", [False, True])
def test_replace_takes_the_days_from_the_first_to_the_last_but_not_those_back_to_a_stray(tmp_path, has_ids):
    def rows(start, *lines):
        return [ID_HEADER, *(f"{start + n},{line}" for n, line in enumerate(lines))]

    shop = Shop(tmp_path, loading(WITH_IDS if has_ids else STATEMENTS, "replace"))
    shop.drop("a.csv", *rows(100, *payments(1), *payments(2)))
    shop.deliver(
        "b.csv", *rows(200, "2024-01-03,5,Late", *(f"2024-02-{day:02},1,New" for day in range(3, 19)))
    )
    assert shop.rows("SELECT spend FROM meta.months ORDER BY month") == [(205,), (20 + 16 + 20,)]


def test_under_merge_an_id_that_returns_as_another_purchase_is_a_review(tmp_path):
    shop = Shop(tmp_path, loading(WITH_IDS, "merge"))
    shop.deliver("2023.csv", ID_HEADER, "1,2023-01-05,10,A")
    assert shop.deliver("2024.csv", ID_HEADER, "1,2024-01-07,25,B").problem
    answer(tmp_path, "2-known_id", "add")
    assert shop.rows("SELECT order_id, total FROM core.orders ORDER BY 1") == [("1", 10), ("1#2", 25)]


def test_lines_paged_over_two_files_share_out_their_orders_total_together(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("orders.csv", ORDER_HEADER, *(f"{n},2024-01-05,100,b,Co,Acme" for n in (1, 2, 3)))
    shop.deliver("lines 1.csv", LINE_HEADER, "1,pen,100", "2,pen,40", "2,ink,")
    shop.deliver("lines 2.csv", LINE_HEADER, "2,pad,20", "2,cap,", "3,pen,100")
    lines = "SELECT line_number, item_number, amount FROM core.order_lines WHERE order_id = '2' ORDER BY 1"
    assert shop.rows(lines) == [(1, "pen", 40), (2, "ink", 20), (3, "pad", 20), (4, "cap", 20)]


def test_when_numbers_restart_each_order_keeps_its_own_lines(tmp_path):
    shop = Shop(tmp_path)
    for year, item, total in ((2023, "pen", 10), (2024, "ink", 25)):
        shop.drop(f"lines {year}.csv", LINE_HEADER, f"1,{item},{total}")
        assert (
            shop.deliver(f"orders {year}.csv", ORDER_HEADER, f"001,{year}-01-05,{total},b,Co,A").problem
            is None
        )
    assert shop.rows("SELECT order_id, item_number FROM core.order_lines ORDER BY 1") == [
        ("001", "pen"),
        ("001#2", "ink"),
    ]


def two_sources(north, south):
    return "".join(
        STATEMENTS.replace("cards", n).replace("inbox/*", p) for n, p in (("cards", north), ("south", south))
    )


def test_a_file_that_two_patterns_match_is_a_review_and_is_unloaded_from_one_source_at_a_time(tmp_path):
    shop = Shop(tmp_path, two_sources("inbox/*", "inbox/south*"))
    shop.deliver("south.csv", STATEMENT_HEADER, "2024-01-20,30,B")
    assert shop.rows(REVIEWS) == [("2-two_sources", 30, True, ["all", "cards", "south"], [60, 30, 30])]
    with pytest.raises(SettingsError, match=r"1 for cards\.orders, 2 for south\.orders"):
        unload(tmp_path, "south.csv")
    answer(tmp_path, "2-two_sources", "south")
    assert shop.rows("SELECT source, total FROM core.orders") == [("south", 30)]


def test_a_mapping_that_would_reject_loaded_rows_is_a_review(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", ID_HEADER, "1,2024-01-05,10,A", ",2024-01-06,90,B")
    shop.configure(WITH_IDS)
    assert "1 row of jan.csv that had been loaded would now be rejected" in ingest(tmp_path).problem
    assert shop.value(TOTAL) == 100
    said = answer(
        tmp_path, shop.value("SELECT review_id FROM meta.reviews WHERE amount = 90"), "accept"
    ).sentences()
    assert "jan.csv: 1 row rejected, worth 90.00; see meta.rejected_rows." in said
    assert any(sentence.startswith("2024-01 changed: spend of DKK 100.00 is now 10.00") for sentence in said)


def test_old_files_without_the_id_column_load_beside_new_ones_that_repeat_them(tmp_path):
    shop = Shop(tmp_path, WITH_IDS.replace('"id"', '["id", ""]'))
    shop.drop("a.csv", STATEMENT_HEADER, *payments(1))
    shop.deliver("b.csv", ID_HEADER, *(f"{n},{row}" for n, row in enumerate(payments(1) + payments(2), 1)))
    assert (shop.value(TOTAL), shop.rows(REVIEWS)) == (400, [])


def test_the_rejected_rows_of_a_file_that_was_mended_are_no_longer_listed(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("feb.csv", STATEMENT_HEADER, *payments(2), "2024-02-21,ten,X")
    shop.deliver("jan.csv", STATEMENT_HEADER, *payments(1), "2024-01-32,5,X")
    shop.deliver("jan.csv", STATEMENT_HEADER, *payments(1), "2024-01-23,5,X")
    assert (shop.rows("SELECT file FROM meta.rejected_rows"), shop.value(TOTAL)) == ([("feb.csv",)], 405)


def test_other_hashes_in_a_newer_polars_change_no_id_and_restate_nothing(tmp_path, monkeypatch):
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("jan.csv", STATEMENT_HEADER, *payments(1, range(1, 32)))
    run(tmp_path)
    before, hash_rows = tables(tmp_path), pl.DataFrame.hash_rows
    monkeypatch.setattr(pl, "__version__", "99")
    monkeypatch.setattr(pl.DataFrame, "hash_rows", lambda rows: hash_rows(rows, seed=99))
    summary = run(tmp_path)
    assert (summary.ingested.changes, summary.computed) == ([], {})
    assert_same_tables(tables(tmp_path), before)


def test_a_master_file_takes_no_load_mode(tmp_path):
    master = '[sources.shop.buyers]\nfiles = "b*"\nload = "add"\ncolumns = { buyer_id = "id" }'
    with pytest.raises(SettingsError, match="takes no `load`"):
        ingest(Shop(tmp_path, ORDERS_AND_LINES + master).folder)


def test_a_file_that_two_patterns_matched_counts_once_when_one_of_them_is_narrowed(tmp_path):
    shop = Shop(tmp_path, loading(two_sources("inbox/*", "inbox/south*"), "add"))
    shop.deliver("south.csv", STATEMENT_HEADER, "2024-01-20,30,B")
    shop.configure(loading(two_sources("inbox/north*", "inbox/south*"), "add"))
    assert ingest(tmp_path).problem is None
    assert shop.rows("SELECT source, total FROM core.orders") == [("south", 30)]


def test_without_ids_the_same_amount_in_another_currency_is_another_purchase(tmp_path):
    shop = Shop(tmp_path, STATEMENTS.replace("{ ", '{ currency = "in", '), 'rates = "rates.csv"')
    shop.write("rates.csv", "currency,rate", "EUR,7")
    shop.drop("a.csv", f"{STATEMENT_HEADER},in", "2024-01-02,10,Telco,EUR")
    shop.deliver("b.csv", f"{STATEMENT_HEADER},in", "2024-01-02,10,Telco,DKK")
    assert shop.value(TOTAL) == 80


@pytest.mark.parametrize(("site", "reviews"), [("North", []), ("South", [[400, 200]])])
def test_without_ids_rows_that_differ_only_in_a_dimension_are_no_plain_reissue(tmp_path, site, reviews):
    shop = Shop(tmp_path, STATEMENTS + 'dimensions = { site = "site" }')
    shop.drop("a.csv", f"{STATEMENT_HEADER},site", *(f"{row},North" for row in payments(1)))
    shop.deliver("b.csv", f"{STATEMENT_HEADER},site", *(f"{row},{site}" for row in payments(1)[::-1]))
    assert [totals for *_, totals in shop.rows(REVIEWS)] == reviews
