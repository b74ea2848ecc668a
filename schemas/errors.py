"""Faults that the user can mend. The command prints them as one message, without a traceback."""


class SpendtideError(Exception):
    """The message says what is wrong and what to do about it."""


class SettingsError(SpendtideError):
    """spendtide.toml, or an argument, is wrong."""


class ExportError(SpendtideError):
    """A file cannot be read, or could be read in more than one way."""


class UnfinishedFileError(ExportError):
    """A file is still being written."""


class UnreachableDatabaseError(SpendtideError):
    """A source's database does not answer, or stopped answering."""


class TableError(SpendtideError):
    """A frame breaks the declaration of the table it was meant for."""


class MonthError(SpendtideError):
    """A month that was asked for is missing, incomplete or blocked."""


class JournalError(SpendtideError):
    """The journal or its archive is damaged, and nothing that survives can repair it."""


class StorageError(SpendtideError):
    """The warehouse cannot be opened, queried, written or published."""


class OutOfMemoryError(SpendtideError):
    """A run needs more memory than `memory_limit` or the machine gives it."""


class ClusterError(SpendtideError):
    """A Dask cluster does not answer, has no workers, or has workers with other versions."""
