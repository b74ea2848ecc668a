"""Every command, query, setting and snippet in the manual, and in that of 0.1.0, tried on a small project."""

import importlib
import inspect
import os
import re
import runpy
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from spendtide.cli.main import app
from spendtide.schemas.settings.project import Settings
from support.manual import PAGES, ROOT, blocks
from support.projects import query, run

pytestmark = pytest.mark.system

FIRST_RELEASE = "c746efc"
# Each has an upgrade step in the changelog.
RESHAPED = {"features.descriptions"}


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
        # These need a server, and have tests of their own.
        if words[0] in ("serve", "explore", "demo"):
            app.parse_args(words, exit_on_error=False)
        else:
            app(words + ["--no-prefect"] * (words[0] in ("run", "backfill")), result_action="return_value")


def try_examples(examples, folder):
    for language, title, text in examples:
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


def runnable(text):
    """An example that is saved outside `steps/` has a test of its own."""
    return [
        (language, title, code)
        for language, title, code in blocks(text)
        if language in ("sql", "python", "toml", "sh") and (not title or title.startswith("steps/"))
    ]


EXAMPLES = {page: examples for page in PAGES if (examples := runnable(page.read_text("utf-8")))}


@pytest.mark.parametrize("page", EXAMPLES, ids=lambda page: page.name)
def test_the_page_works_as_written(page, folder):
    try_examples(EXAMPLES[page], folder)


@pytest.fixture(scope="module")
def first_manual():
    def git(*words):
        return subprocess.check_output(["git", *words], cwd=ROOT, encoding="utf-8")

    paths = git("ls-tree", "-r", "--name-only", FIRST_RELEASE, "README.md", "docs").split()
    return {
        path.removeprefix("docs/"): git("show", f"{FIRST_RELEASE}:{path}")
        for path in paths
        if path.endswith(".md")
    }


def test_the_first_manuals_examples_work_as_written(first_manual, folder):
    """A page whose examples are all in today's manual is run by the test above."""
    current = {example for examples in EXAMPLES.values() for example in examples}
    pages = [runnable(text) for text in first_manual.values()]
    assert sum(map(len, pages)) == 43
    for examples in pages:
        if not current.issuperset(examples):
            os.chdir(folder)
            try_examples(examples, folder)


def declared(page):
    """Each heading of a generated page, with the columns and their types, the keys or the options under it."""
    found = set()
    for section in page.split("\n## ")[1:]:
        heading, body = section.split("\n", 1)
        names = re.findall(r"(?m)^\| `(\w+)` \|(?: ([A-Z]{4}[^ |]*) )?", body)
        options = re.findall(r"(?m)^│[ *]{1,4}(--[\w-]+|[A-Z_]+) ", body)
        found |= {(heading, name) for name in ("", *names, *options)}
    return found


@pytest.mark.parametrize(
    ("page", "sample"),
    [
        ("tables.md", ("core.orders", ("order_date", "DATE"))),
        ("settings.md", ("[rules]", ("min_lift", ""))),
        ("commands.md", ("spendtide backfill", "--from")),
    ],
)
def test_the_first_manuals_tables_settings_and_options_still_exist(first_manual, page, sample):
    today = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()[page]
    assert sample in declared(first_manual[page])
    assert {heading for heading, _ in declared(first_manual[page]) - declared(today)} <= RESHAPED


# What its prose and tables name and its examples do not: each name, with its parameters.
MAP = "n_clusters min_clusters max_clusters criterion side rough_epochs fine_epochs random_state"
CLASSIFIER = "min_support min_confidence max_length prediction"
NAMES = {
    "mining.algorithms": {
        "UFPONC": "n_clusters max_clusters criterion",
        "FuzzyCMeans": "criterion",
        "KNNClustering": "fuzzy",
        "KMeansClustering": "",
        "EMClustering": "",
        "CBAClassifier": CLASSIFIER,
        "LCClassifier": CLASSIFIER,
    },
    "mining.algorithms.maps": {
        "SelfOrganizingMap": MAP,
        "NeuralGasMap": "n_components",
        "RoughSetMap": "bins",
    },
    "mining.algorithms.rough_sets": {
        "lower_approximation": "table members",
        "upper_approximation": "table members",
        "positive_region": "table decision",
        "dependency": "table decision",
    },
    "mining.algorithms.itemsets": {
        "frequent_itemsets": "max_length max_itemsets",
        "TooManyError": "min_count",
    },
    "mining.algorithms.rules": {
        "rules_from_itemsets": "min_lift min_leverage min_conviction max_support min_length keep_redundant"
    },
    "schemas.step": {"Read": "months before coded"},
}


@pytest.mark.parametrize("module", NAMES)
def test_the_first_manuals_python_names_take_their_parameters(module):
    for name, parameters in NAMES[module].items():
        signature = inspect.signature(getattr(importlib.import_module(f"spendtide.{module}"), name))
        assert set(parameters.split()) <= set(signature.parameters), name
