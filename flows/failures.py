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


def is_retryable(error: object) -> bool:
    """Whether the error may be temporary: a storage fault, an unreachable database or a half-copied file."""
    return isinstance(error, StorageError | UnfinishedFileError | UnreachableDatabaseError)


def with_retries(work: Callable[[], None]) -> None:
    """Tries the whole run again: one step cannot be, inside its month's open transaction."""
    log = get_run_logger()

    def worth_retrying(task: Any, task_run: Any, state: State[Any]) -> bool:
        if worth := is_retryable(state.data):
            log.warning("This may be temporary, so the run will try again: %s", state.data)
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


def with_error_as_state(body: Callable[Parameters, None]) -> Callable[Parameters, State[Any] | None]:
    """Turn a SpendtideError into a Failed state with its message, which the UI and notifications show."""

    @wraps(body)
    def guarded(*args: Parameters.args, **kwargs: Parameters.kwargs) -> State[Any] | None:
        for logger in ("prefect.flow_runs", "prefect.task_runs"):
            logging.getLogger(logger).addFilter(_keep_log_record)
        try:
            return body(*args, **kwargs)
        except SpendtideError as error:
            get_run_logger().error("%s", error)
            return Failed(message=str(error))

    return guarded


def _keep_log_record(record: logging.LogRecord) -> bool:
    """Drop the tracebacks of errors that the user can fix; their message is enough."""
    return not (record.exc_info and isinstance(record.exc_info[1], SpendtideError | FailedRun))
