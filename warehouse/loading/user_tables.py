"""The user's own tables: aliases, exchange rates, categories and contracts. They are read afresh on every run."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar

import polars as pl

from ...schemas.errors import ExportError, SettingsError
from ...schemas.project import Project
from ...schemas.spelling import spelling
from ...schemas.table import Type
from ...schemas.tables.columns import ENTITIES, UNCLASSIFIED
from ...schemas.tables.inputs import CATEGORY_FILE_COLUMNS
from ..reading.dates import LAST_YEAR
from ..reading.headers import Columns
from .money import RATE
from .user_cells import cells_of, dates_in, numbers_in, refuse, sheet_with

_Parsed = TypeVar("_Parsed")

_ALIASES = {
    "entity": ("entity", ""),
    "source": ("source", ""),
    "alias": ("alias", ""),
    "name": ("name",),
    "group": ("group", "supplier_group", "parent", "parent_group", ""),
}
_RATES = {
    "currency": ("currency",),
    "date": ("date", "month", "valid from", "from date", "start date", "effective date", "rate date", ""),
    "rate": ("rate",),
    "to": ("to", "to currency", ""),
    "units": ("units", "unit", "per", "nominal", ""),
}
_ONLY_A_MONTH = r"^(?:\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|\p{L}+\.?[-/ ]\d{2,4})$"
_FAR_YEAR = r"\b(?:20[7-9]\d|2[1-9]\d\d|[3-9]\d{3})(\d{4})?\b"
_CONTRACTS = {
    "contract": ("contract",),
    "supplier": ("supplier", "group", "supplier_group", ""),
    "start": ("start", "start_date"),
    "end": ("end", "end_date", ""),
    **{
        name: (name, "")
        for name in ("category", "ceiling", "item", "description", "price", "unit", "currency", "note")
    },
}


@dataclass(frozen=True)
class UserTables:
    aliases: pl.DataFrame
    """entity, source (null for any), alias, name, group, is_for_both (the row names no entity)"""
    rates: pl.DataFrame
    """currency, date, rate, to (null where the file does not say)"""
    category_rules: pl.DataFrame
    """category, supplier, description, item and each dimension (null for any), in the file's order"""
    hierarchy: pl.DataFrame
    """category, ancestors (topmost first)"""
    contracts: pl.DataFrame
    """The file's columns, each row with its contract's start, end and ceiling"""


def read_user_tables(project: Project) -> UserTables:
    settings = project.settings
    columns = {name: (name, "") for name in (*CATEGORY_FILE_COLUMNS, *settings.dimensions)}
    columns |= {"category": ("category",)}
    return UserTables(
        _read(project, settings.aliases, _ALIASES, lambda cells: _aliases(cells, list(settings.sources))),
        _read(project, settings.rates, _RATES, lambda cells: _rates_to(_rates(cells), settings.currency)),
        # To ignore a misspelt condition would be to widen its rules.
        *_read(project, settings.categories, columns, _categories, allow_others=False),
        _read(
            project,
            settings.contracts,
            _CONTRACTS,
            lambda cells: _contracts(cells, settings.currency),
            allow_others=False,
        ),
    )


def refuse_rates_to_another_currency(
    project: Project, rates: pl.DataFrame, earlier: Path, currency: str
) -> None:
    """`earlier` is the rates file as it was while the project was in another `currency`."""
    old = _rates(cells_of(sheet_with(earlier, _RATES), _RATES))
    unchanged = rates.filter(pl.col("to").is_null()).join(old, on=["currency", "date", "rate"], how="semi")
    for foreign, rate in unchanged.select("currency", "rate").iter_rows():
        raise SettingsError(
            f"The currency changed from {currency} to {project.settings.currency}, but {project.settings.rates} "
            f"still has its rate of {rate.normalize():f} for {foreign}. Give the rates in "
            f"{project.settings.currency}, with a column `to` that says so."
        )


