"""Keeps meta.checks current, and finds the month that holds the others back."""

from dataclasses import dataclass

import polars as pl

from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.tables.meta import CHECKS
from ..ledger import fingerprint
from ..store import Store
from .checks import Check, checks
from .figures import Figures, month_figures


@dataclass(frozen=True)
class Block:
    month: Month
    reason: str

    @property
    def message(self) -> str:
        return (
            f"{self.month} is blocked, and later months wait for it. {self.reason}. Deliver what is missing or "
            f'`spendtide unload` what is broken. If the month is right, add accept_months = ["{self.month}"] '
            "at the top of spendtide.toml."
        )


def check_months(store: Store, settings: Settings, months: list[Month], *, judge: bool) -> Block | None:
    """Without `judge`, outdated verdicts are removed and no new ones reached."""
    figures: dict[Month, list[Figures]] = {month: [] for month in months}
    for row in month_figures(store, settings, months):
        figures[Month.of(row["month"])].append(row)
    suite = checks(settings.gate)
    wanted = {
        month: fingerprint(rows, suite, month in settings.accept_months) for month, rows in figures.items()
    }
    stored = store.ledger.months("inputs", CHECKS.name)
    outdated = [month for month in sorted({*wanted, *stored}) if wanted.get(month) != stored.get(month)]
    due = [row for month in outdated for row in figures.get(month, ())] if judge else []
    store.replace(CHECKS, _judged(due, suite, settings) if due else CHECKS.empty(), outdated)
    for month in outdated:
        store.ledger.set("inputs", CHECKS.name, month, wanted.get(month) if judge else None)
    blocked = store.sql("""
        SELECT month, string_agg(format('{} in {}: {}', check_name, source, detail), '. ' ORDER BY source, check_name)
        FROM meta.checks WHERE outcome = 'blocked' GROUP BY month ORDER BY month LIMIT 1
    """)
    return next((Block(Month.of(day), reason) for day, reason in blocked.iter_rows()), None)


def _judged(figures: list[Figures], suite: list[Check], settings: Settings) -> pl.DataFrame:
    from .expectations import failures

    failed = failures(figures, suite)
    rows = []
    for index, row in enumerate(figures):
        critical = "accepted" if Month.of(row["month"]) in settings.accept_months else "blocked"
        for check in suite:
            if (value := row.get(check.figure)) is not None:
                outcome = {None: "passed", False: "warned", True: critical}[failed.get((index, check.name))]
                detail = None if outcome == "passed" else check.says.format(**row)
                rows.append(
                    (row["month"], row["source"], check.name, outcome, value, check.low, check.high, detail)
                )
    return pl.DataFrame(rows, schema=CHECKS.schema, orient="row")
