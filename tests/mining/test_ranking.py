import re
from pathlib import Path

from spendtide.mining.catalogue import ANALYSES
from spendtide.mining.findings.ranking import ranked
from support.steps import make_settings


def finding(name, at_stake, confidence=1, stories=(), is_aside=False, is_echo=False):
    return locals() | {"finding_id": name, "kind": name[0]}


def order_of(*findings):
    return " ".join(row["finding_id"] for row in ranked(list(findings)))


def test_money_is_weighed_by_confidence():
    assert order_of(finding("a", 1000, 0.25), finding("b", 300, 0.9), finding("c", None)) == "b a c"


def test_three_kinds_lead_and_the_top_ten_has_three_of_a_kind_at_most():
    many = [
        finding(f"{kind}{place}", size - place)
        for kind, size in zip("abcd", (90, 80, 70, 60), strict=True)
        for place in range(4)
    ]
    assert order_of(*many) == "a0 b0 c0 a1 a2 b1 b2 c1 c2 d0 a3 b3 c3 d1 d2 d3"


def test_a_story_is_told_once():
    rows = ranked(
        [finding("a", 9, stories=["x"]), finding("b", 8, stories=["y", "x"]), finding("c", 1, stories=["y"])]
    )
    assert [(row["finding_id"], row.get("part_of")) for row in rows] == [("a", None), ("c", None), ("b", "a")]


def test_an_echo_is_part_of_its_story_however_large():
    rows = ranked([finding("a", 9, stories=["x"], is_echo=True), finding("b", 1, stories=["x"])])
    assert [(row["finding_id"], row.get("part_of")) for row in rows] == [("b", None), ("a", "b")]


def test_a_marketplaces_findings_come_after_all_of_a_buyers():
    own = [finding(f"b{place}", 5 - place) for place in range(4)]
    assert order_of(finding("a", 900, is_aside=True), *own) == "b0 b1 b2 b3 a"


def test_the_perspective_follows_the_sources_unless_it_is_set():
    outside = {
        "bills": {
            "channel": "outside",
            "orders": {"files": "*", "columns": {"order_date": "d", "total": "t"}},
        }
    }
    assert make_settings().leading_perspective == "buyer"
    assert make_settings(sources=outside).leading_perspective == "marketplace"
    assert make_settings(sources=outside, perspective="buyer").leading_perspective == "buyer"


def test_every_kind_has_a_test_of_its_sentence_and_amount():
    tests = [
        text
        for file in Path(__file__).parent.glob("test_*findings.py")
        if "assert_finding" in (text := file.read_text("utf-8"))
    ]
    tested = set(re.findall(r'"(\w+)"', "".join(tests)))
    kinds = {kind.name for analysis in ANALYSES for finder in analysis.finders for kind in finder.kinds}
    assert kinds - tested == set()
