"""The manual's worked example of deliveries prints what it says."""

import shlex

from spendtide.cli.main import app
from support.manual import ROOT, blocks
from support.shop import Shop

SOURCE = """
[sources.shop.orders]
files = "inbox/*"
columns = { order_id = "PO", order_date = "Date", supplier_name = "Supplier", total = "Total" }
"""


def test_each_command_prints_what_the_manual_shows(tmp_path, monkeypatch, capsys):
    shop = Shop(tmp_path, SOURCE)
    monkeypatch.chdir(tmp_path)
    [session] = [
        text
        for *_, text in blocks((ROOT / "docs" / "loading.md").read_text("utf-8"))
        if "$ cat inbox/" in text
    ]
    for entry in session.split("$ ")[1:]:
        command, *shown = entry.splitlines()
        program, *words = shlex.split(command)
        if program == "cat":
            shop.write(words[0], *shown)
        else:
            app(words, result_action="return_value")
            assert capsys.readouterr().out.split() == " ".join(shown).split()
    assert shop.rows("SELECT order_id, total FROM core.orders ORDER BY 1") == [("1", 100), ("2", 200)]
