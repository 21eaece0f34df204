"""Trying again after a server's fault or a rate limit, without holding the job for long."""

from collections.abc import Callable
from time import sleep
from typing import TypeVar

from gatebook.github.api import ApiError

T = TypeVar("T")

_BACKOFF_SECONDS = (1, 3, 9)
_PATIENCE_SECONDS = 100


def retrying(operation: Callable[[], T]) -> T:
    """`operation` starts afresh each time, and must look before it writes: a failed write may have held."""
    waited = 0.0
    for backoff in _BACKOFF_SECONDS:
        try:
            return operation()
        except ApiError as error:
            if error.wait is None:
                raise
            pause = max(error.wait, backoff)
            waited += pause
            if waited > _PATIENCE_SECONDS:
                raise
            sleep(pause)
    return operation()
