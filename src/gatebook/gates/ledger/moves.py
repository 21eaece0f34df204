"""The two ways in which rows may leave a file: a rename, and rotation into an archive."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from gatebook.gates.ledger import order
from gatebook.gates.ledger.difference import Difference, compare
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.settings import READ_BY_NAME
from gatebook.gates.ledger.spans import Span
from gatebook.gates.ledger.store import Store, content
from gatebook.git import patterns
from gatebook.git.diffs import FileChange
from gatebook.git.history import History, Step
from gatebook.git.tree import Tree
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

_FEW_FILES = 8


class Takers:
    """The ledgers of a step that lost rows may have gone to. Trying each with each takes quadratic time."""

    def __init__(self, history: History, store: Store, step: Step, lost: Iterable[Line]) -> None:
        self._history = history
        self._commit = step.commit.id
        self._files = [change for change in step.changes if change.new and store.entries(change.path)]
        self._lost = lost

    def of(self, lost: Iterable[Line]) -> list[FileChange]:
        if len(self._files) <= _FEW_FILES:
            return self._files
        return [self._files[index] for index in sorted(set().union(*(self._holders[r.text] for r in lost)))]

    @cached_property
    def _holders(self) -> dict[bytes, list[int]]:
        holders: dict[bytes, list[int]] = {line.text: [] for line in self._lost}
        tree = self._history.tree(self._commit)
        for index, file in enumerate(self._files):
            for text in filter(holders.__contains__, Span.from_offset(content(tree, file.path), 0).texts()):
                holders[text].append(index)
        return holders


def is_read_by_name(path: str) -> bool:
    return patterns.matches(READ_BY_NAME, path)


def renamed_to(
    store: Store, takers: Sequence[FileChange], path: str, old: Tree, new: Tree
) -> tuple[str, Difference] | None:
    """The file of the same policy entry that took over this one's rows, and what happened to them."""
    entries = [] if is_read_by_name(path) else store.entries(path)
    heirs = [c for c in takers if c.path != path and any(e in entries for e in store.entries(c.path))]
    for heir in heirs:
        if heir.new and heir.new.id == old.blob_id(path):
            return heir.path, Difference()
    before = content(old, path) if heirs else b""
    rows = sum(1 for _ in Lines.of(Span.whole(before)).distinct_texts())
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
    lost, in_order = difference.lost, True
    for archive in store.archives(new, path):
        data = content(new, archive)
        if here := lost.held_in([data]):
            in_order &= order.is_subsequence(here.texts(), Span.whole(data).texts())
            lost = lost.without(here)
            store.note_rotation(path, archive)
    if lost is difference.lost:
        return difference
    rotated = difference.lost.without(lost)
    in_order &= _are_oldest(rotated[-1].number, difference.lost, content(old, path))
    return replace(
        difference,
        lost=lost,
        moved=difference.moved if in_order else Lines(heapq.merge(difference.moved, rotated)),
        replacements=difference.replacements.among(lost),
    )


def _are_oldest(last_line: int, gone: Lines, before: bytes) -> bool:
    earlier = takewhile(lambda line: line.number < last_line, jsonl.lines(before))
    return all(gone.has(text) or not jsonl.is_row(text) for _, text in earlier)
