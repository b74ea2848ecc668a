from spendtide.cli.highlights import show_highlights
from support.projects import query


def test_the_demo_ends_on_one_screen_with_the_first_finding_and_the_ways_on(small_market, capsys):
    show_highlights(small_market.folder)
    printed = capsys.readouterr().out
    assert query(small_market.folder, "SELECT finding FROM latest.findings WHERE rank = 1").item() in printed
    assert str(small_market.folder / "reports" / f"{small_market.months[-1]}.html") in printed
    assert f"explore --project {small_market.folder}" in printed
    assert sum(len(line) // 80 + 1 for line in printed.splitlines()) <= 24
