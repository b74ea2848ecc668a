import pytest
from spendtide.cli.status import show_dry_run
from spendtide.flows import runner
from spendtide.flows.pending import pending_work
from spendtide.mining.features.descriptions import descriptions
from spendtide.mining.features.lines import lines
from spendtide.mining.features.trade import trade
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.warehouse.gate import verdict
from support.projects import run
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

START = Month(2023, 1)
TWO = STATEMENTS.replace("inbox/*", "inbox/all*") + STATEMENTS.replace("cards", "bank").replace(
    "/*", "/bank*"
)


@pytest.fixture(autouse=True)
def one_step(monkeypatch):
    """Enough to see which months are analysed."""
    monkeypatch.setattr(runner, "steps_of", lambda analyses: [descriptions, lines, trade])


def payments(index, orders, amount="10"):
    return [
        f"{START + index}-{number * 28 // orders + 1:02},{amount},Shop {number}" for number in range(orders)
    ]


def cards(folder, volumes, sources=STATEMENTS):
    shop = Shop(folder, sources)
    shop.drop("all.csv", STATEMENT_HEADER, *(row for i, n in enumerate(volumes) for row in payments(i, n)))
    return shop


def outcomes(shop):
    return shop.rows(
        "SELECT strftime(month, '%Y-%m'), check_name, outcome FROM meta.checks WHERE outcome <> 'passed' ORDER BY ALL"
    )


def test_a_collapse_holds_back_itself_and_later_months_until_it_is_accepted(tmp_path):
    shop = cards(tmp_path, [100, 100, 4, 100])
    problem = run(tmp_path).problem
    for part in (
        "2023-03",
        "orders_collapsed",
        "4 orders, where 100 are usual",
        'accept_months = ["2023-03"]',
    ):
        assert part in problem
    states = [state for (state,) in shop.rows("SELECT state FROM meta.months ORDER BY month")]
    assert states == ["analysed", "analysed", "blocked", "held_back"]
    earlier = run(tmp_path, "2023-02")
    assert earlier.problem is None and problem in earlier.notices
    shop.configure(STATEMENTS, 'accept_months = ["2023-03"]')
    assert str(run(tmp_path).newest) == "2023-04"
    assert ("2023-03", "orders_collapsed", "accepted") in outcomes(shop)


def test_a_run_for_an_earlier_month_fails_if_a_block_takes_results_away(tmp_path):
    shop = cards(tmp_path, [100, 100, 60, 100])
    assert run(tmp_path).problem is None
    shop.drop("junk.csv", STATEMENT_HEADER, *payments(2, 30, "tbc"), "2023-03-30,7,Other")
    summary = run(tmp_path, "2023-01")
    assert "2023-03" in summary.problem and str(summary.newest) == "2023-02"


def test_a_month_that_the_user_calls_quiet_is_no_collapse(tmp_path):
    shop = cards(tmp_path, [100, 100, 0, 100])
    assert 'quiet_months = ["2023-03"]' in run(tmp_path).problem
    shop.configure(
        STATEMENTS.replace(
            "[sources.cards.", '[sources.cards]\nquiet_months = ["2023-03"]\n[sources.cards.', 1
        )
    )
    assert run(tmp_path).problem is None and outcomes(shop) == []


def test_months_are_judged_again_only_after_a_change(tmp_path, monkeypatch):
    sources = ORDERS_AND_LINES.partition("[sources.shop.lines]")[0] + 'load = "merge"'
    shop = Shop(tmp_path, sources)
    orders = [f"{m}-{day},2023-{m:02}-{day:02},10,b,Co,Acme" for m in (1, 2) for day in range(1, 29)]
    shop.drop("orders.csv", ORDER_HEADER, *orders)

    def judged():
        run(tmp_path)
        return outcomes(shop)

    assert judged() == []
    with monkeypatch.context() as patch:
        patch.delattr(verdict, "month_figures")
        assert judged() == []
    shop.drop("orders corrected.csv", ORDER_HEADER, "2-9,2023-02-09,900,b,Co,Acme")
    assert judged() == [("2023-02", "spend_swing", "warned")]
    shop.configure(sources, "gate.swing = 5")
    assert judged() == []


