"""Every command, query, setting and snippet in the manual, tried on a small project."""

import os
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from spendtide.cli.main import app
from spendtide.schemas.settings.project import Settings
from support.manual import PAGES, ROOT, blocks
from support.projects import query, run

pytestmark = pytest.mark.system


@pytest.fixture
def folder(market, monkeypatch):
    """A project that also holds itself as `demo`, and some `exports`."""
    (market / "demo").symlink_to(".")
    (market / "exports").mkdir()
    for file in sorted((market / "inbox").glob("POM_*"))[::4]:
        shutil.copy(file, market / "exports")
    monkeypatch.chdir(market)
    return market


def obey(line):
    program, *words = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(words[0])
    elif program == "make":
        assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
    else:
        assert program == "spendtide"
        words = [
            str(file)
            for word in words
            for file in (sorted(Path().glob(word)) if word.endswith("*.csv") else [word])
        ]
        # These need a Prefect server, and have tests of their own.
        if words[0] in ("serve", "demo"):
            app.parse_args(words, exit_on_error=False)
        else:
            app(words + ["--no-prefect"] * (words[0] in ("run", "backfill")), result_action="return_value")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind != "text" for kind, *_ in blocks(page))],
    ids=lambda page: page.name,
)
def test_the_page_works_as_written(page, folder):
    for language, title, text in blocks(page):
        if title:
            (folder / title).parent.mkdir(exist_ok=True)
            (folder / title).write_text(text)
            assert {name for names in run(folder).computed.values() for name in names} == {Path(title).stem}
            assert query(folder, f"FROM latest.{Path(title).stem}").width > 1
        elif language == "sql":
            assert query(folder, text).width
        elif language == "python":
            exec(text, {})
        elif language == "toml":
            Settings.model_validate(
                tomllib.loads((folder / "spendtide.toml").read_text()) | tomllib.loads(text)
            )
        elif language == "sh":
            for line in filter(str.strip, text.replace("\\\n", " ").splitlines()):
                obey(line)