def _read(
    project: Project,
    name: str | None,
    columns: Columns,
    parse: Callable[[pl.DataFrame], _Parsed],
    *,
    allow_others: bool = True,
) -> _Parsed:
    if name is None:
        return parse(pl.DataFrame(schema={"_row": pl.UInt32} | dict.fromkeys(columns, pl.String)))
    try:
        if not (project.root / name).is_file():
            raise ExportError("spendtide.toml names it, but there is no such file.")
        return parse(cells_of(sheet_with(project.root / name, columns), columns, allow_others=allow_others))
    except ExportError as error:
        raise ExportError(f"Cannot read {name}: {error}") from error


def _aliases(cells: pl.DataFrame, sources: list[str]) -> pl.DataFrame:
    as_first = (pl.col(name).first().over(spelling(pl.col(name))) for name in ("name", "group"))
    cells = cells.with_columns(
        pl.col("entity").str.to_lowercase(), *as_first, is_for_both=pl.col("entity").is_null()
    )
    refuse(
        cells,
        pl.coalesce("alias", "group").is_null() | pl.col("name").is_null(),
        "needs a name, and an alias or a group",
    )
    refuse(
        cells, ~pl.col("entity").is_in(ENTITIES), f"has an entity that is not one of {', '.join(ENTITIES)}"
    )
    refuse(cells, ~pl.col("source").is_in(sources), f"has a source that is not one of {', '.join(sources)}")
    organisations = pl.lit(["company", "supplier"])
    entities = pl.when(pl.col("entity").is_null()).then(organisations).otherwise(pl.concat_list("entity"))
    cells = cells.with_columns(entity=entities, alias=spelling(pl.col("alias"))).explode("entity")
    differs = pl.col("name") != pl.col("name").first().over("entity", "source", "alias")
    refuse(
        cells, differs & pl.col("alias").is_not_null(), "gives an alias another name than an earlier row does"
    )
    other_group = pl.col("group") != pl.col("group").drop_nulls().first().over("name")
    refuse(cells, other_group, "gives a name another group than an earlier row does")
    return cells.drop("_row").unique(list(_ALIASES), keep="first", maintain_order=True)