def test_the_missing_file_lifts_the_block(tmp_path):
    shop = cards(tmp_path, [100, 100, 0, 100])
    assert run(tmp_path).problem
    shop.deliver("march.csv", STATEMENT_HEADER, *payments(2, 100))
    assert shop.value("SELECT count(*) FROM meta.months WHERE state = 'blocked'") == 0
    assert run(tmp_path).problem is None and outcomes(shop) == []


@pytest.mark.parametrize(
    "volumes", [[100, 100, 45, 100], [100, 100, 900], [60, 0, 0, 80, 0, 70, 2, 60]], ids=str
)
def test_holidays_growth_and_bursts_do_not_block(tmp_path, volumes):
    cards(tmp_path, volumes)
    summary = run(tmp_path)
    assert summary.problem is None and len(summary.computed) == len(volumes)


def test_a_month_that_was_as_quiet_last_year_passes(tmp_path):
    shop = cards(tmp_path, [100, 100, 10, *[100] * 11, 10, 100])
    shop.configure(STATEMENTS, 'accept_months = ["2023-03"]')
    assert run(tmp_path).problem is None
    assert {month for month, *_ in outcomes(shop)} == {"2023-03"}


def test_a_swing_in_spend_warns(tmp_path):
    shop = cards(tmp_path, [100, 100])
    shop.drop("march.csv", STATEMENT_HEADER, *payments(2, 100, "500"))
    assert "spend of 50,000, where 1,000 is usual" in " ".join(run(tmp_path).sentences())
    assert outcomes(shop) == [("2023-03", "spend_swing", "warned")]


@pytest.mark.parametrize("broken", ["2023-02-10,#REF!,X", "someday,10,X"])
def test_many_rejected_rows_block_until_the_file_is_reissued(tmp_path, broken):
    shop = cards(tmp_path, [100])
    shop.drop("feb.csv", STATEMENT_HEADER, *payments(1, 80), *[broken] * 20)
    assert "20 rows rejected, 20%" in run(tmp_path).problem
    shop.drop("feb.csv", STATEMENT_HEADER, *payments(1, 80), *["2023-02-10,10,X"] * 20)
    assert run(tmp_path).problem is None


def test_a_steady_source_that_did_not_deliver_blocks_unless_it_has_closed(tmp_path):
    shop = cards(tmp_path, [100, 100, 100], TWO)
    shop.drop("bank.csv", STATEMENT_HEADER, *payments(0, 60), *payments(1, 60))
    assert "2023-03 is blocked" in (problem := run(tmp_path).problem) and "source_missing in bank" in problem
    shop.configure(f'[sources.bank]\nlast_month = "2023-02"\n{TWO}')
    assert run(tmp_path).problem is None and outcomes(shop) == []


def test_headers_whose_lines_did_not_come_block_and_gaps_and_unknowns_warn(tmp_path):
    shop = Shop(tmp_path, ORDERS_AND_LINES)
    days = [(month, day) for month in (1, 2) for day in range(1, 29)]
    shop.drop("orders.csv", ORDER_HEADER, *(f"{m}-{d},2023-{m:02}-{d:02},10,,Co,Acme" for m, d in days))
    shop.drop("lines.csv", LINE_HEADER, *(f"{m}-{d},pen,8" for m, d in days if m == 1))
    assert "100% of orders have no lines" in run(tmp_path).problem
    assert outcomes(shop)[:2] == [
        ("2023-01", "lines_differ_from_headers", "warned"),
        ("2023-01", "players_unknown", "warned"),
    ]


def months(shop):
    return shop.rows("SELECT strftime(month, '%Y-%m'), state, reason FROM meta.months ORDER BY month")


