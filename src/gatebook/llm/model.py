"""What the rest of gatebook knows of a model."""

from collections.abc import Mapping
from typing import Protocol

from gatebook.model import CannotCheck

Schema = Mapping[str, object]
DEFAULT_TIMEOUT = 300.0


class ModelError(CannotCheck):
    """The model could not be asked, or gave no answer."""


class UnusableReply(ModelError):
    """The model answered, but not with what was asked for. Another prompt may well succeed."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """What evidence records, such as `openai:gpt-5`. It holds no key and no address."""

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        """One reply, unchecked. A server that can do so holds it to the JSON Schema. Thread-safe."""
