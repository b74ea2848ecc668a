"""Deliveries whose files the settings give to another source."""

import pytest
from support.projects import answer, ingest
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

BY_SOURCE = "SELECT source, sum(total) FROM core.orders GROUP BY 1 ORDER BY 2"
CLOSED = STATEMENTS.replace("inbox/*", "inbox/old/*")
BANK = STATEMENTS.replace("cards", "bank")
VISA = STATEMENTS.replace("/*", "/visa*")
AMEX = STATEMENTS.replace("cards", "amex").replace("/*", "/amex*")


def open_review(shop):
    [(review_id, totals)] = shop.rows(
        "SELECT review_id, totals::DOUBLE[] FROM meta.reviews WHERE is_blocking"
    )
    return review_id, totals


@pytest.mark.parametrize("is_overwritten", [True, False])
def test_a_new_system_that_takes_over_a_pattern_takes_no_history_unasked(tmp_path, is_overwritten):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("export.csv", STATEMENT_HEADER, "2024-01-05,1000,Acme")
    shop.configure(CLOSED + BANK.replace('total = "total"', "total = { sql = '-number(total)' }"))
    if is_overwritten:
        shop.drop("export.csv", STATEMENT_HEADER, "2024-02-05,-200,Bolt")
    assert "export.csv came through cards" in ingest(tmp_path).problem
    assert shop.rows(BY_SOURCE) == [("cards", 1000)]
    review_id, totals = open_review(shop)
    assert totals == ([1200, -800] if is_overwritten else [1000, -1000])

    answer(tmp_path, review_id, "stay")
    assert not ingest(tmp_path).problem
    shop.deliver("export.csv", STATEMENT_HEADER, "2024-02-05,-200,Bolt")
    assert shop.rows(BY_SOURCE) == [("bank", 200), ("cards", 1000)]


@pytest.mark.parametrize(
    ("bank", "fault"),
    [
        (BANK.replace('"date"', '"booked"'), "no header 'booked'"),
        ('[sources.bank]\ncurrency = "USD"' + BANK, "no rate"),
    ],
)
def test_files_that_the_other_source_cannot_read_can_only_stay(tmp_path, bank, fault):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("old.csv", STATEMENT_HEADER, "2024-01-05,1000,Acme")
    shop.configure(CLOSED + bank)
    assert fault in ingest(tmp_path).problem
    review_id, totals = open_review(shop)
    assert totals == [1000] and not answer(tmp_path, review_id, "stay").problem
    assert not ingest(tmp_path).problem and shop.rows(BY_SOURCE) == [("cards", 1000)]


def test_a_split_source_hands_over_its_files_and_takes_them_back_if_the_answer_changes(tmp_path):
    shop, january = Shop(tmp_path, STATEMENTS), [f"2024-01-{day},{10 * day},Acme" for day in (10, 20, 30)]
    shop.deliver("amex1.csv", STATEMENT_HEADER, *january)
    (tmp_path / "inbox" / "amex1.csv").unlink()
    shop.deliver("visa1.csv", STATEMENT_HEADER, "2024-01-06,7,Bolt")
    shop.configure(VISA + AMEX)
    shop.deliver("amex2.csv", STATEMENT_HEADER, *january, "2024-02-05,50,Acme")
    review_id, totals = open_review(shop)
    assert totals == [1257, 657]
    answer(tmp_path, review_id, "move")
    assert shop.rows(BY_SOURCE) == [("cards", 7), ("amex", 650)]
    answer(tmp_path, review_id, "stay")
    assert shop.rows(BY_SOURCE) == [("cards", 607), ("amex", 650)]


def test_narrowing_a_pattern_settles_a_file_that_two_sources_matched(tmp_path):
    shop = Shop(tmp_path, STATEMENTS + AMEX)
    assert shop.deliver("amex1.csv", STATEMENT_HEADER, "2024-01-05,400,Acme").problem
    shop.configure(VISA + AMEX)
    assert not ingest(tmp_path).problem
    assert shop.rows(BY_SOURCE) == [("amex", 400)]
