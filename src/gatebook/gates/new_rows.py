"""The rows that a change adds to a ledger, for the gates that judge what rows say."""

from collections.abc import Iterator
from dataclasses import replace

from gatebook.gates.ledger.novelty import NewLines
from gatebook.gates.ledger.store import content
from gatebook.git.change import Change
from gatebook.model import Mode


def of(change: Change, path: str) -> NewLines:
    """In a plain folder every row is new. So is one more copy of an old row, and a malformed line."""
    parents = () if change.base is change.head and not change.history else (change.base, *change.merging)
    return NewLines(content(change.head, path), ([content(tree, path)] for tree in parents))


def has_base_moved_on(change: Change) -> bool:
    return change.mode is Mode.RANGE and change.trusted is not change.base


def on_base_branch(change: Change, path: str) -> Iterator[bytes]:
    """What the base branch has meanwhile gained, as by a cherry-pick. That can no longer be mended."""
    if has_base_moved_on(change):
        yield from (line.text for line in of(replace(change, head=change.trusted), path))
