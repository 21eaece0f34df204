"""Which rows are this change's own, once moves and the base branch are allowed for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gatebook.gates import new_rows
from gatebook.gates.ledger.store import content
from gatebook.gates.new_rows import NewRows
from gatebook.git.change import Change
from gatebook.model import Mode
from gatebook.readers.jsonl import Line


def of(change: Change, path: str, siblings: Iterable[str]) -> NewRows:
    """`siblings` are the other changed files that hold outcomes."""
    added = new_rows.of(change, path)
    if not (added.lines and change.history):
        return added
    spare = Counter(line.text for line in _known_elsewhere(change, path, siblings))
    own = []
    for line in added.lines:
        spare[line.text] -= 1
        if spare[line.text] < 0:
            own.append(line)
    return NewRows(added.data, own)


def _known_elsewhere(change: Change, path: str, siblings: Iterable[str]) -> Iterator[Line]:
    # A row that the base branch has meanwhile gained, as by a cherry-pick, can no longer be mended.
    if change.mode is Mode.RANGE and change.trusted is not change.base:
        yield from new_rows.of(replace(change, head=change.trusted), path).lines
    # A row that left another file has moved here. One that stayed there too is a copy, and new.
    backwards = replace(change, base=change.head, head=change.base, merging=())
    for sibling in siblings:
        if not content(change.head, sibling).startswith(content(change.base, sibling)):
            yield from new_rows.of(backwards, sibling).lines
