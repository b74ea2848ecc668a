"""The whole of spendtide.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import ByteSize, Field, PositiveInt, ValidationError, field_validator, model_validator

from ..errors import SettingsError
from ..month import Month
from ..tables.columns import ALL_SOURCES
from .concentration import ConcentrationSettings
from .consolidation import ConsolidationSettings
from .controls import ControlSettings
from .gate import GateSettings
from .matching import MatchingSettings
from .recommendations import RecommendationSettings
from .rules import RuleSettings
from .section import MonthSetting, Section
from .segments import SegmentSettings
from .sources import Currency, SourceSettings
from .supplier_loss import SupplierLossSettings

_LEAST_MEMORY = 100_000_000


class Settings(Section):
    currency: Currency
    """The three-letter code of the currency that every amount is given in."""
    timezone: str = "UTC"
    """The zone in which months begin and schedules run, such as `Europe/Copenhagen`."""
    schedule: str = Field(default="0 6 5 * *", pattern=r"^\S+( +\S+){4}$")
    """When `serve` runs the monthly flow, as a cron expression: by default, 06:00 on the 5th."""
    first_month: MonthSetting | None = None
    """The first month to analyse, taken as complete; earlier ones are held back. By default, the first complete one."""
    complete_through: MonthSetting | None = None
    """The last month to analyse, taken as complete; later months are held back. By default, judged from the orders."""
    accept_months: tuple[MonthSetting, ...] = ()
    """Months that have ended, to analyse even though they look cut short or the gate would block them."""
    perspective: Literal["buyer", "marketplace"] | None = None
    """Whose findings lead: `buyer` puts lost suppliers, channelled trade and recommendations last, and `marketplace`
    does so with `small_orders`. By default `marketplace` if a source is `outside`, else `buyer`."""
    dismissed: tuple[str, ...] = ()
    """The `finding_id` of each finding that you do not want to see again."""
    internal_suppliers: tuple[str, ...] = ()
    """The names, ids or groups of suppliers that are part of your organisation. Their spend counts, but their prices
    make no saving, price gap or price creep. They are in no segment, never off contract, and no `new_supplier` or
    `small_orders` finding. A run names entries that match nothing."""
    aliases: str | None = None
    """A CSV or Excel file that joins buyers, companies or suppliers, or keeps them apart."""
    rates: str | None = None
    """A CSV or Excel file of [exchange rates](loading.md#exchange-rates): `currency`, `date`, `rate` (the worth of
    one unit) and optionally `to`. Rows whose `to` is not the project's currency are ignored. An order takes the
    newest rate on or before its day, to ten places; an undated rate holds from the beginning."""
    categories: str | None = None
    """A CSV or Excel file of [rules and parents](categories.md) for categories."""
    contracts: str | None = None
    """A CSV or Excel file of [contracts](questions/contracts.md): their scope, dates, ceilings and prices."""
    fiscal_year_start: int = Field(default=1, ge=1, le=12, strict=True)
    """The number of the fiscal year's first month. A fiscal year is named by the calendar year in which it ends."""
    review_threshold: float = Field(default=0.005, ge=0)
    """Doubt about more than this share of a month's spend holds new files back until it is reviewed."""
    memory_limit: ByteSize | None = None
    """The [memory](machines.md#memory) that DuckDB may use, such as `4GB`. By default, 256 MB a core (at least two)
    and 1.5 GB more during ingest, up to half of the machine's or container's."""
    dask: PositiveInt | Annotated[str, Field(pattern=r"^(tcp|tls)://")] | None = None
    """Compute steps on Dask: a scheduler's address, such as `tcp://host:8786`, or a number of local workers."""
    sources: dict[str, SourceSettings] = Field(min_length=1)
    """The systems that export orders, each under a name of your choice."""
    matching: MatchingSettings = MatchingSettings()
    """How invoices are matched to marketplace orders."""
    concentration: ConcentrationSettings = ConcentrationSettings()
    """When a company's trade counts as channelled."""
    controls: ControlSettings = ControlSettings()
    """Likely duplicates and split orders."""
    gate: GateSettings = GateSettings()
    """When a month is blocked or warned of."""
    segments: SegmentSettings = SegmentSettings()
    """How buyers, companies and suppliers are grouped."""
    rules: RuleSettings = RuleSettings()
    """Which association rules are kept."""
    supplier_loss: SupplierLossSettings = SupplierLossSettings()
    """When a supplier is lost or at risk."""
    consolidation: ConsolidationSettings = ConsolidationSettings()
    """Which prices and savings count."""
    recommendations: RecommendationSettings = RecommendationSettings()
    """What buyers are shown."""

    @property
    def leading_perspective(self) -> str:
        has_outside = any(source.channel == "outside" for source in self.sources.values())
        return self.perspective or ("marketplace" if has_outside else "buyer")

    @property
    def last_months(self) -> dict[str, Month]:
        """Of the sources that have one, so that a step need not depend on their other settings."""
        return {name: source.last_month for name, source in sorted(self.sources.items()) if source.last_month}

    @property
    def quiet_months(self) -> list[tuple[str, Month]]:
        return [
            (name, month) for name, source in sorted(self.sources.items()) for month in source.quiet_months
        ]

    @property
    def user_files(self) -> dict[str, str]:
        """The path of each table that the user keeps, by its setting."""
        names = ("aliases", "rates", "categories", "contracts")
        return {name: path for name in names if (path := getattr(self, name))}

    @property
    def dimensions(self) -> list[str]:
        """The names of the user's dimensions, in any source."""
        exports = (export for source in self.sources.values() for export in source.exports.values())
        return sorted({name for export in exports for name in export.dimensions})

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            return ZoneInfo(zone).key
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise ValueError(f"{zone!r} is not a time zone. Write it like Europe/Copenhagen.") from error

    @field_validator("memory_limit")
    @classmethod
    def _enough_to_start(cls, limit: ByteSize | None) -> ByteSize | None:
        if limit is not None and limit < _LEAST_MEMORY:
            raise ValueError('give at least 100MB, with its unit, such as "4GB".')
        return limit

    @field_validator("sources")
    @classmethod
    def _plain_names(cls, sources: dict[str, SourceSettings]) -> dict[str, SourceSettings]:
        for name in sources:
            if name == ALL_SOURCES or not re.fullmatch(r"[\w-]+", name):
                raise ValueError(
                    f"{name!r} cannot name a source. Use letters, digits, - and _, and not 'all'."
                )
        return sources

    @model_validator(mode="after")
    def _months_in_order(self) -> Self:
        if self.first_month and self.complete_through and self.first_month > self.complete_through:
            raise ValueError("first_month is later than complete_through.")
        return self


def load_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (FileNotFoundError, NotADirectoryError) as error:
        raise SettingsError(
            f"There is no {path.name} in {path.parent}. Name your project's folder with --project."
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path.name} is not valid TOML: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"])
        message = fault["msg"].removeprefix("Value error, ")
        raise SettingsError(f"{path.name}: {place + ': ' if place else ''}{message}") from error
