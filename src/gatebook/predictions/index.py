"""The prediction and calibration ledgers in a change's commits: their new rows, and each task's rows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.git import patterns
from gatebook.git.change import Change
from gatebook.git.history import Commit
from gatebook.git.objects import ObjectTree
from gatebook.git.tree import Kind, Tree
from gatebook.predictions.rows import is_row_of, task_of, task_search
from gatebook.rows import new_rows
from gatebook.rows.settings import LedgerSettings, archives_of
from gatebook.rows.store import content


class LedgerLine(NamedTuple):
    path: str
    line: Line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line.number}"


class Ledger:
    """One of the two ledgers with its archives, in any commit of a change."""

    def __init__(self, change: Change, ledgers: LedgerSettings, path: str) -> None:
        self.change = change
        self.path = path
        self._rotating = [entry for entry in ledgers.covering(path) if entry.archive]

    def files(self, tree: Tree) -> list[str]:
        """Return the archives and then the ledger, which is oldest first."""
        archives = archives_of(self._rotating, self.path, tree.files)
        return [file for file in (*sorted(archives - {self.path}), self.path) if tree.kind(file) is Kind.FILE]

    def owns(self, file: str, text: bytes) -> bool:
        return file == self.path or is_row_of(self.path, jsonl.lenient(text) or {})

    def added(self) -> Iterator[LedgerLine]:
        """Yield the rows that the change adds."""
        change = self.change
        sources = sorted({file for parent in (change.base, *change.merging) for file in self.files(parent)})
        for file in self.files(change.head):
            lines = new_rows.of(change, file, sources)
            yield from (LedgerLine(file, line) for line in lines if self.owns(file, line.text))

    def commits(self) -> list[Commit]:
        """Return the change's commits that touch the ledger, parents first. The last may not be made yet."""
        wanted = [patterns.literal(self.path), *(entry.patterns[1] for entry in self._rotating)]
        steps = self.change.history.steps(wanted) if self.change.history else []
        return list(dict.fromkeys(step.commit for step in steps if not step.commit.is_net))


class _Hit(NamedTuple):
    task: str
    line: Line
    # Where its line ends in the file.
    end: int


class _Hits:
    """The rows that a search found in a file."""

    def __init__(self, hits: Iterable[_Hit]) -> None:
        self._hits = list(hits)
        self._by_task: dict[str, list[_Hit]] = defaultdict(list)
        for hit in self._hits:
            self._by_task[hit.task].append(hit)

    def lines(self, task: str, size: int) -> Iterator[Line]:
        """Return the task's lines within the first `size` bytes."""
        return (hit.line for hit in self._by_task.get(task, ()) if hit.end <= size)

    def tasks(self, start: int, end: int) -> Iterator[str]:
        """Return the tasks of the lines that end between two offsets."""
        first, last = (bisect_right(self._hits, edge, key=lambda hit: hit.end) for edge in (start, end))
        return (hit.task for hit in self._hits[first:last])


class _Found(NamedTuple):
    """The hits in one version of a file: those that end within its `size`."""

    hits: _Hits
    size: int


class TaskIndex:
    """The rows that a ledger has for some tasks, in any commit."""

    def __init__(self, ledger: Ledger, tasks: Set[str]) -> None:
        self.ledger = ledger
        self._tasks = tasks
        self._found: dict[tuple[str, str], _Found] = {}
        self._files = cache(self._search_files)

    def entries(self, tree: Tree, task: str) -> list[LedgerLine]:
        """Return the task's rows, oldest first."""
        return list(self._entries(tree, task))

    def has_other(self, tree: Tree, task: str, entry: LedgerLine | None = None) -> bool:
        return any(other != entry for other in self._entries(tree, task))

    def touched(self, old: Tree | None, new: Tree) -> Iterator[str]:
        """Return the tasks whose rows may differ between two trees: after an append, the appended ones."""
        before, after = self._files(old) if old else {}, self._files(new)
        tasks: list[Iterator[str]] = []
        for file in before.keys() | after.keys():
            one, other = before.get(file), after.get(file)
            shared = min(one.size, other.size) if one and other and one.hits is other.hits else 0
            tasks += (found.hits.tasks(shared, found.size) for found in (one, other) if found)
        return iter(dict.fromkeys(chain(*tasks)))

    def replaced(
        self, among: Callable[[list[LedgerLine]], Iterable[LedgerLine]]
    ) -> dict[str, list[LedgerLine]]:
        """Return, by task, the rows that base or a commit had and head has not. `among` picks which count."""
        change, history = self.ledger.change, self.ledger.change.history
        gone: dict[str, list[LedgerLine]] = {}
        trees = [history.tree(commit.id) for commit in self.ledger.commits()] if history else []
        for previous, tree in pairwise((change.head, change.base, *change.merging, *trees)):
            for task in self.touched(previous, tree):
                seen = {e.line.text for e in (*self.entries(change.head, task), *gone.get(task, ()))}
                if lost := [e for e in among(self.entries(tree, task)) if e.line.text not in seen]:
                    gone.setdefault(task, []).extend(lost)
        return gone

    def _entries(self, tree: Tree, task: str) -> Iterator[LedgerLine]:
        for file, found in self._files(tree).items():
            yield from (LedgerLine(file, line) for line in found.hits.lines(task, found.size))

    def _search_files(self, tree: Tree) -> dict[str, _Found]:
        files = {}
        for file in self.ledger.files(tree) if self._tasks else ():
            key = file, tree.blob_id(file) if isinstance(tree, ObjectTree) else ""
            if key not in self._found:
                self._found[key] = self._search(file, tree)
            files[file] = self._found[key]
        return files

    def _search(self, file: str, tree: Tree) -> _Found:
        latest, found = self._latest
        if file == self.ledger.path and tree is self.ledger.change.head:
            return found
        data = content(tree, file)
        # An older version is nearly always the start of head's, which is searched only once.
        if file == self.ledger.path and data.endswith(b"\n") and latest.startswith(data):
            return found._replace(size=len(data))
        hits = (hit for hit in find_tasks(data, self._tasks) if self.ledger.owns(file, hit.line.text))
        return _Found(_Hits(hits), len(data))

    @cached_property
    def _latest(self) -> tuple[bytes, _Found]:
        data = content(self.ledger.change.head, self.ledger.path)
        return data, _Found(_Hits(find_tasks(data, self._tasks)), len(data))


def find_tasks(data: bytes, tasks: Set[str]) -> Iterator[_Hit]:
    """Yield the tasks' rows in a file, without parsing the others."""
    for line, end in task_search(tasks).lines_with_ends(data):
        if (task := task_of(jsonl.lenient(line.text))) and task in tasks:
            yield _Hit(task, line, end)
