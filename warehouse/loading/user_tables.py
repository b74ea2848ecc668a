"""The user's own tables: aliases and exchange rates. They are read afresh on every run."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError, SettingsError
from ...schemas.project import Project
from ...schemas.tables.columns import ENTITIES
from ..reading.dates import parse_dates
from ..reading.formats import read_sheets
from ..reading.headers import Columns, locate, missing
from ..reading.sheet import Sheet
from .identity.names import spelling
from .money import RATE

_ALIASES = {
    "entity": ("entity", ""),
    "source": ("source", ""),
    "alias": ("alias", ""),
    "name": ("name",),
    "group": ("group", "supplier_group", ""),
}
_RATES = {"currency": ("currency",), "date": ("date", "month", ""), "rate": ("rate",), "to": ("to", "")}


@dataclass(frozen=True)
class AliasesAndRates:
    aliases: pl.DataFrame
    """entity, source (null for any), alias, name, group"""
    rates: pl.DataFrame
    """currency, date, rate, to (null where the file does not say)"""


def read_aliases_and_rates(project: Project) -> AliasesAndRates:
    settings = project.settings
    return AliasesAndRates(
        _read(project, settings.aliases, _ALIASES, lambda cells: _aliases(cells, list(settings.sources))),
        _read(project, settings.rates, _RATES, lambda cells: _rates_to(_rates(cells), settings.currency)),
    )


def refuse_rates_to_another_currency(
    project: Project, rates: pl.DataFrame, earlier: Path, currency: str
) -> None:
    """`earlier` is the rates file as it was while the project was in another `currency`."""
    old = _rates(_cells(read_sheets(earlier)[0], _RATES))
    unchanged = rates.filter(pl.col("to").is_null()).join(old, on=["currency", "date", "rate"], how="semi")
    for foreign, rate in unchanged.select("currency", "rate").iter_rows():
        raise SettingsError(
            f"The currency changed from {currency} to {project.settings.currency}, but {project.settings.rates} "
            f"still has its rate of {rate.normalize():f} for {foreign}. Give the rates in "
            f"{project.settings.currency}, with a column `to` that says so."
        )


def _read(
    project: Project, name: str | None, columns: Columns, parse: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    if name is None:
        return parse(pl.DataFrame(schema={"row": pl.UInt32} | dict.fromkeys(columns, pl.String)))
    try:
        if not (project.root / name).is_file():
            raise ExportError("spendtide.toml names it, but there is no such file.")
        return parse(_cells(read_sheets(project.root / name)[0], columns))
    except ExportError as error:
        raise ExportError(f"Cannot read {name}: {error}") from error


def _cells(sheet: Sheet, columns: Columns) -> pl.DataFrame:
    rows = sheet.cells.with_row_index("row", offset=1).filter(
        pl.any_horizontal(pl.exclude("row").is_not_null())
    )
    header, rows = rows.row(0)[1:], rows.slice(1)
    positions = locate(header, columns)
    if lacking := missing(positions, columns):
        raise ExportError(
            f"its first row has no header {lacking[0]!r}. Its headers are {', '.join(columns)}."
        )
    # An unquoted "Acme, Inc" or 7,45 spills past the last header.
    width = max(place for place, cell in enumerate(header, 1) if cell)
    spills = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in rows.columns[width + 1 :]))
    if sheet.widths is not None:
        spills |= pl.lit(sheet.widths.gather(rows["row"] - 1) > len(header))
    _refuse(rows, spills, "has more cells than there are headers; quote any cell that holds the separator")
    blank = pl.lit(None, pl.String)
    return rows.select(
        "row", **{field: pl.nth(positions[field] + 1) if field in positions else blank for field in columns}
    )


def _refuse(rows: pl.DataFrame, is_wrong: pl.Expr, fault: str) -> None:
    for row in rows.filter(is_wrong)["row"]:
        raise ExportError(f"row {row} {fault}.")


def _aliases(cells: pl.DataFrame, sources: list[str]) -> pl.DataFrame:
    cells = cells.with_columns(pl.col("entity").str.to_lowercase())
    _refuse(
        cells,
        pl.coalesce("alias", "group").is_null() | pl.col("name").is_null(),
        "needs a name, and an alias or a group",
    )
    _refuse(
        cells, ~pl.col("entity").is_in(ENTITIES), f"has an entity that is not one of {', '.join(ENTITIES)}"
    )
    _refuse(cells, ~pl.col("source").is_in(sources), f"has a source that is not one of {', '.join(sources)}")
    organisations = pl.lit(["company", "supplier"])
    entities = pl.when(pl.col("entity").is_null()).then(organisations).otherwise(pl.concat_list("entity"))
    cells = cells.with_columns(entity=entities, alias=spelling(pl.col("alias"))).explode("entity")
    differs = pl.col("name") != pl.col("name").first().over("entity", "source", "alias")
    _refuse(
        cells, differs & pl.col("alias").is_not_null(), "gives an alias another name than an earlier row does"
    )
    other_group = pl.col("group") != pl.col("group").drop_nulls().first().over("name")
    _refuse(cells, other_group, "gives a name another group than an earlier row does")
    return cells.drop("row").unique(maintain_order=True)


def _rates(cells: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("rate")
    grouped = text.str.contains(r"^[1-9]\d{0,2},\d{3}$")
    has_decimal_commas = (text.str.contains(",") & ~grouped).any()
    _refuse(
        cells, grouped & ~has_decimal_commas, "has a rate that may be in thousands; write it with a point"
    )
    try:
        days = parse_dates(cells["date"])
    except ExportError as error:
        raise ExportError("its dates can be read in more than one way. Write them as YYYY-MM-DD.") from error
    rates = cells.with_columns(
        pl.col("currency", "to").str.to_uppercase(),
        # A rate without a date holds from the beginning.
        date=pl.when(pl.col("date").is_null()).then(date.min).otherwise(days),
        rate=text.str.replace(",", ".").cast(RATE, strict=False),
    )
    _refuse(
        rates, ~pl.col("currency").fill_null("").str.contains("^[A-Z]{3}$"), "needs a three-letter currency"
    )
    _refuse(rates, pl.col("date").is_null(), "has a date that cannot be read")
    _refuse(rates, pl.col("rate").fill_null(0) <= 0, "needs a rate above zero")
    differs = pl.col("rate") != pl.col("rate").first().over("currency", "date", "to")
    _refuse(rates, differs, "gives a second rate for the same currency and date")
    return rates


def _rates_to(rates: pl.DataFrame, currency: str) -> pl.DataFrame:
    rates = rates.filter(pl.col("to").fill_null(currency) == currency)
    is_foreign = (pl.col("currency") == currency) & (pl.col("rate") != 1)
    _refuse(rates, is_foreign, f"has a rate for {currency} itself, so these are rates to another currency")
    return rates.drop("row")
