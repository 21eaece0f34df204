"""A quantity's name, and the keys that hold it: `tokens` is `estimatedTokens` and `actualTokens`."""

import re
from functools import lru_cache
from typing import Literal

Side = Literal["estimated", "actual"]
# `actualOutcome` and `actualBlockers` hold text.
_RESERVED = ("outcome", "blockers")
_WORD = re.compile(r"[^\W_]+")
_LEADING_CAPITALS = re.compile(r"[A-Z]+(?=[A-Z][a-z])|[A-Z]+|.")


def quantity(name: str) -> str:
    """The one spelling of a name: `test-cases`, `Test cases` and `TEST_CASES` are all `testCases`."""
    spelled = _camel_case(name)
    if not spelled or not re.fullmatch(r"[\w .-]+", name):
        raise ValueError(f"`{name}` cannot name a quantity: use letters, digits and hyphens")
    if spelled in _RESERVED:
        raise ValueError(f"`{name}` cannot name a quantity: use another name, such as `{spelled}-count`")
    return spelled


@lru_cache(maxsize=1024)
def key_of(side: Side, name: str) -> str:
    """Raises ValueError for a name that no key can hold."""
    return side + _capitalised(quantity(name))


@lru_cache(maxsize=1024)
def quantity_of(side: Side, key: str) -> str | None:
    """None for a key that holds something else."""
    rest = key.removeprefix(side)
    if rest == key or rest[:1].islower():
        return None
    try:
        return quantity(rest)
    except ValueError:
        return None


def _camel_case(name: str) -> str:
    joined = "".join(map(_capitalised, _WORD.findall(name.lower() if name.isupper() else name)))
    if joined.isupper():
        return joined.lower()
    return _LEADING_CAPITALS.sub(lambda found: found[0].lower(), joined, count=1)


def _capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]
