"""Quantities as people type them: `tokens=5000`, `Tokens=5e3`, `tokens=5,000`, `tokens=5k`."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Annotated

from gatebook.formats.values import ValueReader, between, quoted
from gatebook.predictions.quantities import key_of, quantity_of
from gatebook.predictions.rows import MAX_QUANTITIES

_PLAIN = between(0)
_GROUPED = r"^\s*[1-9][0-9]{0,2}([,_][0-9]{3})+(\.[0-9]+)?\s*$"
_THOUSANDS = r"^\s*([0-9]+(\.[0-9]+)?) ?[kK]\s*$"
_DECIMAL_COMMA = r"^\s*[0-9.]+,[0-9,]+\s*$"
_WITH_UNIT = r"^\s*[0-9][0-9.,]*\s*[^\W\d_]+\s*$"


def amount(value: object) -> object:
    if not isinstance(value, str):
        return _PLAIN.read(value)
    if re.match(_GROUPED, value):
        return _PLAIN.read(re.sub("[,_]", "", value))
    if thousands := re.match(_THOUSANDS, value):
        return _PLAIN.read(Decimal(f"{thousands[1]}e3"))
    if re.match(_DECIMAL_COMMA, value):
        raise ValueError(f"must have a point before its decimals, as in `1.5`, not {quoted(value)}")
    if re.match(_WITH_UNIT, value):
        raise ValueError(f"must have its unit in its name, as in `minutes=30`, not {quoted(value)}")
    return _PLAIN.read(value)


def _by_name(given: object) -> dict[str, object]:
    amounts: dict[str, object] = {}
    for written, value in _entries(given):
        name = _name(written)
        if name in amounts:
            raise ValueError(f"gives `{name}` twice")
        try:
            amounts[name] = amount(value)
        except ValueError as error:
            raise ValueError(f"has `{written}`, which {error}") from None
    if len(amounts) > MAX_QUANTITIES:
        raise ValueError(f"has more than {MAX_QUANTITIES} quantities")
    return amounts


def _name(written: str) -> str:
    """As it will be read back from a row. The row's own key, such as `estimatedTokens`, names it too."""
    try:
        key = key_of(
            "estimated", quantity_of("estimated", written) or quantity_of("actual", written) or written
        )
    except ValueError as error:
        raise ValueError(f"has a bad name: {error}") from None
    if (name := quantity_of("estimated", key)) is None:
        raise ValueError(f"has a bad name: `{written}` cannot name a quantity")
    return name


def _entries(given: object) -> Iterable[tuple[str, object]]:
    if isinstance(given, Mapping):
        return [(str(name).strip(), value) for name, value in given.items()]
    if not isinstance(given, list | tuple):
        raise ValueError(f'must be an object such as `{{"files": 3}}`, not {quoted(given)}')
    for entry in given:
        if not isinstance(entry, str) or entry.count("=") != 1:
            raise ValueError(f"takes one NAME=NUMBER at a time, such as `files=3`, not {quoted(entry)}")
    return [(name.strip(), value) for name, value in (entry.split("=") for entry in given)]


_SCHEMA = {
    "type": ["object", "array"],
    "additionalProperties": {
        **_PLAIN.schema,
        "pattern": "|".join((_PLAIN.schema["pattern"], _GROUPED, _THOUSANDS)),
    },
    "items": {"type": "string", "pattern": "^[^=]+=[^=]+$"},
    "examples": [{"tokens": 5000, "files": 3}],
}
Amounts = Annotated[dict[str, float], ValueReader(_by_name, _SCHEMA)]
