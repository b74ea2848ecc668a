"""What the journal records. A released entry keeps its meaning: add fields with defaults, and rename none."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True)


class Format(_Entry):
    """The format of the entries from here on."""

    type: Literal["format"] = "format"
    version: int


class Extract(_Entry):
    """What a delivery from a database has beside its bytes, which are all of the query's rows."""

    query: str
    """A fingerprint of the settings that it was read with."""
    content: str
    """A hash of its rows, in any order."""
    columns: tuple[str, ...]
    rows: int
    since: date | None
    """The first day of its window. The rows before that are those of the extract that it replaces."""
    zone: str | None = None
    """The time zone of its dates, if it has a window and they have times."""
    replaces: int | None
    """The extract that was in the books when this one was taken."""


class Delivery(_Entry):
    type: Literal["delivery"] = "delivery"
    load_id: int
    source: str
    role: str
    path: str
    """Where the file lay, relative to the project. For an extract, `source.role`."""
    sha256: str
    delivered_at: datetime
    repeats: int | None = None
    """The earlier delivery that had the same bytes."""
    overwrites: bool = False
    """Those bytes came back in the place of a later delivery."""
    extract: Extract | None = None

    @property
    def file(self) -> str:
        return PurePath(self.path).name


class Unload(_Entry):
    type: Literal["unload"] = "unload"
    load_id: int
    undo: bool = False


class Move(_Entry):
    """The settings gave a delivery's file to another source or role."""

    type: Literal["move"] = "move"
    load_id: int
    source: str
    role: str
    review_id: str | None = None
    """The review whose answer moved it."""
    left: str = ""
    """The source to which another answer takes it back."""


class Answer(_Entry):
    type: Literal["answer"] = "answer"
    review_id: str
    choice: str
    choices: list[str]
    topic: str
    always: bool = False
    """It also answers the other reviews on that topic."""


class Configuration(_Entry):
    """The user's files as a run found them, each by its name in the archive."""

    type: Literal["configuration"] = "configuration"
    currency: str
    files: dict[str, str]
    loading: str
    """A fingerprint of the settings that `core` depends on."""


class Booking(_Entry):
    """`core` was derived. Later runs measure their changes against this, whatever became of the database."""

    type: Literal["booking"] = "booking"
    through: int
    """The last load_id that it took in."""
    months: dict[date, tuple[int, Decimal]]
    """Orders and spend."""
    rejected: dict[int, int] = {}
    """Rows, by load_id."""
    values: dict[int, Decimal] = {}
    """What the rows that were read add up to as exported, by load_id."""
    corrected: list[int] = []
    """The deliveries whose orders later ones have changed or removed."""
    statuses: dict[str, list[str]] = {}
    """The values that are usual in each source's `status` and `type`, by "source.field"."""

    def counts(self, load_id: int) -> bool:
        """Every delivery that counted has a figure in `rejected`, if only 0."""
        return load_id in self.rejected


class Identities(_Entry):
    """The ids that were given out for the first time, oldest first, and those that were merged into others."""

    type: Literal["identities"] = "identities"
    entity: str
    issued: list[str]
    merged: dict[str, str] = {}


class Restatement(_Entry):
    """A row of meta.restatements."""

    type: Literal["restatement"] = "restatement"
    month: date
    restated_at: datetime
    cause: str
    orders_before: int
    orders_after: int
    spend_before: Decimal
    spend_after: Decimal


class Run(_Entry):
    """A row of meta.runs."""

    type: Literal["run"] = "run"
    started_at: datetime
    seconds: float
    month: date | None
    files_loaded: int
    steps_computed: int
    problem: str | None


Entry = Format | Delivery | Unload | Move | Answer | Configuration | Booking | Identities | Restatement | Run
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="type")])
