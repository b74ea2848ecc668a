"""The user's own steps: each .sql or .py file in the project's steps/ folder, in order of name."""

import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl

from ..mining.catalogue import ANALYSES, STEPS
from ..schemas.analysis import Analysis
from ..schemas.errors import SettingsError, SpendtideError
from ..schemas.finding import Finding
from ..schemas.project import Project
from ..schemas.step import Outputs, Read, Step
from ..schemas.table import Table
from ..schemas.tables import core
from ..schemas.tables.shared import NOTES, SHARED_TABLES
from ..schemas.view import Results, Section, View
from ..warehouse.ledger import fingerprint
from ..warehouse.sql_steps import sql_step

_NAME = r"[a-z][a-z0-9_]*"


def analyses_of(project: Project) -> list[Analysis]:
    """The built-in analyses, then one for each file in steps/."""
    analyses, steps = list(ANALYSES), list(STEPS)
    for file in sorted((project.root / "steps").glob("[!.~_]*")):
        if file.suffix not in (".sql", ".py"):
            continue
        with _blamed_on(file):
            text = file.read_text(encoding="utf-8-sig")
            found = (
                Analysis([sql_step(file.stem, text, _tables(steps))])
                if file.suffix == ".sql"
                else _python_analysis(file, text)
            )
            found = replace(found, steps=[_with_tables(step, _tables(steps)) for step in found.steps])
            for step in found.steps:
                _check(step, steps)
                steps.append(step)
            for finder in found.finders:
                for read in (finder.read, *finder.also.values()):
                    _check_read(read, _tables(steps))
            analyses.append(_guarded_analysis(found, file, text))
    return analyses


def _tables(steps: Sequence[Step]) -> list[Table]:
    return [*core.TABLES, *(table for step in steps for table in step.writes if not table.is_shared)]


def _with_tables(step: Step, readable: Sequence[Table]) -> Step:
    """A file cannot import the table of another, so it may give the name in its place."""
    named: dict[object, Table] = {table.name: table for table in readable}
    reads = {
        name: replace(read, table=named.get(read.table, read.table)) for name, read in step.reads.items()
    }
    return replace(step, reads=reads)


def _python_analysis(file: Path, text: str) -> Analysis:
    module = ModuleType(f"steps.{file.stem}")
    module.__file__, namespace = str(file), vars(module)
    # A dataclass looks its module up. Afterwards it must be gone, so that Dask sends the code and not its name.
    sys.modules[module.__name__] = module
    try:
        exec(compile(text, file, "exec"), namespace)
    finally:
        sys.modules.pop(module.__name__, None)
    if isinstance(analysis := namespace.get("ANALYSIS"), Analysis):
        return analysis
    if steps := [value for value in namespace.values() if isinstance(value, Step)]:
        return Analysis(steps)
    raise SettingsError("it has no function decorated with @step. Start its name with _ to have it ignored.")


def _guarded_analysis(analysis: Analysis, file: Path, text: str) -> Analysis:
    """Wrap an analysis so that its errors name the file, and editing the file makes its steps stale."""
    steps = [
        replace(
            step,
            function=partial(_outputs, file, step),
            version=fingerprint(step.version, text),
        )
        for step in analysis.steps
    ]
    finders = [replace(finder, find=partial(_findings, file, finder.find)) for finder in analysis.finders]
    views = [replace(view, section=partial(_section, file, view)) for view in analysis.views]
    return Analysis(steps, finders, views, analysis.models)


def _check(step: Step, earlier: Sequence[Step]) -> None:
    readable = _tables(earlier)
    if not re.fullmatch(_NAME, step.name) or step.name in {other.name for other in earlier}:
        raise SettingsError(
            f"{step.name!r} is taken, or is not a letter followed by a-z, digits and _. Rename it."
        )
    taken = {table.name.split(".")[1] for table in (*readable, *SHARED_TABLES)}
    for table in (table for table in step.writes if table not in SHARED_TABLES):
        if not re.fullmatch(rf"results\.{_NAME}", table.name) or table.name.split(".")[1] in taken:
            raise SettingsError(f"{table.name} is taken, or is not a plain name in `results`. Rename it.")
        if table.is_shared or "month" not in table.column_names:
            raise SettingsError(f"{table.name} must have a column `month`, and none called `step`.")
    for read in step.reads.values():
        _check_read(read, _tables([*earlier, step]) if read.before else readable)


def _check_read(read: Read, readable: Sequence[Table]) -> None:
    if read.table not in readable:
        name = getattr(read.table, "name", read.table)
        raise SettingsError(
            f"it reads {name}, which no earlier step writes with those columns, or which steps share."
        )


def _findings(
    file: Path, find: Callable[..., Iterator[Finding]], /, *arguments: Any, **also: Any
) -> Iterator[Finding]:
    with _blamed_on(file):
        for finding in find(*arguments, **also):
            if finding.amount is not None and finding.amount < 0:
                raise SettingsError("a finding's `amount` is the money at stake, so give it without a minus.")
            yield finding


def _section(file: Path, view: View, results: Results) -> Section:
    with _blamed_on(file):
        return view.section(results)


def _outputs(file: Path, step: Step, /, **arguments: Any) -> Outputs:
    with _blamed_on(file):
        outputs = step.function(**arguments)
        if not isinstance(outputs, dict):
            raise SettingsError("a step returns a dict from each Table to its frame.")
        for table, rows in outputs.items():
            if table not in (*step.writes, NOTES):
                raise SettingsError(f"it returns rows for {table.name}, which is not in its `writes`.")
            _check_rows(table, rows, carries_over=any(read.before for read in step.reads.values()))
        return outputs


def _check_rows(table: Table, rows: pl.DataFrame, *, carries_over: bool) -> None:
    if "month" in rows.columns and rows["month"].drop_nulls().n_unique() > 1 and not carries_over:
        raise SettingsError(
            f"its rows for {table.name} are of several months, and all would be stored as this one's. "
            "Keep this month's, or drop or rename the column `month`."
        )
    for name, kind in table.schema.items():
        if (
            kind.is_integer()
            and name in rows
            and rows[name].dtype.is_numeric()
            and (rows[name] % 1 != 0).any()
        ):
            raise SettingsError(
                f"`{name}` of {table.name} holds whole numbers, and the step gives fractions."
            )
    others = [name for name in rows.columns if name not in table.column_names]
    for name in set(table.column_names) - {"month", *rows.columns}:
        for misspelt in get_close_matches(name, others, n=1, cutoff=0.8):
            raise SettingsError(f"{table.name} has a column `{name}`, and the step gives `{misspelt}`.")


@contextmanager
def _blamed_on(file: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        place = f"steps/{file.name}" + (f", line {lines[-1]}" if lines else "")
        cause = error if isinstance(error, SpendtideError) else f"{type(error).__name__}: {error}"
        raise SettingsError(f"{place}: {cause}") from error
