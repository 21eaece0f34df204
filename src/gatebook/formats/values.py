"""The values that rows hold, read as people type them: `9.0`, `"9"`, `Z` or an offset, `Success`."""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from gatebook.wording import clipped_after, encodable

_NUMERAL = r"^\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?\s*$"
_DAY = r"^\s*[0-9]{4}-?([0-9]{2}-?[0-9]{2}|[Ww][0-9]{2}-?[0-9])([Tt ].+)?\s*$"
_LARGEST_EXACT = 2**53
_QUOTED_LENGTH = 40
_SHAPES = {"dict": "an object", "model": "an object", "list": "a list", "tuple": "a list", "string": "text"}


@dataclass(frozen=True, eq=False)
class ValueReader:
    """An annotation: `read` cleans a value or raises ValueError, and `schema` describes what it takes."""

    read: Callable[[Any], object]
    schema: Mapping[str, Any]

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self._read_for_pydantic)

    def _read_for_pydantic(self, value: object) -> object:
        try:
            return self.read(value)
        except ValueError as error:
            raise refusal(str(error)) from None

    def __get_pydantic_json_schema__(self, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return dict(self.schema)


def refusal(message: str) -> ValueError:
    """Return the error for a validator that quotes a row. pydantic cannot carry a lone surrogate."""
    return ValueError(encodable(message))


def quoted(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    short = clipped_after(text, _QUOTED_LENGTH, "...")
    return f"`{encodable(short)}`"


def number(value: object) -> int | float:
    """Return the value as a number. A whole one is an int, so `9.0` is written and shown as `9`."""
    is_numeral = isinstance(value, str) and re.match(_NUMERAL, value)
    if isinstance(value, bool) or not (is_numeral or isinstance(value, int | float | Decimal)):
        raise ValueError(f"must be a number, not {quoted(value)}")
    try:
        amount = float(value)  # type: ignore[arg-type]
    except OverflowError:
        amount = math.inf
    if not math.isfinite(amount):
        raise ValueError("must be a finite number")
    return int(amount) if amount.is_integer() and abs(amount) <= _LARGEST_EXACT else amount


def between(least: float, most: float | None = None, *, whole: bool = False) -> ValueReader:
    """Return the reader of a number in a range, as in `Annotated[float, between(0, 10)]`."""

    def read(value: object) -> int | float:
        amount = number(value)
        if whole and amount % 1:
            raise ValueError(f"must be a whole number, not {quoted(amount)}")
        if amount < least or (most is not None and amount > most):
            allowed = f"{least} or more" if most is None else f"from {least} to {most}"
            raise ValueError(f"must be {allowed}, not {quoted(amount)}")
        return int(amount) if whole else amount

    bounds = {"minimum": least} | ({} if most is None else {"maximum": most})
    return ValueReader(
        read, {"type": ["integer" if whole else "number", "string"], "pattern": _NUMERAL, **bounds}
    )


def choice(*words: str) -> ValueReader:
    """Return the reader of one of these words in any case, as in `Annotated[str, choice("low", "high")]`."""
    by_folded = {word.casefold(): word for word in words}

    def read(value: object) -> str:
        if isinstance(value, str) and (word := by_folded.get(value.strip().casefold())):
            return word
        raise ValueError(f"must be {', '.join(words[:-1])} or {words[-1]}, not {quoted(value)}")

    any_case = ("".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in word) for word in words)
    return ValueReader(
        read, {"type": "string", "pattern": rf"^\s*({'|'.join(any_case)})\s*$", "examples": [*words]}
    )


def moment(value: object) -> datetime:
    """Return the value as a time in UTC, which is also what a time with no zone means."""
    try:
        if isinstance(value, str) and re.match(_DAY, value):
            value = datetime.fromisoformat(value.strip().upper())
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"must be an ISO 8601 time such as 2026-03-01T10:00:00Z, not {quoted(value)}")


def stamp(time: datetime) -> str:
    """Format a time as gatebook writes it."""
    return moment(time).isoformat(timespec="seconds").replace("+00:00", "Z")


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be text, not {quoted(value)}")
    if not value.strip():
        raise ValueError("must not be blank")
    return value.strip()


Count = Annotated[int, between(0, whole=True)]
Moment = Annotated[
    datetime, ValueReader(moment, {"type": "string", "pattern": _DAY, "examples": ["2026-03-01T10:00:00Z"]})
]
Text = Annotated[str, ValueReader(text, {"type": "string", "pattern": r"\S"})]


def problems(error: ValidationError) -> list[str]:
    """Return one clause for each fault, such as "`confidence` must be from 0 to 10, not `11`"."""
    clauses = []
    for fault in error.errors(include_url=False):
        kind, name = fault["type"], ".".join(map(str, fault["loc"]))
        if kind == "value_error":
            cause = str(fault["ctx"]["error"])
        elif kind in ("missing", "extra_forbidden"):
            cause = "is missing" if kind == "missing" else "is not a known field"
        elif kind.endswith("_type") and (shape := _SHAPES.get(kind.partition("_")[0])):
            cause = f"{'' if name else 'the row '}must be {shape}, not {quoted(fault['input'])}"
        else:
            cause = f"is not valid: {fault['msg'][:1].lower()}{fault['msg'][1:]}"
        clauses.append(f"`{name}` {cause}" if name else cause)
    return list(dict.fromkeys(clauses))
