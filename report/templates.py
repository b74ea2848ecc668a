"""The templates of the report and of the explorer."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_FOLDER = Path(__file__).parent

TEMPLATES = Environment(
    loader=FileSystemLoader([_FOLDER, _FOLDER / "explorer"]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
