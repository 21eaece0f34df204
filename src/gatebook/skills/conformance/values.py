"""What YAML made of a value, in an author's words."""

import datetime

_KINDS: tuple[tuple[type, str], ...] = (
    (str, "text"),
    (bool, "a boolean"),
    (int, "a number"),
    (float, "a number"),
    (datetime.date, "a date"),
    (list, "a list"),
    (dict, "a map"),
    (set, "a set"),
    (bytes, "binary data"),
)


def kind_of(value: object) -> str:
    return next((words for kind, words in _KINDS if isinstance(value, kind)), "empty")


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
