"""What a run is asked to do."""

from dataclasses import dataclass

from ..schemas.errors import SettingsError
from ..schemas.month import Month


@dataclass(frozen=True)
class Request:
    through: Month | None = None
    """By default, the last complete month."""
    start: Month | None = None
    force: bool = False
    """Compute the months from `start` through `through` even where they are fresh."""
    admit: bool = True
    """Take in the inbox's new files, and read the databases."""
    analyse: bool = True
    judge: bool = False
    """Run the gate even without the analysis."""
    report: bool = True

    def __post_init__(self) -> None:
        if self.start and self.through and self.start > self.through:
            raise SettingsError(f"The range runs backwards, from {self.start} to {self.through}.")

    @property
    def months(self) -> list[Month]:
        """A backfill's range. Other runs have none."""
        return self.start.through(self.through) if self.start and self.through else []

    def forces(self, month: Month) -> bool:
        return self.force and (self.start or month) <= month <= (self.through or month)
