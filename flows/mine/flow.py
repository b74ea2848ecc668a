"""Rule mining from Prefect's form."""

from pathlib import Path

from prefect import flow, get_run_logger, runtime
from prefect.artifacts import create_markdown_artifact

from ...report.escaping import markdown_text
from ...report.files import write_table
from ...report.markdown import markdown_table
from ...schemas.errors import SettingsError
from ...schemas.project import Project
from ...schemas.settings.mining import RuleOptions
from ..failures import with_error_as_state
from .rules import find_rules
from .tables import is_file, load_table

_DEFAULTS = RuleOptions()


@flow(flow_run_name="mine rules", persist_result=False)
@with_error_as_state
def mine(
    project: str, input: str, ignore: str = "", options: RuleOptions = _DEFAULTS, columns: str = ""
) -> None:
    """Finds association rules in any table. The first 100 become an artifact, and all go to reports/.

    Args:
        project: The absolute path of the folder that holds spendtide.toml.
        input: A file in the project's folder, such as inbox/survey.csv, or a query on the warehouse.
        ignore: Columns to leave out, separated by commas.
        options: Which rules to find.
        columns: The columns to use, separated by commas. Left blank, all but those that only identify rows.
    """
    opened = Project.open(project)
    table = load_table(_within(opened.root, input) if is_file(input) else input, opened.root, options.codes)
    mined = find_rules(table, options, _names(columns), _names(ignore))
    file = opened.reports / f"rules-{runtime.flow_run.id}.csv"
    write_table(mined.files[""], file)
    sentences = [
        *(text.replace("--columns", "the field columns") for text in mined.sentences),
        f"All rules are in {file}.",
    ]
    for sentence in sentences:
        get_run_logger().info("%s", sentence)
    parts = ["# Rules", *map(markdown_text, sentences), *map(markdown_table, mined.shown.values())]
    create_markdown_artifact("\n\n".join(parts), key="rules", description="The first rules found")


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def _within(root: Path, name: str) -> str:
    """Whoever fills in the form may not be someone who can read the rest of this machine."""
    path = (root / name).resolve()
    # On macOS, `.SPENDTIDE` opens the same folder, and resolving does not mend its case.
    if not path.is_relative_to(root) or ".spendtide" in map(str.casefold, path.parts):
        raise SettingsError(f"{name} is not among the project's own files. Copy it into {root}.")
    return str(path)
