"""Keeps meta.checks current, and finds the month that holds the others back."""

from dataclasses import dataclass
from importlib.metadata import version
from operator import itemgetter

import polars as pl

from ...schemas.errors import SettingsError
from ...schemas.month import Month
from ...schemas.project import Project
from ...schemas.settings.project import Settings
from ...schemas.tables.columns import ALL_SOURCES
from ...schemas.tables.core import COVERAGE, ORDERS
from ...schemas.tables.meta import CHECKS, VALIDATIONS
from ..ledger import Ledger, fingerprint
from ..store import Store
from .checks import GATE_SUITE, checks
from .figures import month_figures

_FIRST_BLOCK = f"""
    SELECT month, string_agg(
        if(source = '{ALL_SOURCES}', detail, check_name || ' in ' || source || ': ' || detail),
        '. ' ORDER BY source, check_name
    ), bool_or(check_name = 'orders_collapsed')
    FROM meta.checks WHERE outcome = 'blocked' GROUP BY month ORDER BY month LIMIT 1
"""


@dataclass(frozen=True)
class Block:
    month: Month
    reason: str
    has_collapsed: bool

    @property
    def message(self) -> str:
        # Accepted, such a month may still be taken for a gap, and estimated.
        if_quiet = (
            f' If a source really was that quiet, add quiet_months = ["{self.month}"] under it instead.'
        )
        return (
            f"{self.month} is blocked, and later months wait for it. {self.reason}. Deliver what is missing or "
            f'`spendtide unload` what is broken. If the month is right, add accept_months = ["{self.month}"] '
            "at the top of spendtide.toml."
        ) + if_quiet * self.has_collapsed


def check_months(project: Project, store: Store, months: list[Month], *, judge: bool) -> Block | None:
    """Remove outdated verdicts and, with `judge`, reach new ones. Return the first blocked month."""
    settings, own_suite = project.settings, _own_suite(project, required=judge)
    # Measuring the months reads every order, so it is not done for nothing.
    basis = _basis(store.ledger, settings, months, own_suite)
    is_current = basis and basis == store.ledger.get("inputs", VALIDATIONS.name)
    if not is_current and (judge or store.sql(f"FROM {CHECKS.name} LIMIT 1").height):
        _update_verdicts(store, settings, months, own_suite, judge)
        basis = _basis(store.ledger, settings, months, own_suite) if judge else None
        store.ledger.set("inputs", VALIDATIONS.name, None, basis)
    return next((Block(Month.of(day), *why) for day, *why in store.sql(_FIRST_BLOCK).iter_rows()), None)


def _basis(ledger: Ledger, settings: Settings, months: list[Month], own_suite: bytes | None) -> str | None:
    """Of the verdicts and all that they depend on. None while a review holds `core` back."""
    core = ledger.get("inputs", "core")
    stored = [
        sorted(ledger.months("rows", COVERAGE.name).items()),
        sorted(ledger.months("inputs", CHECKS.name).items()),
    ]
    return core and fingerprint(
        version("spendtide"), core, stored, months, settings, checks(settings.gate), own_suite
    )


def _update_verdicts(
    store: Store, settings: Settings, months: list[Month], own_suite: bytes | None, judge: bool
) -> None:
    figures = sorted(month_figures(store, settings, months), key=itemgetter("month", "source"))
    suite, revisions = checks(settings.gate), store.ledger.months("rows", ORDERS.name)
    wanted = {
        month: fingerprint(
            [row for row in figures if row["month"] == month.first_day],
            suite,
            month in settings.accept_months,
            settings.gate.expectations and (settings.gate.expectations, own_suite, revisions.get(month)),
        )
        for month in months
    }
    stored = store.ledger.months("inputs", CHECKS.name)
    outdated = [month for month in sorted({*wanted, *stored}) if wanted.get(month) != stored.get(month)]
    days = [month.first_day for month in outdated]
    if outdated:
        # The built-in suite's one result covers every month, so any change outdates it.
        gone = "list_contains(?, month) OR suite_name = ?"
        store.connection.execute(f"DELETE FROM {VALIDATIONS.name} WHERE {gone}", [days, GATE_SUITE])
    has_result = store.sql(f"SELECT 1 FROM {VALIDATIONS.name} WHERE suite_name = ?", GATE_SUITE).height
    rows = []
    if judge and figures and not has_result:
        from .judging import judge_figures, judge_orders

        rows, validations = judge_figures(figures, suite, settings)
        if own_suite is not None:
            due = [month for month in outdated if month in wanted]
            own_rows, own_validations = judge_orders(store, due, own_suite, settings)
            rows, validations = rows + own_rows, validations + own_validations
        store.append(VALIDATIONS, pl.DataFrame(validations, schema=VALIDATIONS.schema))
    store.replace(
        CHECKS, pl.DataFrame([row for row in rows if row["month"] in days], CHECKS.schema), outdated
    )
    for month in outdated:
        store.ledger.set("inputs", CHECKS.name, month, wanted.get(month) if judge else None)


def _own_suite(project: Project, *, required: bool) -> bytes | None:
    """The project's suite file. Loading and unloading go on without it."""
    if not (path := project.settings.gate.expectations):
        return None
    try:
        return (project.root / path).read_bytes()
    except OSError as error:
        if not required:
            return None
        raise SettingsError(
            f"Cannot read {path}: {error.strerror}. Correct gate.expectations in spendtide.toml."
        ) from error
