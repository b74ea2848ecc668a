"""Copies of a simulated project that hold only some of its files."""

import re
import shutil

from spendtide.schemas.month import Month


def bare_copy(simulated, folder):
    (folder / "inbox").mkdir(parents=True)
    shutil.copy(simulated / "spendtide.toml", folder)
    return folder


def deliver_through(simulated, folder, month):
    """The master files, and the monthly ones up to `month`."""
    for file in (simulated / "inbox").iterdir():
        dated = re.search(r"\d{4}-\d\d", file.name)
        if not dated or Month.parse(dated[0]) <= month:
            shutil.copy(file, folder / "inbox")
