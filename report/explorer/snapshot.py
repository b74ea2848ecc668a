"""The explorer's own copy of the published warehouse, and its change to the next one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Lock

from ...mining.analyses.spend_figures.comparison import DELIVERED, INVOICED
from ...schemas.analysis import Analysis
from ...schemas.errors import MonthError
from ...schemas.month import EARLIEST, Month
from ...schemas.project import SETTINGS_FILE, Project
from ...schemas.tables.core import SPEND_LINES
from ...warehouse.database import quoted
from ...warehouse.published import Published, open_copy
from ..results import MonthResults, analysed_months
from ..trust import trust_views
from .facets import ITEM, facets_of
from .periods import periods

LINES, CUBE = "explorer_lines", "explorer_cube"
"""core.spend with a value for every facet, and the same summed over orders and items."""
_ASIDE = "explorer_aside"


class Snapshot:
    def __init__(self, project: Project, warehouse: Published, analyses: Sequence[Analysis]) -> None:
        self.project, self.sql = project, warehouse.sql
        if not self.sql("FROM duckdb_views() WHERE schema_name = 'core' AND view_name = 'spend'").height:
            raise MonthError("This warehouse is from an earlier release. `spendtide run` upgrades it.")
        self.analysed = analysed_months(warehouse)
        self.covered: dict[Month, set[str]] = {
            Month.of(day): set() for day in self.sql("SELECT month FROM core.coverage ORDER BY 1")["month"]
        }
        for day, source in self.sql(f"SELECT month, source FROM {DELIVERED} ORDER BY ALL").iter_rows():
            self.covered[Month.of(day)].add(source)
        self.unmatched = {(source, Month.of(day)) for source, day in self.sql(f"FROM {INVOICED}").iter_rows()}
        """Each source and month with invoices for marketplace orders that were not loaded."""
        self.marketplaces = {*self.sql("FROM core.coverage WHERE channel = 'marketplace'")["source"]}
        months = min(self.covered).through(max(self.covered)) if self.covered else []
        self.periods = periods(months, project.settings.fiscal_year_start)
        self.facets = facets_of(self.sql(f"FROM {SPEND_LINES.name} LIMIT 0").columns)
        self.telling = self._summarise()
        """The keys of the facets that tell some spend from other."""
        self.results = MonthResults(warehouse, max(self.analysed, default=EARLIEST), project.settings)
        views = [*(view for analysis in analyses for view in analysis.views), *trust_views(analyses)]
        self.views = {view.name: view for view in views}

    def set_aside(self, query: str) -> str:
        """Run a slow query once for all of a page's tables, and return the name that has its rows until the next."""
        self.sql(f"CREATE OR REPLACE TEMP TABLE {_ASIDE} AS {query}")
        return _ASIDE

    def _summarise(self) -> set[str]:
        selected = ", ".join(facet.selected for facet in self.facets.values())
        summed = {key: quoted(facet.column) for key, facet in self.facets.items() if facet != ITEM}
        self.sql(
            f"CREATE VIEW {LINES} AS SELECT month, order_id, order_date, amount, {selected} FROM core.spend"
        )
        self.sql(f"""
            CREATE TABLE {CUBE} AS
            SELECT month, {", ".join(summed.values())}, sum(amount) AS amount FROM {LINES}
            GROUP BY ALL ORDER BY month""")
        tests = {key: f"min({column}) <> max({column})" for key, column in summed.items()} | {
            "parent": "bool_or(top_category <> category)",
            ITEM.key: f"EXISTS (FROM {ITEM.names})",
        }
        holds = self.sql(f"SELECT {', '.join(tests.values())} FROM {CUBE}").row(0)
        return {key for key, is_telling in zip(tests, holds, strict=True) if is_telling}


class Follower:
    """Hands out the newest snapshot, to one page at a time, so that no page mixes two."""

    def __init__(self, project: Project, analyses_of: Callable[[Project], Sequence[Analysis]]) -> None:
        self._project, self._analyses_of = project, analyses_of
        self._lock, self._open = Lock(), ExitStack()
        self._snapshot: Snapshot | None = None
        self._published = self._configured = None

    @contextmanager
    def newest(self) -> Iterator[Snapshot]:
        with self._lock:
            root = self._project.root
            published, configured = (
                (status.st_ino, status.st_mtime_ns, status.st_size)
                if file.exists() and (status := file.stat())
                else None
                for file in (self._project.warehouse, root / SETTINGS_FILE)
            )
            if configured != self._configured:
                self._project, self._configured = Project.open(root), configured
            if not self._snapshot or published != self._published:
                self.close()
                warehouse = self._open.enter_context(open_copy(self._project))
                self._snapshot = Snapshot(self._project, warehouse, self._analyses_of(self._project))
                self._published = published
            self._snapshot.project = self._project
            yield self._snapshot

    def close(self) -> None:
        self._snapshot = None
        self._open.close()
