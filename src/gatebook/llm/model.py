"""The `Model` protocol, its errors, and the callback that counts a backend's retries."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from gatebook.model import CannotCheck

Schema = Mapping[str, object]
DEFAULT_TIMEOUT = 300.0
_on_retry: ContextVar[Callable[[], None]] = ContextVar("on_retry", default=lambda: None)


class ModelError(CannotCheck):
    """The model could not be asked, or gave no answer."""


class UnusableReply(ModelError):
    """The model answered, but not with what was asked for. Another prompt may well succeed."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """Return the name that evidence records, such as `openai:gpt-5`. It holds no key or address."""

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        """Return one reply, unchecked. Thread-safe.

        A server that can enforce the JSON Schema is asked to do so.
        """


@contextmanager
def retries_charged_to(on_retry: Callable[[], None]) -> Iterator[None]:
    """Call `on_retry` before each request that a backend repeats in this thread.

    If it raises, the request is not sent.
    """
    token = _on_retry.set(on_retry)
    try:
        yield
    finally:
        _on_retry.reset(token)


def charge_retry() -> None:
    _on_retry.get()()
