"""The lines that a change adds to a ledger, however they got there. Every check of new rows starts here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.model import Mode
from gatebook.rows.difference import common_start
from gatebook.rows.store import content

# Where old rows need not be judged, they are read again, to count old debt, only in a ledger this small.
SMALL_LEDGER_BYTES = 256 * 1024


class NewLines:
    """The lines of a file beyond what any of its earlier versions has. Of equal lines, the last are new."""

    def __init__(
        self, data: bytes, earlier: Iterable[bytes], moved_in: Iterable[Counter[bytes]] = ()
    ) -> None:
        self.data = data
        tails = [(start := common_start(version, data), version[start:]) for version in earlier]
        self._start = max((start for start, _ in tails), default=0)
        self._first_number = data.count(b"\n", 0, self._start) + 1
        known: Counter[bytes] = Counter()
        for start, tail in tails:
            if tail:
                known |= Counter(jsonl.texts(tail)) - Counter(jsonl.texts(data[start : self._start]))
        own: set[bytes] = set()
        for departed in filter(None, moved_in):
            own = own or set(jsonl.texts(data[self._start :]))
            known.update({text: departed[text] for text in departed.keys() & own})
        self._is_old = bytearray(jsonl.line_count(data) + 1)
        for number, text in self._tail() if known else ():
            if known.get(text):
                known[text] -= 1
                self._is_old[number] = True

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number >= self._first_number and not self._is_old[number]

    def __iter__(self) -> Iterator[Line]:
        return (line for line in self._tail() if not self._is_old[line.number])

    def _tail(self) -> Iterator[Line]:
        return jsonl.lines(self.data[self._start :], self._first_number)


def of(change: Change, path: str, sources: Iterable[str] = ()) -> NewLines:
    """Return a ledger's new lines. `sources` are files under the same checks, from which rows may move in.

    In a plain folder every line is new. What the base branch holds is never new, since it cannot be mended.
    """
    parents = [] if change.base is change.head and not change.history else [change.base, *change.merging]
    trees = list(parents)
    if change.history and change.base is not change.head:
        trees += map(change.history.tree, change.history.published[:2])
    # Most of these trees share one version, which need not be read twice.
    versions = {tree.blob_id(path): tree for tree in trees if tree.kind(path)}.values()
    moved_in = [
        _departed(parent, change.head, file)
        for file in sources
        for parent in parents
        if file != path and parent.kind(file) and not _is_unchanged(parent, change.head, file)
    ]
    return NewLines(content(change.head, path), (content(tree, path) for tree in versions), moved_in)


def _is_unchanged(old: Tree, new: Tree, path: str) -> bool:
    return bool(new.kind(path)) and new.blob_id(path) == old.blob_id(path)


# One ledger may rotate into hundreds of files, each of which asks.
@lru_cache(maxsize=4)
def _departed(old: Tree, new: Tree, path: str) -> Counter[bytes]:
    """Return the lines that left a file. One that stayed there too is a copy, and new."""
    return Counter(line.text for line in NewLines(content(old, path), [content(new, path)]))


def has_base_moved_on(change: Change) -> bool:
    return change.mode is Mode.RANGE and change.trusted is not change.base
