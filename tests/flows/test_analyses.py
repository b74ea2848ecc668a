"""An analysis brings its step, its findings and its report section with it."""

import importlib
import re

from spendtide.flows import own_steps
from spendtide.mining.catalogue import ANALYSES, STEPS
from spendtide.schemas.source_code import code_hash
from support.manual import ROOT
from support.projects import query, run
from support.shop import Shop

LINES = """
[sources.shop.lines]
files = "inbox/*"
columns = { order_id = "id", order_date = "date", supplier_name = "supplier", description = "what", amount = "amount" }
"""
EXAMPLE = re.search(
    r'title="mining/analyses/charges/__init__.py"\n(.*?)```',
    (ROOT / "docs" / "architecture.md").read_text("utf-8"),
    re.S,
)[1]


def assert_example_works(folder):
    shop = Shop(folder, LINES)
    shop.drop(
        "a.csv",
        "id,date,supplier,what,amount",
        "1,2024-01-02,Acme,Pen,50",
        "1,2024-01-02,Acme,Freight,7",
        "2,2024-01-30,Bolt,Ink,9",
    )
    page = run(folder, report=True).report.read_text("utf-8")
    assert shop.rows("SELECT finding FROM latest.findings") == [
        ("Acme charged DKK 7.00 for freight and fees.",)
    ]
    assert shop.rows("SELECT order_id, line_number FROM latest.finding_orders") == [("1", 2)]
    assert "Acme charged DKK 7.00" in page
    assert re.search(r"Who charges for freight\?.*Acme.*DKK 7\.00", page, re.S)


def test_the_manuals_analysis_needs_one_folder_and_one_line(tmp_path, monkeypatch):
    (tmp_path / "charges").mkdir()
    (tmp_path / "charges" / "__init__.py").write_text(EXAMPLE, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(own_steps, "ANALYSES", [*ANALYSES, importlib.import_module("charges").ANALYSIS])
    assert_example_works(tmp_path / "shop")


def test_it_works_unchanged_as_an_own_step(tmp_path):
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps" / "charges.py").write_text(EXAMPLE, "utf-8")
    assert_example_works(tmp_path)


def test_a_steps_fingerprint_follows_the_code_that_it_imports(tmp_path, monkeypatch):
    (package := tmp_path / "pack").mkdir()
    (package / "main.py").write_text("from .helper import LIMIT\ndef work(): return LIMIT")
    monkeypatch.syspath_prepend(tmp_path)
    hashes = []
    for changed in ("helper", "helper", "unrelated"):
        (package / f"{changed}.py").write_text(f"LIMIT = {len(hashes)}")
        hashes.append(code_hash(importlib.reload(importlib.import_module("pack.main")).work))
    assert hashes[0] != hashes[1] == hashes[2]
    assert len({tuple(step.code) for step in STEPS if step.name in ("trade", "segments", "findings")}) == 3


def test_every_finding_has_orders_behind_it(small_market):
    unbacked = "SELECT DISTINCT kind FROM latest.findings ANTI JOIN latest.finding_orders USING (finding_id)"
    assert query(small_market.folder, "FROM latest.findings").height > 0
    assert query(small_market.folder, unbacked).rows() == []


def test_an_own_finder_is_handed_its_further_tables(tmp_path):
    (tmp_path / "steps").mkdir()
    finder = 'Finder(Read(CHARGES), lambda rows, month, again: find(again, month), [KIND], {"again": Read(CHARGES)})'
    text = EXAMPLE.replace("Finder(Read(CHARGES), find, [KIND])", finder)
    assert text != EXAMPLE
    (tmp_path / "steps" / "charges.py").write_text(text)
    assert_example_works(tmp_path)
