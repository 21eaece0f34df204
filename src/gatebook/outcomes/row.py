"""The format of a row of the effectiveness ledger."""

import json
import re
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gatebook.formats.values import Count, Moment, Text, ValueReader, between, choice, quoted
from gatebook.outcomes import blockers

_SPELLINGS = ("userCorrections", "user-corrections")
# What people write where they mean that nothing was run.
_NOTHING = re.compile(
    r"[\W_]*+(?:(?:none|null|n/?a|no|nothing|skipped|tbd|todo|not[ _-](?:run|verified|tested)"
    r"|un(?:verified|tested))[\W_]*+)?",
    re.IGNORECASE,
)


def _tags(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(tag, str) for tag in value):
        raise ValueError(f"must be a list of tags, not {quoted(value)}")
    return blockers.normalized(value)


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, dict) or not all(isinstance(item, str | dict) for item in items):
        raise ValueError(f"must be text or a list of texts, not {quoted(value)}")
    return [item.strip() if isinstance(item, str) else json.dumps(item) for item in items if item]


def commands(value: object) -> tuple[str, ...] | None:
    return None if value is None else tuple(text for text in _texts(value) if not _NOTHING.fullmatch(text))


def _notes(value: object) -> str | None:
    return None if value is None else " ".join(_texts(value)).strip() or None


_SCORE = between(0, 10)
_TEXTS = {"type": ["string", "array", "null"], "items": {"type": ["string", "object"]}}
Confidence = Annotated[
    float | None,
    ValueReader(
        lambda value: None if value is None else _SCORE.read(value),
        {**_SCORE.schema, "type": ["number", "string", "null"]},
    ),
]
Tags = Annotated[tuple[str, ...], ValueReader(_tags, {"type": "array", "items": {"type": "string"}})]
Commands = Annotated[tuple[str, ...] | None, ValueReader(commands, _TEXTS)]


class OutcomeRow(BaseModel):
    """How one task of one agent went. Other fields are allowed."""

    model_config = ConfigDict(
        frozen=True, json_schema_extra={"anyOf": [{"required": [name]} for name in _SPELLINGS]}
    )

    ts: Moment = Field(description="When the task ended, in ISO 8601. A time with no zone is UTC.")
    agent: Text = Field(description="The agent's stable name.")
    task: Text = Field(description="What it was asked to do.")
    outcome: Annotated[str, choice("success", "partial", "failed")] = Field(description="How it went.")
    iterations: Count = Field(description="How many rounds the work took.")
    blockers: Tags = Field(description='What stood in the way. `[]` and `["none"]` mean nothing did.')
    confidence: Confidence = Field(description="The agent's own score, from 0 to 10, or null.")
    user_corrections: Count = Field(
        default=0, alias="userCorrections", description="How often the user corrected the agent."
    )
    hyphenated_corrections: Count = Field(
        default=0, alias="user-corrections", description="Another spelling of `userCorrections`."
    )
    verification: Commands = Field(
        default=None, description="The commands that checked the work, or `read-only`. They are never run."
    )
    notes: Annotated[str | None, ValueReader(_notes, _TEXTS)] = Field(
        default=None, description="Why it was no success, or why the corrections were only polish."
    )

    @property
    def corrections(self) -> int:
        """The count, under whichever spelling the row has."""
        return max(self.user_corrections, self.hyphenated_corrections)

    @model_validator(mode="after")
    def _has_one_count(self) -> Self:
        given = self.model_fields_set & {"user_corrections", "hyphenated_corrections"}
        counts = {getattr(self, name) for name in given}
        if not counts:
            raise ValueError("`userCorrections` is missing")
        if len(counts) > 1:
            raise ValueError(
                f"`userCorrections` is {self.user_corrections}, "
                f"but `user-corrections` is {self.hyphenated_corrections}"
            )
        return self
