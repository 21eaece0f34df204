"""Lets a caller count the requests that a backend repeats within one `complete`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_meter: ContextVar[Callable[[], None]] = ContextVar("meter", default=lambda: None)


@contextmanager
def retries_charged_to(meter: Callable[[], None]) -> Iterator[None]:
    """Within this thread. `meter` may raise, and the request is then not sent."""
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)


def charge_retry() -> None:
    _meter.get()()
