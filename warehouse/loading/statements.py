"""The SQL files beside this module."""

from pathlib import Path


def statement(name: str) -> str:
    return (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
