import re
import runpy
import subprocess
import sys

import pytest
from spendtide.mining.catalogue import STEPS
from spendtide.schemas.tables.core import SPEND_LINES
from spendtide.schemas.tables.findings import FINDING_ORDERS
from spendtide.warehouse.store import BASE_TABLES
from support.manual import PAGES, ROOT

TABLES = {*BASE_TABLES, SPEND_LINES, FINDING_ORDERS, *(table for step in STEPS for table in step.writes)}


@pytest.fixture(scope="module")
def generated():
    return runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()


def test_the_reference_pages_have_every_command_setting_and_column(generated):
    outdated = [name for name, text in generated.items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert outdated == [], "Run `make docs`"


def test_nothing_in_them_lacks_a_meaning(generated):
    assert [line for text in generated.values() for line in text.splitlines() if line.endswith("|  |")] == []
    assert re.findall(r"Usage: (.*)\n\n╭", generated["commands.md"]) == []


def test_every_link_and_table_in_the_manual_exists_and_the_readme_reaches_every_page():
    names = {table.name for table in TABLES} | {"results.large_orders"}
    for page in PAGES:
        text = page.read_text("utf-8")
        links = [link for link in re.findall(r"\]\(([^)#]+)", text) if "://" not in link]
        assert [link for link in links if not (page.parent / link).exists()] == [], page
        assert set(re.findall(r"`((?:core|features|results|meta)\.\w+)`", text)) <= names, page
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


@pytest.mark.parametrize(
    "arguments", [["--help"], ["sql", "FROM latest.findings"]], ids=lambda words: words[0]
)
def test_quick_commands_load_none_of_the_slow_libraries(small_market, arguments):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from spendtide.cli.main import main; main()",
        *arguments,
    ]
    result = subprocess.run(command, cwd=small_market.folder, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)", result.stderr))
    assert "cyclopts" in imported and not imported & {"prefect", "great_expectations", "sklearn", "pandera"}
