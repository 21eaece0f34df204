"""Telling which new row took a lost row's place, and what differs between them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from gatebook.formats import jsonl

_ID_FIELDS = ("id", "uuid", "_id", "event_id", "eventId")
_IDENTITY_FIELDS = (*_ID_FIELDS, "ts", "timestamp")
# A time to the second or finer: on a clock, or as a count from 1970.
_EXACT_TIME = re.compile(r"\d:\d\d:\d\d|\d{9}")
_FINE_TIME = re.compile(r":\d\d[.,]\d*[1-9]|\d{12}|\d{9}\.\d*[1-9]")
# Beyond this many pairings, rows with no identity are paired in order.
_MAX_COMPARISONS = 400
_CANONICAL = json.JSONEncoder(sort_keys=True)

Fields = dict[str, str]


def changed_fields(old: bytes, new: bytes) -> list[str]:
    return _differing(_fields(old), _fields(new))


def identity(text: bytes) -> tuple[str, ...]:
    """Return the row's ids and times, if they can tell one event from another."""
    fields = _fields(text)
    values = tuple(fields.get(name, "null") for name in _IDENTITY_FIELDS)
    has_id = any(value not in ("null", '""') for value in values[: len(_ID_FIELDS)])
    return values if has_id or any(map(_EXACT_TIME.search, values)) else ()


def has_exact_identity(text: bytes) -> bool:
    """Return whether a row has an id, or a time finer than the second in which two agents may both write."""
    values = identity(text)
    has_id = any(value not in ("null", '""') for value in values[: len(_ID_FIELDS)])
    return has_id or any(map(_FINE_TIME.search, values))


def pair(lost: Sequence[bytes], added: Sequence[bytes], at_end: bool) -> Iterator[tuple[bytes, bytes]]:
    """Pair the rows that went with those that came at the same place. It is a guess, for messages."""
    if not (lost and added):
        return
    free, unpaired = dict.fromkeys(added), []
    by_identity = {_first_identifier(text): text for text in reversed(free)}
    for old in dict.fromkeys(lost):
        if (identifier := _first_identifier(old)) and (new := by_identity.pop(identifier, None)):
            del free[new]
            yield old, new
        else:
            unpaired.append(old)
    for old, new in _by_likeness(unpaired, list(free)):
        # At the end of the file, a row with an identity and content of its own is an honest append.
        if not at_end or not _first_identifier(old) or _resembles(old, new):
            yield old, new


def _resembles(old: bytes, new: bytes) -> bool:
    before, after = _fields(old), _fields(new)
    differing = len(_differing(before, after))
    return differing <= 1 or (not _first_identifier(new) and 2 * differing <= len(before | after))


def _by_likeness(lost: Sequence[bytes], added: Sequence[bytes]) -> Iterable[tuple[bytes, bytes]]:
    if len(lost) == len(added) or len(lost) * len(added) > _MAX_COMPARISONS:
        return zip(lost, added, strict=False)
    pairs: dict[bytes, bytes] = {}
    for old, new in sorted(product(lost, added), key=lambda two: len(changed_fields(*two))):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs.items()


def _fields(text: bytes) -> Fields:
    # As text, so that `1` differs from `true` and NaN equals itself.
    return {name: _CANONICAL.encode(value) for name, value in (jsonl.lenient(text) or {}).items()}


def _differing(before: Fields, after: Fields) -> list[str]:
    return [name for name in before | after if before.get(name) != after.get(name)]


def _first_identifier(text: bytes) -> str:
    """Return the row's first identifying field with its value, or nothing."""
    row = jsonl.lenient(text) or {}
    name = next(filter(row.__contains__, _IDENTITY_FIELDS), None)
    return f"{name} {_CANONICAL.encode(row[name])}" if name else ""
