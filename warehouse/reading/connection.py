"""A read-only transaction on the user's database, whose errors name no password."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError, OperationalError, SQLAlchemyError

from ...schemas.errors import ExportError, SettingsError, SpendtideError, UnreachableDatabaseError
from ...schemas.settings.databases import VARIABLE, passwords_in

_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}
# All queries of a transaction see one state, so that orders and their lines agree.
_READ_ONLY = {
    "sqlite": ("PRAGMA query_only = ON", "BEGIN"),
    "postgresql": ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",),
    "mysql": ("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",),
    "mariadb": ("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",),
    "oracle": ("SET TRANSACTION READ ONLY",),
}
_HOST = re.compile(r"://(?:[^/]*@)?([^/?]*)")


@contextmanager
def read_only(template: str, folder: Path, name: str) -> Iterator[sa.Connection]:
    """Never commits. A SQLite path is relative to `folder`, and messages call the database `name`."""
    url, connection = database_url(template, folder, name), None
    try:
        with _engine(url, name).connect() as connection:
            for statement in _READ_ONLY.get(url.get_backend_name(), ()):
                connection.exec_driver_sql(statement)
            yield connection
            return
    except SQLAlchemyError as error:
        cause = str(error.orig if isinstance(error, DBAPIError) else error)
        is_retryable = connection is None or _is_retryable(error, url)
    # Raised out here, so that no traceback shows the driver's own error.
    raise _failure(name, _redacted(cause, template, url), is_retryable)


def database_url(template: str, folder: Path, name: str) -> sa.URL:
    host = _HOST.search(template)

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise SettingsError(
                f"The `database` of {name} needs the environment variable {variable[1]}. Set it and run again."
            )
        # SQLAlchemy unescapes every part but the host.
        is_verbatim = not host or host.start(1) <= variable.start() < host.end(1)
        return os.environ[variable[1]] if is_verbatim else quote(os.environ[variable[1]], safe="")

    try:
        url = sa.make_url(VARIABLE.sub(value, template))
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ in a password leaves the rest of it in the host, which errors would repeat.
    if url is None or "@" in (url.host or ""):
        raise SettingsError(
            f"The `database` of {name} is not a URL. Write it like postgresql://reader:${{PASSWORD}}@host/erp."
        )
    if url.get_backend_name() != "sqlite":
        return url
    # SQLite would create the file.
    if not (file := folder / (url.database or "")).is_file():
        raise SettingsError(f"The `database` of {name} is {file}, which does not exist. Correct the path.")
    return url.set(database=str(file))


def _engine(url: sa.URL, name: str) -> sa.Engine:
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except NoSuchModuleError:
        cure = "Check its spelling, or install its SQLAlchemy dialect beside Spendtide."
    except ImportError as error:
        extra = _EXTRAS.get(url.get_driver_name())
        cure = (
            f"Install Spendtide with its `{extra}` extra: `uv sync --extra {extra}`."
            if extra
            else f"Install the package that provides {error.name} beside Spendtide."
        )
    raise SettingsError(f"The `database` of {name} needs a driver for {url.drivername}. {cure}")


def _is_retryable(error: SQLAlchemyError, url: sa.URL) -> bool:
    if not isinstance(error, DBAPIError):
        return False
    # SQLite and MySQL also call a mistake in the query operational.
    is_busy = url.get_backend_name() == "postgresql" or "locked" in str(error.orig)
    return error.connection_invalidated or (is_busy and isinstance(error, OperationalError))


def _redacted(text: str, template: str, url: sa.URL) -> str:
    given = [os.environ[variable] for variable in VARIABLE.findall(template)]
    in_url = [url.password or "", *passwords_in(url.render_as_string(hide_password=False))]
    secrets = {form for secret in (*given, *in_url) if secret for form in (secret, quote(secret, safe=""))}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text.strip().partition("\n")[0].rstrip(".")


def _failure(name: str, cause: str, is_retryable: bool) -> SpendtideError:
    if is_retryable:
        return UnreachableDatabaseError(
            f"Cannot read the database of {name}: {cause}. Nothing has changed. Run again once it answers."
        )
    return ExportError(f"The database of {name} refused a query: {cause}. Correct `query` in spendtide.toml.")
