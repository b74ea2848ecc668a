"""Narrows a month's results to one company, and chooses the views that can be drawn from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...mining.catalogue import ANALYSES
from ...schemas.analysis import Analysis
from ...schemas.errors import MonthError
from ...schemas.month import Month
from ...schemas.view import View
from ...warehouse.database import literal
from ...warehouse.excerpt import NOT_IN_EXCERPT, open_excerpt
from ..resolved import resolve
from ..results import MonthResults, out_of_date
from .choice import find_company
from .findings import own_findings
from .names import in_own_words
from .tables import ALLOWED
from .views import VIEWS

_NARROWABLE = [
    replace(analysis, views=views)
    for analysis in ANALYSES
    if (views := [view for view in analysis.views if "company" in view.scopes])
]


@contextmanager
def narrowed(results: MonthResults, name: str | None, first: Month | None = None) -> Iterator[MonthResults]:
    """The results of the company that `name` means, with its findings from `first` on; without a name, all."""
    if name is None:
        yield results
        return
    results.require_present_format()
    if reason := results.why_stale():
        raise stale_pack_error(results.month, reason)
    company, warehouse = find_company(results, name), results.warehouse
    steps = ", ".join(literal(step.name) for analysis in _NARROWABLE for step in analysis.steps)
    warehouse.sql(f"CREATE OR REPLACE TEMP MACRO this_company() AS {literal(company.id)}")
    warehouse.sql(f"CREATE OR REPLACE TEMP MACRO steps_shown() AS [{steps}]")
    stored = warehouse.sql(
        "SELECT table_schema || '.' || table_name FROM information_schema.tables"
    ).to_series()
    tables = {allowed.table: warehouse.sql(allowed.query) for allowed in ALLOWED if allowed.table in stored}
    if tables["core.orders"].is_empty():
        raise MonthError(f"{company.name} has no order in the analysed months up to {results.month}.")
    tables |= own_findings(warehouse, (first or results.month).first_day)
    with open_excerpt(warehouse, in_own_words(warehouse, tables, results.settings.currency)) as excerpt:
        yield MonthResults(excerpt, results.month, results.settings, company)


def stale_pack_error(month: Month, reason: str) -> MonthError:
    """Stale results may hold two companies under an id that is now one's alone."""
    return MonthError(
        f"{out_of_date(month, reason)} Until then, a company's pack could show another's figures."
    )


def company_analyses(results: MonthResults) -> list[Analysis]:
    """The built-in views that can be narrowed to a company, less those that ask for more than its pack holds."""
    own_names = {view.name for view in VIEWS}
    analyses = [Analysis(views=VIEWS)] + [
        replace(analysis, views=[view for view in analysis.views if view.name not in own_names])
        for analysis in _NARROWABLE
    ]
    return [replace(a, views=[view for view in a.views if _can_draw(view, results)]) for a in analyses]


def _can_draw(view: View, results: MonthResults) -> bool:
    try:
        resolve(view, results)
    except NOT_IN_EXCERPT:
        return False
    return True
