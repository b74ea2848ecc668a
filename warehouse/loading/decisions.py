"""The user's own tables: aliases and exchange rates."""

from dataclasses import dataclass

import polars as pl

from ...schemas.project import Project
from .money import RATE


@dataclass(frozen=True)
class Decisions:
    aliases: pl.DataFrame
    rates: pl.DataFrame


def read_decisions(project: Project) -> Decisions:
    return Decisions(
        pl.DataFrame(schema=dict.fromkeys(("entity", "source", "alias", "name"), pl.String)),
        pl.DataFrame(schema={"currency": pl.String, "date": pl.Date, "rate": RATE}),
    )
