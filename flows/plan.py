"""What is due: the months that may be analysed, and the steps that are stale in each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import polars as pl

from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.settings.project import Settings
from ..schemas.step import Outputs, Read, Step
from ..schemas.tables.meta import MONTHS
from ..schemas.wording import listed
from ..warehouse.gate.verdict import Block, check_months
from ..warehouse.ledger import Ledger
from ..warehouse.months import Coverage, monthly_totals, settle_coverage
from ..warehouse.store import Store

_LAST_ORDERS = """
    SELECT arg_max(file, (order_date, load_id)), max(order_date)
    FROM core.orders JOIN meta.loads USING (source, load_id) WHERE month = ? GROUP BY source ORDER BY source"""


@dataclass(frozen=True)
class Plan:
    store: Store
    settings: Settings
    steps: Sequence[Step]
    coverage: Coverage
    block: Block | None
    analysed: list[Month]
    """Those that had results before this plan discarded any."""

    @property
    def complete(self) -> list[Month]:
        return self.coverage.months

    @property
    def open_months(self) -> list[Month]:
        return [month for month in self.complete if not self.block or month < self.block.month]

    def months_through(self, through: Month | None) -> list[Month]:
        """Months analysed before stay up to date, even those later than the one asked for."""
        if through is None:
            return self.open_months
        last = max([through, *self.store.ledger.analysed_months()])
        return [month for month in self.open_months if month <= last]

    def obstacle(self, through: Month | None) -> str | None:
        """Why the run cannot reach `through`, if it cannot."""
        if not self.complete:
            if self.coverage.notices:
                return f"No month is analysed. {' '.join(self.coverage.notices)}"
            candidate = through or max(self.coverage.left_out, default=None)
            why = self._why_left_out(candidate) if candidate else "There are no orders."
            return f"No month has orders from its start to its end yet, so none is analysed. {why}"
        first, last = self.complete[0], self.complete[-1]
        if self.block and self.block.month <= max([through or last, *self.analysed]):
            return self.block.message
        if through and through not in self.complete:
            return f"{self._why_left_out(through)} The months to analyse run from {first} to {last}."
        return None

    def _why_left_out(self, month: Month) -> str:
        if month not in self.coverage.left_out:
            return f"{month} has no orders."
        state, reason = self.coverage.left_out[month]
        if state == "held_back":
            return f"{month} is complete, but {reason}. Change that in spendtide.toml."
        why = f"{month} is not complete. {reason}."
        if month >= self.coverage.current:
            return why
        if not self.complete or month > self.complete[-1]:
            why += self._last_orders(month)
        if month in self.settings.accept_months:
            return f"{why} It is accepted, but first_month, complete_through or last_month leaves it out."
        return f'{why} If all its orders are there, add accept_months = ["{month}"] at the top of spendtide.toml.'

    def _last_orders(self, month: Month) -> str:
        """Names the file in which each source's month ends, which is the one to export again."""
        ends = self.store.sql(_LAST_ORDERS, month.first_day).rows()
        return "".join(f" Its last order in {file} is dated {day}." for file, day in ends)

    def without_orders(self, months: list[Month]) -> list[str]:
        """A sentence that names those of `months` that have no orders, if any."""
        filled = {Month.of(day) for day in monthly_totals(self.store)["month"]}
        gaps = [list(run) for is_filled, run in groupby(months, filled.__contains__) if not is_filled]
        named = [f"{gap[0]} to {gap[-1]}" if gap[1:] else str(gap[0]) for gap in gaps]
        return [f"There are no orders in {listed(named, most=10)}."] if gaps else []

    def notices(self) -> list[str]:
        """Messages for the user that do not stop the run."""
        notices = list(self.coverage.notices)
        if self.complete and (following := self.complete[-1] + 1) < self.coverage.current:
            state, _ = self.coverage.left_out.get(following, (None, None))
            if state == "incomplete":
                notices.append(self._why_left_out(following))
        return notices

    def is_fresh(self, step: Step, month: Month) -> bool:
        return self.store.ledger.is_fresh(step, month, self.complete[0], self.settings)

    def is_done(self, month: Month) -> bool:
        return all(self.is_fresh(step, month) for step in self.steps)

    def window(self, read: Read, month: Month) -> tuple[Month, Month]:
        return read.window(month, self.complete[0], self.settings)

    def save(self, step: Step, month: Month, outputs: Outputs) -> None:
        expected = self.store.ledger.expected(step, month, self.complete[0], self.settings)
        self.store.save(step.name, month, outputs, expected)

    def discard_outdated(self, *, keep_unknown: bool) -> None:
        """Remove results that a clean rebuild would not have: those of closed months and deleted steps."""
        ledger = self.store.ledger
        steps = {step.name: step for step in self.steps}
        for name in steps if keep_unknown else ledger.names("step"):
            for month in ledger.months("step", name):
                if name not in steps or month not in self.open_months:
                    self.store.discard(name, steps[name].writes if name in steps else (), month)

    def record_months(self) -> None:
        totals = {Month.of(day): row for day, *row in monthly_totals(self.store).iter_rows()}
        states = month_states(self.store.ledger, self.steps, self.open_months, self.settings)
        if self.block:
            waiting = self.block.month.through(self.complete[-1])
            states |= dict.fromkeys(waiting, ("held_back", f"It waits for {self.block.month}"))
            states[self.block.month] = ("blocked", self.block.reason)
        states |= self.coverage.left_out
        rows = [(month.first_day, *states[month], *totals.get(month, (0, 0))) for month in sorted(states)]
        self.store.overwrite(MONTHS, pl.DataFrame(rows, schema=MONTHS.schema, orient="row"))


def make_plan(
    project: Project, store: Store, steps: Sequence[Step], *, judge: bool, keep_unknown: bool = False
) -> Plan:
    """Find and judge the complete months. With `keep_unknown`, keep the results of steps not in `steps`."""
    with store.transaction():
        coverage = settle_coverage(project, store)
        block = check_months(project, store, coverage.months, judge=judge)
        plan = Plan(store, project.settings, steps, coverage, block, list(store.ledger.analysed_months()))
        plan.discard_outdated(keep_unknown=keep_unknown)
    return plan


def month_states(
    ledger: Ledger, steps: Sequence[Step], months: list[Month], settings: Settings
) -> dict[Month, tuple[str, str | None]]:
    """The state of each of the open `months`, and the reason for it."""
    analysed = ledger.analysed_months()
    states: dict[Month, tuple[str, str | None]] = {}
    first_stale = None
    for month in months:
        if month not in analysed:
            states[month] = ("stale", "Not analysed yet")
        elif stale := [step.name for step in steps if not ledger.is_fresh(step, month, months[0], settings)]:
            more = f" and {len(stale) - 1} more steps" if stale[1:] else ""
            states[month] = ("stale", f"The orders, settings or code behind {stale[0]}{more} changed")
            first_stale = first_stale or month
        else:
            states[month] = ("stale", f"It builds on {first_stale}") if first_stale else ("analysed", None)
    return states
