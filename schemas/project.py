"""A project folder: its settings, and where everything in it lives."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from .month import Month
from .settings.project import Settings, load_settings

SETTINGS_FILE = "spendtide.toml"


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    home: Path
    """Where runs write. It is `root`, except in a dry run."""

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        root = Path(folder).expanduser().resolve()
        return cls(root, load_settings(root / SETTINGS_FILE), home=root)

    @property
    def warehouse(self) -> Path:
        return self.home / "warehouse.duckdb"

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def private(self) -> Path:
        """`.spendtide/`, made on first use and closed to other users: it holds the server's password."""
        folder = self.home / ".spendtide"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @property
    def build(self) -> Path:
        return self.private / "build.duckdb"

    @property
    def journal(self) -> Path:
        return self.private / "journal.jsonl"

    @property
    def before_upgrade(self) -> Path:
        return self.private / "before-upgrade"

    @property
    def writer_lock(self) -> Path:
        return self.private / "writer.lock"

    def report(self, month: Month) -> Path:
        return self.reports / f"{month}.html"

    def month_at(self, moment: datetime) -> Month:
        """The month that it is, in the project's zone, at a zone-aware `moment`."""
        return Month.of(moment.astimezone(ZoneInfo(self.settings.timezone)))
