"""Telling which new row took a lost row's place, and what differs between them."""

import json
from collections.abc import Iterator
from itertools import product

from gatebook.gates.ledger.packed import ABSENT, Lines, integers
from gatebook.readers import jsonl

_IDENTITY_FIELDS = ("id", "uuid", "_id", "event_id", "eventId", "ts", "timestamp")
# Beyond this many pairings, rows with no identity are paired in order.
_MAX_COMPARISONS = 400
_CANONICAL = json.JSONEncoder(sort_keys=True)

Fields = dict[str, str]


def changed_fields(old: bytes, new: bytes) -> list[str]:
    return _differing(_fields(old), _fields(new))


def is_edit(old: bytes, new: bytes) -> bool:
    """Whether `new` is a version of `old`, rather than another row."""
    before, after = _fields(old), _fields(new)
    differing = len(_differing(before, after))
    same = len(before | after) - differing
    one, other = _identity(old), _identity(new)
    if not (one and other):
        return differing <= max(same, 1)
    return one == other or (differing == 1 and same >= 3)


def pair(lost: Lines, added: Lines, at_end: bool) -> Iterator[tuple[bytes, bytes]]:
    """Pair the rows that went with those that came at the same place."""
    if not (lost and added):
        return
    identities = Lines.of_texts(map(_identity, added.texts()))
    is_taken, unpaired = bytearray(len(added)), integers()
    for position, old in enumerate(lost.texts()):
        identity = _identity(old)
        if identity and (at := identities.position(identity)) != ABSENT and not is_taken[at]:
            is_taken[at] = True
            yield old, added.text(at)
        else:
            unpaired.append(position)
    free = (at for at, text in enumerate(added.texts()) if not is_taken[at] and added.position(text) == at)
    for old, new in _by_likeness(lost.pick(unpaired), added.pick(free)):
        # At the end of the file, a row with an identity and content of its own is an honest append.
        if not at_end or is_edit(old, new) or len(changed_fields(old, new)) == 1 or not _identity(old):
            yield old, new


def _by_likeness(lost: Lines, added: Lines) -> Iterator[tuple[bytes, bytes]]:
    if len(lost) == len(added) or len(lost) * len(added) > _MAX_COMPARISONS:
        yield from zip(lost.texts(), added.texts(), strict=False)
        return
    taken: set[bytes] = set()
    for old, new in sorted(product(lost.texts(), added.texts()), key=lambda two: len(changed_fields(*two))):
        if taken.isdisjoint((old, new)):
            taken |= {old, new}
            yield old, new


def _fields(text: bytes) -> Fields:
    # As text, so that `1` differs from `true` and NaN equals itself.
    return {name: _CANONICAL.encode(value) for name, value in (jsonl.lenient(text) or {}).items()}


def _differing(before: Fields, after: Fields) -> list[str]:
    return [name for name in before | after if before.get(name) != after.get(name)]


def _identity(text: bytes) -> bytes:
    """The row's first identifying field with its value, or nothing."""
    row = jsonl.lenient(text) or {}
    name = next(filter(row.__contains__, _IDENTITY_FIELDS), None)
    return f"{name} {_CANONICAL.encode(row[name])}".encode() if name else b""
