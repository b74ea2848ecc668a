"""`spendtide mine`: any method on any file or SQL query."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from ..schemas.errors import SettingsError
from ..schemas.settings.mining import RuleOptions
from ..schemas.settings.segments import Method
from .options import HERE, ProjectFolder

if TYPE_CHECKING:
    import polars as pl

    from ..flows.mine.tables import Mined

mine = App(name="mine", help="Run any method on any file or SQL query.")

Source = Annotated[
    str, Parameter(name="INPUT", help="A CSV, Excel or Parquet file, or a query on the warehouse.")
]
Names = Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)]
Model = Literal["logistic", "cart", "forest", "neural", "cba", "lc"]


@Parameter(name="*")
@dataclass(frozen=True)
class Common:
    columns: Names = ()
    """The columns to use. By default, all but those that only identify rows."""
    ignore: Names = ()
    """Columns to leave out."""
    categorical: Names = ()
    """Columns of numbers that are really codes."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file leaves it ambiguous."""
    to: Path | None = None
    """The .csv, .parquet or .xlsx file to write. By default, a CSV in this folder, named after the input."""
    project: ProjectFolder = HERE

    def load(self, source: str, *as_text: str) -> "pl.DataFrame":
        from ..flows.mine.tables import load_table
        from ..report.files import check_target

        if self.to:
            check_target(self.to)
            if self.to.resolve() == Path(source[:256]).resolve():
                raise SettingsError("--to names the input. Choose another file.")
        return load_table(source, self.project, {*self.categorical, *as_text}, self.decimal)

    def deliver(self, mined: "Mined", source: str, kind: str) -> None:
        from ..flows.mine.tables import is_file
        from ..report.files import write_table
        from .terminal import say, show

        target = self.to or Path(
            f"{Path(source).name.split('.')[0] if is_file(source) else 'query'}-{kind}.csv"
        )
        paths = {suffix: target.with_stem(target.stem + suffix) for suffix in mined.files}
        for suffix, rows in mined.files.items():
            write_table(rows, paths[suffix])
        for sentence in mined.sentences:
            say(sentence)
        for title, rows in mined.shown.items():
            show(title, rows)
        say(f"\nWrote {' and '.join(map(str, paths.values()))}.")


_DEFAULTS, _RULES = Common(), RuleOptions()


@mine.command
def cluster(
    source: Source,
    /,
    *,
    method: Method = "ufp-onc",
    clusters: int | None = None,
    max_clusters: int = 10,
    ordinal: Names = (),
    cyclic: Names = (),
    sets: Names = (),
    seed: int = 0,
    common: Common = _DEFAULTS,
) -> None:
    """Cluster the rows, and write their labels, memberships and the validity criteria.

    Args:
        method: The clustering method.
        clusters: How many. By default, the best number up to --max-clusters.
        max_clusters: The most to try.
        ordinal: Columns with ordered values, each as size=small,medium,large.
        cyclic: Columns that wrap around, each with its period, as hour=24.
        sets: Columns whose cells list several members.
        seed: For the random starts.
    """
    from ..flows.mine import cluster as mining
    from ..mining.algorithms.formatting import Kinds

    try:
        orders = {name: values.split(",") for name, values in (text.rsplit("=", 1) for text in ordinal)}
        periods = {name: float(period) for name, period in (text.rsplit("=", 1) for text in cyclic)}
    except ValueError as error:
        raise SettingsError(
            "Write these options like --ordinal size=small,large and --cyclic hour=24."
        ) from error
    mined = mining.cluster(
        common.load(source),
        method=method,
        clusters=clusters,
        max_clusters=max_clusters,
        columns=common.columns,
        ignore=common.ignore,
        kinds=Kinds(common.categorical, orders, periods, sets),
        seed=seed,
    )
    common.deliver(mined, source, "clusters")


@mine.command
def rules(
    source: Source,
    /,
    *,
    options: Annotated[RuleOptions, Parameter(name="*")] = _RULES,
    common: Common = _DEFAULTS,
) -> None:
    """Find association rules between the values of a table's columns, or between the items of baskets."""
    from ..flows.mine.rules import find_rules

    mined = find_rules(common.load(source, *options.codes), options, common.columns, common.ignore)
    common.deliver(mined, source, "rules")


@mine.command
def classify(
    source: Source,
    /,
    *,
    target: str | None = None,
    models: Annotated[tuple[Model, ...], Parameter(consume_multiple=True)] = (
        "logistic",
        "cart",
        "forest",
        "neural",
    ),
    positive: str | None = None,
    folds: int = 10,
    clusters: int = 3,
    seed: int = 0,
    common: Common = _DEFAULTS,
) -> None:
    """Compare classifiers by cross-validation, overall and within clusters, and explain each row.

    Args:
        target: The column to predict. By default, the last.
        models: The classifiers to compare.
        positive: The class whose probability and indicators are written. By default, the rarest.
        folds: How many folds; fewer if a class has fewer rows.
        clusters: How many clusters of rows to score within; 1 for none.
        seed: For the folds and the models.
    """
    from ..flows.mine import classify as mining

    mined = mining.classify(
        common.load(source),
        target=target,
        models=models,
        positive=positive,
        folds=folds,
        clusters=clusters,
        columns=common.columns,
        ignore=common.ignore,
        seed=seed,
    )
    common.deliver(mined, source, "classes")


@mine.command
def reducts(source: Source, /, *, decision: str | None = None, common: Common = _DEFAULTS) -> None:
    """Find the smallest sets of columns that tell rows apart as well as all of them do.

    Args:
        decision: The column to be decided. Without it, every two different rows must stay apart.
    """
    from ..flows.mine.reducts import find_reducts

    mined = find_reducts(common.load(source), decision, common.columns, common.ignore)
    common.deliver(mined, source, "reducts")
