"""One of the two ledgers with its archives, in any commit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from gatebook.gates import new_rows
from gatebook.gates.ledger.novelty import NewLines
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.gates.ledger.store import content
from gatebook.gates.predictions import search
from gatebook.gates.predictions.search import Hit
from gatebook.gates.predictions.settings import CALIBRATION
from gatebook.git import patterns
from gatebook.git.change import Change
from gatebook.git.history import Commit
from gatebook.git.object_tree import ObjectTree
from gatebook.git.tree import Kind, Tree
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line


class Entry(NamedTuple):
    path: str
    line: Line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line.number}"


class Book:
    def __init__(self, change: Change, ledgers: LedgerSettings, path: str) -> None:
        self.change = change
        self.path = path
        self._rotating = [entry for entry in ledgers.covering(path) if entry.archive]

    def files(self, tree: Tree) -> list[str]:
        """Oldest first."""
        archives = {f for e in self._rotating for f in tree.files(e.archive_folder) if e.archives(f)}
        return [file for file in (*sorted(archives - {self.path}), self.path) if tree.kind(file) is Kind.FILE]

    def owns(self, file: str, text: bytes) -> bool:
        """Ledgers may share an archive. There, a row's shape says whose it is."""
        if file == self.path:
            return True
        row = jsonl.lenient(text) or {}
        return "predictions" in row and ("actuals" in row) == (self.path == CALIBRATION)

    def added(self) -> Iterator[Entry]:
        """The change's own new rows."""
        for file in self.files(self.change.head):
            lines = new_rows.of(self.change, file)
            lines.discount(self._known_elsewhere(file))
            yield from (Entry(file, line) for line in lines if self.owns(file, line.text))

    def commits(self) -> list[Commit]:
        """Those of the change that touch it, parents first. The last may be yet to be made."""
        wanted = [patterns.literal(self.path), *(entry.patterns[1] for entry in self._rotating)]
        steps = self.change.history.steps(wanted) if self.change.history else []
        return list(dict.fromkeys(step.commit for step in steps if not step.commit.is_forced))

    def _known_elsewhere(self, file: str) -> Iterator[bytes]:
        """Rows that only move between files, and those that the base branch has gained meanwhile."""
        change = self.change
        known: Counter[bytes] = Counter()
        for parent in (change.base, *change.merging) if change.history else ():
            for other in set(self.files(parent)) - {file}:
                gone = NewLines(content(parent, other), [[content(change.head, other)]])
                known |= Counter(line.text for line in gone)
        yield from known.elements()
        yield from new_rows.on_base_branch(change, file)


class Index:
    """The rows that a book has for some tasks."""

    def __init__(self, book: Book, tasks: Collection[str]) -> None:
        self.book = book
        self._tasks = tasks
        self._hits: dict[tuple[str, str], list[Hit]] = {}

    def at(self, tree: Tree) -> Mapping[str, list[Entry]]:
        """By task, oldest first. A task with no row has an empty list."""
        entries = defaultdict(list)
        for file in self.book.files(tree) if self._tasks else ():
            key = file, tree.blob_id(file) if isinstance(tree, ObjectTree) else ""
            if key not in self._hits:
                self._hits[key] = self._search(file, content(tree, file))
            for hit in self._hits[key]:
                entries[hit.task].append(Entry(file, hit.line))
        return entries

    def _search(self, file: str, data: bytes) -> list[Hit]:
        latest, hits = self._latest
        # An older version is nearly always the start of head's, which is searched only once.
        if file == self.book.path and data.endswith(b"\n") and latest.startswith(data):
            return [hit for hit in hits if hit.end <= len(data)]
        return [hit for hit in search.find(data, self._tasks) if self.book.owns(file, hit.line.text)]

    @cached_property
    def _latest(self) -> tuple[bytes, list[Hit]]:
        data = content(self.book.change.head, self.book.path)
        return data, list(search.find(data, self._tasks))
