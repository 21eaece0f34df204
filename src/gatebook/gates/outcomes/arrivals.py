"""Which rows are this change's own, once moves and the base branch are allowed for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gatebook.gates import new_rows
from gatebook.gates.ledger.novelty import NewLines
from gatebook.gates.ledger.store import content
from gatebook.git.change import Change


def of(change: Change, path: str, siblings: Iterable[str]) -> NewLines:
    """`siblings` are the other changed files that hold outcomes."""
    added = new_rows.of(change, path)
    if change.history:
        added.discount(_known_elsewhere(change, path, siblings))
    return added


def _known_elsewhere(change: Change, path: str, siblings: Iterable[str]) -> Iterator[bytes]:
    yield from new_rows.on_base_branch(change, path)
    # A row that left another file has moved here. One that stayed there too is a copy, and new.
    backwards = replace(change, base=change.head, head=change.base, merging=())
    for sibling in siblings:
        if not content(change.head, sibling).startswith(content(change.base, sibling)):
            yield from (line.text for line in new_rows.of(backwards, sibling))
