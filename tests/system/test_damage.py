"""Whatever becomes of `.spendtide/`, a run ends on the same totals, or refuses and publishes nothing."""

import itertools
import os
import shutil
from types import SimpleNamespace

import pytest
from spendtide.schemas.errors import SpendtideError
from support.projects import ingest, query, unload
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

TOTALS = (
    "SELECT strftime(month, '%Y-%m'), count(*), sum(total)::INT FROM core.orders WHERE is_spend GROUP BY 1"
)
LOADED = {("2024-01", 2, 300), ("2024-02", 2, 7000)}
NEW = {("2024-03", 1, 50000)}

HARMS = {
    "removed": os.remove,
    "emptied": lambda file: os.truncate(file, 0),
    # An export that loses its last few bytes still reads, with a smaller amount.
    "truncated": lambda file: os.truncate(file, max(0, (size := file.stat().st_size) - max(5, size // 10))),
}
INBOXES = ("full", "empty")
ARRIVALS = ("nothing new", "a new file")
SITUATIONS = pytest.mark.parametrize(("inbox", "arrival"), list(itertools.product(INBOXES, ARRIVALS)))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Two files that count, one that was unloaded, and backups from before each of the later changes."""
    place = tmp_path_factory.mktemp("whole")
    shop = Shop(place / "project", STATEMENTS)
    private = shop.folder / ".spendtide"
    shop.deliver("january.csv", STATEMENT_HEADER, "2024-01-02,100,A", "2024-01-30,200,B")
    shutil.copytree(private, place / "before a delivery")
    shop.drop("wrong.csv", "date,supplier,total", "2024-04-10,C,600000")
    shop.deliver("february.csv", "date,supplier,total", "2024-02-02,A,3000", "2024-02-28,B,4000")
    shutil.copytree(private, place / "before an unload")
    unload(shop.folder, "wrong.csv")
    assert set(query(shop.folder, TOTALS).rows()) == LOADED
    return SimpleNamespace(folder=shop.folder, backups=place)


def prepared(whole, folder, inbox, arrival):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(whole.folder, folder)
    for file in list(folder.glob("inbox/*")) if inbox == "empty" else []:
        file.unlink()
    if arrival == "a new file":
        (folder / "inbox" / "march.csv").write_text(f"{STATEMENT_HEADER}\n2024-03-05,50000,A\n")
    return folder / ".spendtide"


def fault(folder, arrival):
    """What is wrong with how the damaged project runs, if anything."""
    published = (folder / "warehouse.duckdb").read_bytes()
    # A refusal must not leave behind a state that the next run takes for whole.
    for attempt in ("first", "second"):
        try:
            problem = ingest(folder).problem
        except SpendtideError as refusal:
            if (folder / "warehouse.duckdb").read_bytes() != published:
                return f"the warehouse changed, though the {attempt} run said: {refusal}"
            if "Put your exports there" in str(refusal):
                return "the refusal takes the project for a new one"
        except Exception as crash:
            return f"the {attempt} run crashed: {crash!r:.200}"
        else:
            totals = set(query(folder, TOTALS).rows())
            is_right = not problem and totals == (LOADED | NEW if arrival == "a new file" else LOADED)
            return None if is_right else f"the {attempt} run ended on {sorted(totals)}, with {problem=}"
    return None


def files_to_harm(private):
    """Every file, except that of the many alike in sibling folders, one of each name is enough."""
    chosen = {}
    for file in sorted(path.relative_to(private) for path in private.rglob("*") if path.is_file()):
        chosen.setdefault((file.parts[0], file.name), file)
    return list(chosen.values())


@pytest.mark.parametrize("inbox", INBOXES)
@pytest.mark.parametrize("harm", HARMS)
def test_damage_to_any_one_file(whole, tmp_path, harm, inbox):
    # In turn, to halve the time: each file still meets both arrivals with each inbox.
    arrival = ARRIVALS[(list(HARMS).index(harm) + INBOXES.index(inbox)) % 2]
    folder, private, faults = tmp_path / "project", whole.folder / ".spendtide", {}
    files = [file for file in files_to_harm(private) if harm == "removed" or (private / file).stat().st_size]
    assert len(files) >= 5, "three deliveries, their record and the database"
    for file in files:
        HARMS[harm](prepared(whole, folder, inbox, arrival) / file)
        if found := fault(folder, arrival):
            faults[str(file)] = found
    assert faults == {}


@SITUATIONS
@pytest.mark.parametrize("harm", HARMS)
def test_damage_to_every_file_at_once(whole, tmp_path, harm, inbox, arrival):
    private = prepared(whole, tmp_path / "project", inbox, arrival)
    if harm == "removed":
        shutil.rmtree(private)
    for file in filter(os.path.isfile, list(private.rglob("*"))):
        HARMS[harm](file)
    assert fault(private.parent, arrival) is None


@SITUATIONS
@pytest.mark.parametrize("backup", ["before a delivery", "before an unload"])
def test_an_older_copy_of_the_folder_restored(whole, tmp_path, backup, inbox, arrival):
    private = prepared(whole, tmp_path / "project", inbox, arrival)
    shutil.rmtree(private)
    shutil.copytree(whole.backups / backup, private)
    assert fault(private.parent, arrival) is None
