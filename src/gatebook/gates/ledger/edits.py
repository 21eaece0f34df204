"""Telling which new row took a lost row's place, and what differs between them."""

import json
from collections.abc import Iterator, Sequence

from gatebook.readers import jsonl

_IDENTITY_FIELDS = ("id", "uuid", "_id", "event_id", "eventId", "ts", "timestamp")
# Beyond this many pairings, rows with no identity are paired in order.
_MAX_COMPARISONS = 400

Fields = dict[str, str]


def changed_fields(old: bytes, new: bytes) -> list[str]:
    return _differing(_fields(old), _fields(new))


def is_edit(old: bytes, new: bytes) -> bool:
    """Whether `new` is a version of `old`, rather than another row."""
    before, after = _fields(old), _fields(new)
    differing = len(_differing(before, after))
    same = len(before | after) - differing
    if _identity(before) is None or _identity(after) is None:
        return differing <= max(same, 1)
    return _identity(before) == _identity(after) or (differing == 1 and same >= 3)


def pair(lost: Sequence[bytes], added: Sequence[bytes], at_end: bool) -> Iterator[tuple[bytes, bytes]]:
    """Pair the rows that went with those that came at the same place."""
    if not (lost and added):
        return
    free = dict.fromkeys(added)
    by_identity = {_identity(_fields(text)): text for text in reversed(added)}
    unpaired = []
    for old in lost:
        identity = _identity(_fields(old))
        if identity and by_identity.get(identity) in free:
            del free[by_identity[identity]]
            yield old, by_identity[identity]
        else:
            unpaired.append(old)
    for old, new in _by_likeness(unpaired, list(free)):
        # At the end of the file, a row with an identity and content of its own is an honest append.
        if (
            not at_end
            or is_edit(old, new)
            or len(changed_fields(old, new)) == 1
            or not _identity(_fields(old))
        ):
            yield old, new


def _by_likeness(lost: list[bytes], added: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    if len(lost) == len(added) or len(lost) * len(added) > _MAX_COMPARISONS:
        yield from zip(lost, added, strict=False)
        return
    taken: set[bytes] = set()
    for old, new in sorted(((o, n) for o in lost for n in added), key=lambda two: len(changed_fields(*two))):
        if taken.isdisjoint((old, new)):
            taken |= {old, new}
            yield old, new


def _fields(text: bytes) -> Fields:
    # As text, so that `1` differs from `true` and NaN equals itself.
    return {name: json.dumps(value, sort_keys=True) for name, value in (jsonl.lenient(text) or {}).items()}


def _differing(before: Fields, after: Fields) -> list[str]:
    return [name for name in before | after if before.get(name) != after.get(name)]


def _identity(fields: Fields) -> tuple[str, str] | None:
    return next(((name, fields[name]) for name in _IDENTITY_FIELDS if name in fields), None)
