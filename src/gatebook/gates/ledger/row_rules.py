"""What the policy asks of each row of a ledger."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from gatebook.gates.ledger import rules, schemas
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.model import Rule
from gatebook.readers import jsonl
from gatebook.readers.errors import Unreadable

_MAX_SCHEMA_PROBLEMS = 3
_CANONICAL = json.JSONEncoder(sort_keys=True)


class Problem(NamedTuple):
    rule: Rule
    message: str
    hint: str | None = None


def unique_key(row: jsonl.Row, field: str) -> str | None:
    """The row's value for a `unique` field, which may be nested (`meta.id`), in a form to compare."""
    value: Any = row
    for name in [field] if field in row else field.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else _CANONICAL.encode(value)


class RowRules:
    def __init__(self, settings: LedgerSettings, path: str) -> None:
        self._settings = settings
        self._accepts = settings.accepts.get(path)
        entries = settings.covering(path)
        self._schemas = {entry.schema_path for entry in entries if entry.schema_path}
        self.unique_fields = sorted({entry.unique for entry in entries if entry.unique})
        self.has_policy = settings.has_policy

    def includes(self, other: "RowRules") -> bool:
        """Return whether a row that passed these rules has passed the other's too."""
        return self._schemas >= other._schemas and set(self.unique_fields) >= set(other.unique_fields)

    def problems(self, text: bytes) -> Iterator[Problem]:
        """What is wrong with a line by itself."""
        try:
            row = jsonl.strict(text)
        except Unreadable as error:
            yield Problem(rules.INVALID_ROW, error.message, error.hint)
            return
        for path, violations in self._validators:
            if found := violations(row):
                more = len(found) - _MAX_SCHEMA_PROBLEMS
                listed = "; ".join(found[:_MAX_SCHEMA_PROBLEMS]) + (f"; and {more} more" if more > 0 else "")
                yield Problem(rules.SCHEMA, f"the row breaks `{path}`: {listed}")

    def rejects(self, text: bytes) -> bool:
        """Whether this gate or another refuses the row."""
        return any(self.problems(text)) or not (self._accepts is None or self._accepts(text))

    @cached_property
    def _validators(self) -> list[tuple[str, Callable[[object], list[str]]]]:
        return [
            (path, schemas.compile_schema(self._settings.schemas, path)) for path in sorted(self._schemas)
        ]
