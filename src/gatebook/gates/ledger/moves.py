"""The two ways in which rows may leave a file: a rename, and rotation into an archive."""

from collections.abc import Sequence
from dataclasses import replace

from gatebook.gates.ledger import order
from gatebook.gates.ledger.difference import Difference, compare
from gatebook.gates.ledger.settings import READ_BY_NAME
from gatebook.gates.ledger.store import Store, content
from gatebook.git import patterns
from gatebook.git.history import Step
from gatebook.git.tree import Tree
from gatebook.readers import jsonl


def is_read_by_name(path: str) -> bool:
    return patterns.matches(READ_BY_NAME, path)


def renamed_to(store: Store, step: Step, path: str, old: Tree, new: Tree) -> tuple[str, Difference] | None:
    """The file of the same policy entry that took over this one's rows, and what happened to them."""
    entries = [] if is_read_by_name(path) else store.entries(path)
    heirs = [
        c
        for c in step.changes
        if c.new and c.path != path and any(e in entries for e in store.entries(c.path))
    ]
    for heir in heirs:
        if heir.new and heir.new.id == old.blob_id(path):
            return heir.path, Difference()
    before = content(old, path) if heirs else b""
    rows = len({line.text for line in jsonl.lines(before)})
    best: tuple[str, Difference] | None = None
    for heir in heirs:
        difference = compare(before, content(new, heir.path))
        # A rename that also edits is still a rename, so that the edit is what gets reported.
        is_plain_rename = (
            heir.old is None and new.kind(path) is None and not any(e.archives(heir.path) for e in entries)
        )
        fits = not difference.lost or (is_plain_rename and len(difference.lost) * 2 <= rows)
        if fits and (best is None or len(difference.lost) < len(best[1].lost)):
            best = heir.path, difference
    return best


def less_archived(store: Store, path: str, difference: Difference, old: Tree, new: Tree) -> Difference:
    """Rows that are in an archive are not lost. They must be the oldest ones, in their order."""
    lost = [line.text for line in difference.lost]
    archived: set[bytes] = set()
    in_order = True
    for archive in store.archives(new, path):
        texts = [line.text for line in jsonl.lines(content(new, archive))]
        here = set(texts).intersection(lost) - archived
        in_order &= order.is_subsequence(filter(here.__contains__, lost), texts)
        archived |= here
        if here:
            store.note_rotation(path, archive)
    if not archived:
        return difference
    rotated = [line for line in difference.lost if line.text in archived]
    in_order &= _are_oldest(rotated[-1].number, lost, content(old, path))
    return replace(
        difference,
        lost=[line for line in difference.lost if line.text not in archived],
        moved=difference.moved if in_order else sorted([*difference.moved, *rotated]),
        replacements={row: other for row, other in difference.replacements.items() if row not in archived},
    )


def _are_oldest(last_line: int, gone: Sequence[bytes], before: bytes) -> bool:
    left = set(gone)
    earlier = (line.text for line in jsonl.lines(before) if line.number < last_line)
    return all(text in left or not jsonl.is_row(text) for text in earlier)
