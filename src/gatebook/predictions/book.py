"""One of the two ledgers with its archives, in any commit."""

from collections.abc import Iterator
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.git import patterns
from gatebook.git.change import Change
from gatebook.git.history import Commit
from gatebook.git.tree import Kind, Tree
from gatebook.predictions.settings import CALIBRATION
from gatebook.rows import new_rows
from gatebook.rows.settings import LedgerSettings, archives_of


class Entry(NamedTuple):
    path: str
    line: Line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line.number}"


def is_row_of(path: str, row: jsonl.Row) -> bool:
    """Ledgers may share an archive. There, a row's shape says whose it is."""
    return "predictions" in row and ("actuals" in row) == (path == CALIBRATION)


class Book:
    def __init__(self, change: Change, ledgers: LedgerSettings, path: str) -> None:
        self.change = change
        self.path = path
        self._rotating = [entry for entry in ledgers.covering(path) if entry.archive]

    def files(self, tree: Tree) -> list[str]:
        """Oldest first."""
        archives = archives_of(self._rotating, self.path, tree.files)
        return [file for file in (*sorted(archives - {self.path}), self.path) if tree.kind(file) is Kind.FILE]

    def owns(self, file: str, text: bytes) -> bool:
        return file == self.path or is_row_of(self.path, jsonl.lenient(text) or {})

    def added(self) -> Iterator[Entry]:
        """The change's own new rows."""
        change = self.change
        sources = sorted({file for parent in (change.base, *change.merging) for file in self.files(parent)})
        for file in self.files(change.head):
            lines = new_rows.of(change, file, sources)
            yield from (Entry(file, line) for line in lines if self.owns(file, line.text))

    def commits(self) -> list[Commit]:
        """Those of the change that touch it, parents first. The last may be yet to be made."""
        wanted = [patterns.literal(self.path), *(entry.patterns[1] for entry in self._rotating)]
        steps = self.change.history.steps(wanted) if self.change.history else []
        return list(dict.fromkeys(step.commit for step in steps if not step.commit.is_net))