def _categories(cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rules and the hierarchy. A category is spelled as in the first row that has it."""
    category, parent = pl.col("category"), pl.col("parent")
    conditions = pl.exclude("_row", "category", "parent")
    refuse(cells, category.is_null(), "needs a category")
    refuse(
        cells,
        pl.any_horizontal(spelling(pl.col("category", "parent")) == UNCLASSIFIED),
        f"names a category {UNCLASSIFIED!r}, which stands for none",
    )
    names = pl.concat([cells["category"], cells["parent"]]).drop_nulls().to_frame()
    names = names.with_columns(key=spelling(category)).unique("key", keep="first", maintain_order=True)
    as_first = spelling(pl.col("category", "parent")).replace(names["key"], names["category"])
    cells = cells.with_columns(as_first, spelling(conditions))
    parents: dict[str, str] = {}
    for row, child, above in cells.drop_nulls("parent").select("_row", category, parent).iter_rows():
        if parents.setdefault(child, above) != above:
            raise ExportError(
                f"row {row} gives {child!r} a second parent, {above!r}, after {parents[child]!r}. Keep one."
            )
    ancestors = pl.Series([_ancestors(name, parents) for name in names["category"]], dtype=pl.List(pl.String))
    rules = cells.filter(pl.any_horizontal(conditions.is_not_null())).drop("_row", "parent")
    return rules, names.select(category, ancestors=ancestors)


def _ancestors(category: str, parents: dict[str, str]) -> list[str]:
    path = [category]
    while parent := parents.get(path[0]):
        if parent in path:
            cycle = " > ".join([parent, *path[: path.index(parent) + 1]])
            raise ExportError(f"its parents form a cycle, {cycle}. Remove one of them.")
        path.insert(0, parent)
    return path[:-1]


def _contracts(cells: pl.DataFrame, currency: str) -> pl.DataFrame:
    refuse(cells, pl.col("contract").is_null(), "needs a contract")
    # Systems write 2099 or 9999 for no end. Such a date still shows whether the day comes first.
    in_range = cells["end"].str.replace(_FAR_YEAR, f"{LAST_YEAR}${{1}}")
    days = dates_in(pl.concat([cells["start"], in_range]))
    ends = days.tail(cells.height)
    values = {
        "start": days.head(cells.height),
        "end": ends.dt.month_end().zip_with(cells["end"].str.contains(_ONLY_A_MONTH), ends),
        "ceiling": numbers_in(cells, "ceiling", Type.DECIMAL.polars, is_fine=False),
        "price": numbers_in(cells, "price", Type.DECIMAL.polars, beside="ceiling"),
    }
    for name, column in values.items():
        is_unread = pl.col(name).is_not_null() & pl.lit(column.is_null())
        refuse(cells, is_unread, f"has a value for {name} that cannot be read")
    rows = cells.with_columns(
        pl.col("contract").first().over(spelling(pl.col("contract"))),
        spelling(pl.col("supplier", "category", "item")),
        # Beside an item's number, a description is only its label.
        description=pl.when(pl.col("item").is_null()).then(spelling(pl.col("description"))),
        unit=pl.col("unit").str.to_lowercase(),
        currency=pl.col("currency").str.to_uppercase(),
        **values,
    ).with_columns(pl.when(in_range == cells["end"]).then("end"))
    for name in ("start", "end", "ceiling"):
        stated = pl.col(name).drop_nulls().first().over("contract")
        refuse(rows, pl.col(name) != stated, f"gives its contract another {name} than an earlier row does")
        rows = rows.with_columns(stated)
    price, own_currency = pl.col("price"), pl.col("currency").fill_null(currency)
    conditions, is_foreign = ("supplier", "category", "item", "description"), own_currency != currency
    states_ceiling = pl.col("_row").is_in(cells.drop_nulls("ceiling")["_row"].implode())
    first_price = price.drop_nulls().first().over("contract", *conditions, "unit", own_currency)
    faults = {
        "needs a start": pl.col("start").is_null(),
        "ends before it starts": pl.col("end") < pl.col("start"),
        "needs a ceiling above zero": pl.col("ceiling") <= 0,
        "needs a price above zero": price <= 0,
        "has a price, but no item or description": price.is_not_null()
        & pl.coalesce("item", "description").is_null(),
        "gives a second price for the same item": price != first_price,
        "needs a three-letter currency": ~own_currency.str.contains("^[A-Z]{3}$"),
        f"has a currency but no price; a ceiling is in {currency}": price.is_null() & is_foreign,
        f"has a ceiling beside another currency; give it in {currency}, on a row of its own": states_ceiling
        & is_foreign.filter(states_ceiling).all().over("contract"),
    }
    for fault, is_wrong in faults.items():
        refuse(rows, is_wrong, fault)
    return rows.with_columns(currency=own_currency).drop("_row", "note")


def _rates(cells: pl.DataFrame) -> pl.DataFrame:
    rate, days = numbers_in(cells, "rate", RATE), dates_in(cells["date"])
    rates = cells.with_columns(
        pl.col("currency", "to").str.to_uppercase(),
        # A rate without a date holds from the beginning.
        date=pl.when(pl.col("date").is_null()).then(date.min).otherwise(days),
        rate=rate,
    )
    refuse(
        rates, ~pl.col("currency").fill_null("").str.contains("^[A-Z]{3}$"), "needs a three-letter currency"
    )
    refuse(rates, ~pl.col("to").str.contains("^[A-Z]{3}$"), "needs a three-letter currency under `to`")
    refuse(rates, pl.col("units").str.contains(r"^10+\b"), "is for several units; give the worth of one")
    refuse(rates, pl.col("date").is_null(), "has a date that cannot be read")
    refuse(rates, pl.col("rate").fill_null(0) <= 0, "needs a rate above zero")
    return rates.drop("units")


def _rates_to(rates: pl.DataFrame, currency: str) -> pl.DataFrame:
    rates = rates.filter(pl.col("to").fill_null(currency) == currency)
    is_foreign = (pl.col("currency") == currency) & (pl.col("rate") != 1)
    refuse(rates, is_foreign, f"has a rate for {currency} itself, so these are rates to another currency")
    differs = pl.col("rate") != pl.col("rate").first().over("currency", "date")
    refuse(rates, differs, "gives a second rate for the same currency and date")
    return rates.drop("_row")
