"""A command's result as plain data: its `--format json`, and what the Python API returns."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from gatebook.wording import encodable

SCHEMA = 1


def as_data(result: object) -> dict[str, Any]:
    """`result` is a dataclass. Its fields are named in camel case, as the rows' are."""
    return {"schema": SCHEMA, **_plain(result)}


def _plain(value: object) -> Any:
    if is_dataclass(value):
        return {_camel(field.name): _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
