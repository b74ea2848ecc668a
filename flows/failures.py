"""Which faults are worth another try, and how a run that fails says why."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.exceptions import FailedRun
from prefect.states import Failed

from ..schemas.errors import SpendtideError, StorageError, UnfinishedFileError, UnreachableDatabaseError

RETRY_SECONDS = (10.0, 60.0, 300.0)

Parameters = ParamSpec("Parameters")


def can_pass(error: object) -> bool:
    """A disk or a database may come back and a copy may finish. Bad input and a blocked month stay as they are."""
    return isinstance(error, StorageError | UnfinishedFileError | UnreachableDatabaseError)


def with_retries(work: Callable[[], None]) -> None:
    """Tries the whole run again: one step cannot be, inside its month's open transaction."""
    log = get_run_logger()

    def worth_retrying(task: Any, task_run: Any, state: State[Any]) -> bool:
        if worth := can_pass(state.data):
            log.warning("This may pass, so the run will try again: %s", state.data)
        return worth

    @task(
        name="update warehouse",
        task_run_name="update warehouse",
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=list(RETRY_SECONDS),
        retry_condition_fn=worth_retrying,
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    def attempt() -> None:
        work()

    attempt()


def failing_plainly(body: Callable[Parameters, None]) -> Callable[Parameters, State[Any] | None]:
    """Makes a fault's own message the state's, which is what the UI and notifications show."""

    @wraps(body)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> State[Any] | None:
        for logger in ("prefect.flow_runs", "prefect.task_runs"):
            logging.getLogger(logger).addFilter(_is_no_needless_traceback)
        try:
            return body(*args, **kwargs)
        except SpendtideError as error:
            get_run_logger().error("%s", error)
            return Failed(message=str(error))

    return guarded


def _is_no_needless_traceback(record: logging.LogRecord) -> bool:
    """Tracebacks are for bugs. A fault that the user can mend has its message."""
    return not (record.exc_info and isinstance(record.exc_info[1], SpendtideError | FailedRun))