@pytest.mark.parametrize("usual", [40, 100, 1000])
def test_a_newest_month_with_a_tenth_of_the_orders_fails_the_gate(tmp_path, usual):
    cards(tmp_path, [usual, usual, usual, usual // 10])
    summary = run(tmp_path)
    assert summary.problem.startswith("2023-04 is blocked") and "orders_collapsed" in summary.problem
    assert str(summary.newest) == "2023-03"


def test_accepting_a_short_month_leaves_later_ones_free(tmp_path):
    shop = cards(tmp_path, [112, 112])
    shop.drop("march.csv", STATEMENT_HEADER, *payments(2, 112)[:72])
    [notice] = run(tmp_path).notices
    assert "stop on day 18" in notice and 'accept_months = ["2023-03"]' in notice
    assert months(shop)[-1] == ("2023-03", "incomplete", "Its orders stop on day 18")
    shop.configure(STATEMENTS, 'accept_months = ["2023-03"]')
    assert str(run(tmp_path, "2023-03").newest) == "2023-03"
    shop.drop("april.csv", STATEMENT_HEADER, *payments(3, 112))
    summary = run(tmp_path)
    assert (str(summary.newest), summary.problem, summary.notices) == ("2023-04", None, [])


@pytest.mark.parametrize(
    ("setting", "table", "held"),
    [
        ('complete_through = "2023-02"', "", ["2023-03", "2023-04"]),
        ('last_month = "2023-02"', "[sources.cards]", ["2023-03", "2023-04"]),
        ('first_month = "2023-03"', "", ["2023-01", "2023-02"]),
    ],
)
def test_a_setting_that_holds_complete_months_back_is_named(tmp_path, setting, table, held):
    shop = cards(tmp_path, [100] * 4)
    shop.configure(STATEMENTS, f"{table}\n{setting}")
    summary = run(tmp_path, held[0])
    [notice] = summary.notices
    assert notice.startswith(setting) and f"holds back 2 complete months, {held[0]} to {held[1]}" in notice
    assert f"{held[0]} is complete, but {setting}" in summary.problem
    assert [month for month, state, why in months(shop) if state == "held_back" and setting in why] == held


@pytest.mark.parametrize("setting", ["", 'complete_through = "2023-01"', 'accept_months = ["2023-01"]'])
def test_misdated_rows_never_stretch_a_small_source(tmp_path, setting):
    shop = Shop(tmp_path, STATEMENTS, setting)
    real = payments(0, 40)[: 20 if setting else 40]
    shop.drop("all.csv", STATEMENT_HEADER, *real, *(f"1980-01-01,10,Old {n}" for n in range(14)))
    summary = run(tmp_path)
    assert (list(summary.computed), summary.problem, summary.notices) == ([START], None, [])
    assert [row[:2] for row in months(shop)] == [("1980-01", "incomplete"), ("2023-01", "analysed")]


@pytest.mark.parametrize(
    ("cells", "detail"),
    [
        ("Shop {n},EUR", "category holds currency codes in 100%"),
        ("V10{n},Food", "supplier holds numbers or codes in 100%"),
        ("Food,Shop {n}", "holds the values of"),
    ],
)
def test_a_month_whose_columns_have_shifted_is_blocked(tmp_path, cells, detail):
    shop = Shop(tmp_path, STATEMENTS.replace("{ ", '{ category_name = "kind", '))
    for month, row in ((1, "Shop {n},Food"), (2, "New shop {n},Fuel"), (3, cells)):
        rows = (f"2023-0{month}-{n:02},10,{row.format(n=n)}" for n in range(1, 29))
        shop.drop(f"{month}.csv", f"{STATEMENT_HEADER},kind", *rows)
    assert detail in run(tmp_path).problem
    assert outcomes(shop) == [("2023-03", "columns_shifted", "blocked")]


@pytest.mark.parametrize(
    ("months", "blocked"),
    [
        ([(20, "10"), (20, "-10")], [("2023-02", "signs_reversed", "blocked")]),
        ([(20, "-10"), (20, "-10")], []),
        ([(4, "10"), (4, "-10")], []),
    ],
    ids=["the opposite sign", "a source of credit notes", "a few refunds"],
)
def test_a_month_that_turns_to_credits_is_blocked(tmp_path, months, blocked):
    shop = Shop(tmp_path, STATEMENTS)
    for index, (orders, amount) in enumerate(months):
        shop.drop(f"{index}.csv", STATEMENT_HEADER, *payments(index, orders, amount))
    shop.drop("last.csv", STATEMENT_HEADER, *payments(2, 2))
    run(tmp_path)
    assert [row for row in outcomes(shop) if row[1] == "signs_reversed"] == blocked


def test_a_month_that_was_cut_short_warns_once_later_ones_come(tmp_path):
    shop = cards(tmp_path, [112, 112])
    shop.drop("more.csv", STATEMENT_HEADER, *payments(2, 112)[:64], *payments(3, 112))
    assert "no order on 15 days in a row" in " ".join(run(tmp_path).sentences())
    assert outcomes(shop) == [("2023-03", "days_missing", "warned")]


@pytest.mark.parametrize(
    "setting", ['complete_through = "2999-01"', '[sources.cards]\nlast_month = "2023-12"']
)
def test_a_planned_end_makes_no_partial_month_complete(tmp_path, setting):
    shop = cards(tmp_path, [112, 112])
    shop.configure(STATEMENTS, setting)
    shop.drop("march.csv", STATEMENT_HEADER, *payments(2, 112)[:50])
    assert str(run(tmp_path).newest) == "2023-02"


def test_a_month_between_two_systems_and_a_sources_first_days_warn(tmp_path):
    shop = cards(tmp_path, [100], f'[sources.cards]\nlast_month = "2023-01"\n{TWO}')
    shop.drop("bank.csv", STATEMENT_HEADER, *payments(2, 100)[70:], *payments(3, 100))
    run(tmp_path)
    assert outcomes(shop) == [
        ("2023-02", "month_uncovered", "warned"),
        ("2023-03", "month_uncovered", "warned"),
        ("2023-03", "source_starts", "warned"),
    ]


def numbered(days, total="10"):
    return [f"{n},2023-01-{n % 31 + 1:02},{total},b,Co,Acme" for n in days]


def test_rejected_rows_count_once_and_until_they_are_mended(tmp_path):
    shop = Shop(tmp_path, ORDERS_AND_LINES.partition("[sources.shop.lines]")[0] + 'load = "merge"')
    broken = numbered(range(100, 130), "#REF!")
    for name in ("orders1.csv", "orders2.csv"):
        shop.deliver(name, ORDER_HEADER, *numbered(range(62)), *broken, *numbered([ord(name[6]) * 10]))
    shop.drop("orders3.csv", ORDER_HEADER, *numbered(range(42), "11"))
    assert "30 rows rejected" in run(tmp_path).problem


def test_rows_without_a_date_are_spread_over_their_files_months(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    rows = [row for index in range(6) for row in payments(index, 30)]
    shop.drop("all.csv", STATEMENT_HEADER, *rows, *["someday,10,X"] * 5)
    assert run(tmp_path).problem is None


def test_a_new_warning_is_told_once_though_nothing_is_computed(tmp_path):
    shop = cards(tmp_path, [100, 140])
    run(tmp_path)
    shop.configure(STATEMENTS, "gate.swing = 1.2")
    assert pending_work(Project.open(tmp_path)).rejudges
    assert [any("Warning" in text for text in run(tmp_path).sentences()) for _ in range(2)] == [True, False]
    assert not pending_work(Project.open(tmp_path)).rejudges


def test_a_dry_run_tells_of_a_block(tmp_path, capsys):
    cards(tmp_path, [100, 100, 4, 100])
    show_dry_run(tmp_path, None, admit=True)
    assert "2023-03 is blocked" in capsys.readouterr().out


@pytest.mark.parametrize("mended", [range(100, 130), ()], ids=["without its zeros", "without those rows"])
def test_a_later_export_of_the_month_lifts_the_block(tmp_path, mended):
    shop = Shop(tmp_path, ORDERS_AND_LINES.partition("[sources.shop.lines]")[0])
    december = [row.replace("2023-01", "2022-12") for row in numbered(range(200, 231))]
    first = [*december, *numbered(range(1, 63)), *numbered(range(100, 130), "#REF!")]
    shop.deliver("orders1.csv", ORDER_HEADER, *(f"00{row}" for row in first))
    shop.drop("orders2.csv", ORDER_HEADER, *numbered([*range(1, 63), *mended]))
    assert run(tmp_path).problem is None


def test_a_source_may_close_in_mid_month(tmp_path):
    shop = cards(tmp_path, [112, 112], f'[sources.cards]\nlast_month = "2023-03"\n{STATEMENTS}')
    shop.drop("march.csv", STATEMENT_HEADER, *payments(2, 112)[:64])
    assert (str(run(tmp_path).newest), outcomes(shop)) == ("2023-03", [])
