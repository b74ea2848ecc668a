"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

ProjectFolder = Annotated[Path, Parameter(help="The folder that holds spendtide.toml.")]
NoPrefect = Annotated[bool, Parameter(help="Run the same steps without recording them in Prefect.")]
HERE = Path()
