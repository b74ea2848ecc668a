"""A project with a month to load, and what must hold however its run ends."""

from support.projects import assert_same_tables, run, tables
from support.simulated import bare_copy, deliver_through


def with_last_month_due(simulated, folder, months):
    """A project that has been run, and whose last month lies in the inbox."""
    deliver_through(simulated, bare_copy(simulated, folder), months[-2])
    assert run(folder).problem is None
    deliver_through(simulated, folder, months[-1])
    return folder


def assert_whole(folder, before, after):
    """Readers see every table as it was before the run, or every table as a clean run leaves it."""
    published = tables(folder)
    is_new = published["core.orders"].equals(after["core.orders"])
    assert_same_tables(published, after if is_new else before)
