"""The rows that a change adds to a ledger, for the gates that judge what rows say."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gatebook.gates.ledger.store import content
from gatebook.git.change import Change
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


@dataclass(frozen=True)
class NewRows:
    # The whole ledger, as head has it.
    data: bytes
    # The lines that no parent has, in order. They may be malformed, which the ledger gate reports.
    lines: list[Line]


def of(change: Change, path: str) -> NewRows:
    """In a plain folder every row is new. So is one more copy of an old row."""
    data = content(change.head, path)
    parents = () if change.base is change.head and not change.history else (change.base, *change.merging)
    earlier = [content(tree, path) for tree in parents]
    if len(earlier) == 1 and data.startswith(earlier[0]) and earlier[0][-1:] in (b"", b"\n"):
        return NewRows(data, list(jsonl.lines(data[len(earlier[0]) :], earlier[0].count(b"\n") + 1)))
    known: Counter[bytes] = Counter()
    for each in earlier:
        known |= Counter(_fingerprint(line) for line in jsonl.lines(each))
    return NewRows(data, list(_beyond(known, data)))


def _beyond(known: Counter[bytes], data: bytes) -> Iterator[Line]:
    for line in jsonl.lines(data):
        if known[mark := _fingerprint(line)]:
            known[mark] -= 1
        else:
            yield line


def _fingerprint(line: Line) -> bytes:
    return hashlib.blake2b(line.text, digest_size=15).digest()
