"""An analysis's findings on hand-written orders, with the orders behind them."""

from contextlib import closing, contextmanager
from functools import cached_property, partial

import pytest
from spendtide.flows.scheduler import prerequisites
from spendtide.mining.catalogue import STEPS
from spendtide.mining.findings.step import findings_step
from spendtide.schemas.tables.core import ORDERS
from spendtide.schemas.tables.findings import FINDINGS
from spendtide.schemas.tables.items import LINES
from spendtide.warehouse.database import connect
from spendtide.warehouse.ddl import declare, declare_finding_orders
from support.market import core_tables
from support.steps import make_settings, run_steps


@contextmanager
def database_of(tables):
    """A connection to a database in memory that holds those frames."""
    with closing(connect()) as connection:
        declare(connection, *tables)
        for table, rows in tables.items():
            connection.register("given", rows.select(n for n in rows.columns if n in table.column_names))
            connection.execute(f"INSERT INTO {table.name} BY NAME FROM given")
        yield connection


class Found:
    """`orders` are those of `support.market.order`. Only the steps that are needed are run."""

    def __init__(self, analysis, orders, through=None, tables=None, **settings):
        self.finders = analysis.finders
        core, self._months = core_tables(orders, through)
        last = findings_step(self.finders)
        needed = [last]
        for step in reversed(STEPS):
            reads = (read for user in needed for read in user.reads.values() if not read.before)
            if any(read.table in step.writes and read.table not in (tables or ()) for read in reads):
                needed.append(step)
        self._steps, self._settings = needed[::-1], make_settings(**settings)
        self._run = partial(run_steps, self._steps, core | (tables or {}), self._months, self._settings)

    @cached_property
    def tables(self):
        """Of every month."""
        return self._run()

    @property
    def findings(self):
        """The last month's, as if no earlier one had any."""
        return self._behind_findings[FINDINGS]

    @cached_property
    def _behind_findings(self):
        """Most steps need not run for the earlier months."""
        steps, months = self._steps, self._months

        def window(read, month):
            return read.window(month, months[0], self._settings)

        last = len(steps) - 1
        wanted = {(months[-1], last)}
        for count in range(len(months), 0, -1):
            for job, before in reversed(prerequisites(steps, months[:count], window).items()):
                if job in wanted:
                    wanted |= {(month, place) for month, place in before if place != last}
        return self._run(lambda step, month: step not in steps or (month, steps.index(step)) in wanted)

    @property
    def kinds(self):
        return self.findings["kind"].to_list()

    def assert_finding(self, kind, sentence, amount):
        """The first of a kind says `sentence`, with its cause, and `amount` is SQL that recomputes its amount.

        That SQL has the orders behind it, with their `role`, and their lines' `quantity` and `price`.
        """
        finding = self.findings.filter(kind=kind).row(0, named=True)
        assert " ".join(filter(None, (finding["finding"], finding["why"]))) == sentence
        assert finding["action"] and finding["amount_means"]
        with database_of(self._behind_findings) as connection:
            declare_finding_orders(connection, self.finders)
            behind = f"""
                SELECT o.*, b.role, l.quantity, l.price FROM results.finding_orders b
                JOIN {ORDERS.name} o USING (source, order_id) LEFT JOIN {LINES.name} l USING (source, order_id)
                WHERE b.finding_id = ? AND b.month = ?"""
            query = f"SELECT count(*), ({amount})::DOUBLE FROM ({behind})"
            orders, recomputed = connection.execute(
                query, [finding["finding_id"], finding["month"]]
            ).fetchone()
        assert orders > 0
        assert recomputed == (finding["amount"] and pytest.approx(float(finding["amount"]), abs=0.01))
        return finding
