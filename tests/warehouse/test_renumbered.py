"""Orders that come again under other ids."""

import pytest
from support.projects import answer, ingest
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, Shop


def test_a_file_that_comes_again_under_other_ids_is_a_question_but_shared_standing_charges_are_not(tmp_path):
    def orders(prefix, month, days, total=10):
        return [f"{prefix}{month}{day},2024-0{month}-{day},{total},ann,Co,Acme" for day in days]

    shop, days = Shop(tmp_path), range(10, 20)
    shop.drop("orders1.csv", ORDER_HEADER, *orders("", 1, days))
    # Another unit has half of them too.
    shop.drop("orders2.csv", ORDER_HEADER, *orders("S", 1, days[:5]), *orders("S", 1, days[5:], total=2))
    shop.drop("orders3.csv", ORDER_HEADER, *orders("", 2, days))
    shop.drop("orders4.csv", ORDER_HEADER, *orders("PO-", 2, [day for day in days if day != 15]))
    assert "orders4.csv has 9 orders of orders3.csv again, under other ids" in ingest(tmp_path).problem
    assert shop.rows("SELECT review_id, totals::INT[] FROM meta.reviews") == [("4-renumbered", [350, 250])]


@pytest.mark.system
@pytest.mark.parametrize(("choice", "spend"), [("add", 105 + 112), ("merge", 112)])
def test_row_numbers_that_shift_take_their_lines_along(tmp_path, choice, spend):
    shop = Shop(tmp_path)
    for turn, totals in enumerate(([10, 20, 30, 45], [7, 10, 20, 30, 45])):
        rows = list(enumerate(totals, 1))
        shop.drop(
            f"orders{turn}.csv", ORDER_HEADER, *(f"{n},2024-01-{t // 2:02},{t},a,Co,S{t}" for n, t in rows)
        )
        shop.deliver(f"lines{turn}.csv", LINE_HEADER, *(f"{n},I{t},{t}" for n, t in rows))
    assert not answer(
        tmp_path, shop.value("SELECT review_id FROM meta.reviews WHERE kind = 'renumbered'"), choice
    ).problem
    assert shop.rows("SELECT sum(total), sum(abs(remainder)) FROM core.orders") == [(spend, 0)]


def charges(prefix):
    return [f"{prefix}{day},2024-01-{day},{day},ann,Co,Acme" for day in (10, 20, 30)]


@pytest.mark.system
def test_a_reissue_replaces_its_own_file_and_not_the_one_that_was_called_separate(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("orders1.csv", ORDER_HEADER, *charges("A"))
    shop.deliver("orders2.csv", ORDER_HEADER, *charges("B"))
    answer(tmp_path, "2-renumbered", "add", always=True)
    shop.deliver("orders3.csv", ORDER_HEADER, *charges("B"), "B31,2024-01-31,5,ann,Co,Acme")
    assert shop.value("SELECT sum(total) FROM core.orders") == 60 + 65


def test_one_more_of_several_equal_orders_is_no_question(tmp_path):
    shop, tickets = Shop(tmp_path), [f"{n},2024-01-31,50,ann,Co,Rail" for n in range(1, 5)]
    shop.drop("orders1.csv", ORDER_HEADER, *tickets[:3])
    assert not shop.deliver("orders2.csv", ORDER_HEADER, tickets[3]).problem
    assert shop.value("SELECT sum(total) FROM core.orders") == 200


def test_an_inserted_row_does_not_amend_the_order_whose_number_it_took(tmp_path):
    shop, rows = Shop(tmp_path), ["2024-01-10,7,ann,Co,Acme", *(row[3:] for row in charges(""))]
    for name, own in (("orders1.csv", rows[1:]), ("orders2.csv", rows)):
        shop.drop(name, ORDER_HEADER, *(f"{n},{row}" for n, row in enumerate(own, 1)))
    ingest(tmp_path)
    assert shop.rows("SELECT review_id, totals::INT[] FROM meta.reviews") == [("2-renumbered", [60 + 67, 67])]


@pytest.mark.parametrize(("amount", "reviews"), [(11, []), (10, [([60, 30],)])])
def test_headers_without_totals_are_renumbered_only_if_their_lines_add_up_alike(tmp_path, amount, reviews):
    shop = Shop(tmp_path, ORDERS_AND_LINES.replace('total = "total", ', ""))
    for prefix, each in (("A", 10), ("B", amount)):
        ids = [f"{prefix}{n}" for n in range(3)]
        shop.drop(
            f"orders{prefix}.csv", "id,date,buyer,company,supplier", *(f"{n},2024-01-05,a,Co,S" for n in ids)
        )
        shop.drop(f"lines{prefix}.csv", LINE_HEADER, *(f"{n},I,{each}" for n in ids))
    ingest(tmp_path)
    assert shop.rows("SELECT totals::INT[] FROM meta.reviews") == reviews
