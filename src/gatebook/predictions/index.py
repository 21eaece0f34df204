"""The prediction and calibration ledgers in a change's commits: their new rows, and each task's rows."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.jsonl import Line
from gatebook.git import paths, patterns
from gatebook.git.change import Change
from gatebook.git.history import Commit
from gatebook.git.objects import ObjectTree
from gatebook.git.tree import Tree
from gatebook.predictions.rows import is_row_of, task_of, task_search
from gatebook.rows import new_rows, records
from gatebook.rows.new_rows import NewRecords
from gatebook.rows.reader import LedgerLine, TreeReader, without_copies
from gatebook.rows.settings import LedgerSettings
from gatebook.rows.store import content


class Ledger:
    """One of the two ledgers with its archives and its records, in any commit of a change."""

    def __init__(self, change: Change, ledgers: LedgerSettings, path: str) -> None:
        self.change = change
        self.path = path
        self._rotating = [entry for entry in ledgers.covering(path) if entry.archive]

    def reader(self, tree: Tree) -> TreeReader:
        return TreeReader(tree, self.path, self._rotating)

    def files(self, tree: Tree) -> list[str]:
        """Return the archives and then the ledger, which is oldest first."""
        return self.reader(tree).files

    def owns(self, file: str, text: bytes) -> bool:
        return records.as_ledger(file) == self.path or is_row_of(self.path, jsonl.lenient(text) or {})

    def added(self) -> Iterator[LedgerLine]:
        """Return the rows that the change adds."""
        return self.reader(self.change.head).interleaved(self._added_to_files(), self._new_records)

    def commits(self) -> list[Commit]:
        """Return the change's commits that touch the ledger, parents first. The last may not be made yet."""
        wanted = [patterns.literal(self.path), *(entry.patterns[1] for entry in self._rotating)]
        wanted.append(f"{records.folder_of(self.path)}/*{records.SUFFIX}")
        steps = self.change.history.steps(wanted) if self.change.history else []
        return list(dict.fromkeys(step.commit for step in steps if not step.commit.is_net))

    def _added_to_files(self) -> Iterator[LedgerLine]:
        change = self.change
        earlier = (file for parent in (change.base, *change.merging) for file in self.files(parent))
        sources = sorted({self.path, *earlier})
        for file in self.files(change.head):
            lines = new_rows.of(change, file, sources, self._rotating)
            yield from (LedgerLine(file, line) for line in lines if self.owns(file, line.text))

    @cached_property
    def _new_records(self) -> list[LedgerLine]:
        return NewRecords(self.change, self.path, self._rotating).lines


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
        self._records = cache(self._search_records)
        # Each record file's blob id when it was last searched, and the rows found, by name and blob id.
        self._searched: dict[str, str] = {}
        self._in_records: dict[tuple[str, str], list[tuple[str, LedgerLine]]] = {}

    def entries(self, tree: Tree, task: str) -> list[LedgerLine]:
        """Return the task's rows, oldest first."""
        return list(self._entries(tree, task))

    def inputs(self) -> list[str]:
        """Return head's JSONL files, and those of its records that have a row of the tasks."""
        head = self.ledger.change.head
        split = {entry.path for entries in self._records(head).values() for entry in entries}
        return [*self.ledger.files(head), *sorted(split)]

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
        former, latter = self._records(old) if old else {}, self._records(new)
        tasks.append(task for task in {**former, **latter} if former.get(task) != latter.get(task))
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
        if not (split := self._records(tree).get(task)):
            return self._in_files(tree, task)
        reader, lines = self.ledger.reader(tree), list(self._in_files(tree, task))
        pending = without_copies(split, Counter(entry.line.text for entry in lines))
        return reader.interleaved(lines, sorted(pending, key=reader.time_of))

    def _search_records(self, tree: Tree) -> Mapping[str, list[LedgerLine]]:
        """Return the rows in a tree's record files, by task. Trees share most files, each searched once."""
        reader = self.ledger.reader(tree)
        blobs = reader.record_ids() if self._tasks else {}
        unknown = [name for name, blob in blobs.items() if self._searched.get(name) != blob]
        self._searched.update(blobs)
        hits: dict[tuple[str, str], list[tuple[str, LedgerLine]]] = defaultdict(list)
        for entry in reader.records(task_search(self._tasks), unknown) if unknown else ():
            if (task := task_of(jsonl.lenient(entry.line.text))) and task in self._tasks:
                hits[(name := paths.name(entry.path)), blobs[name]].append((task, entry))
        self._in_records |= hits
        found: dict[str, list[LedgerLine]] = {}
        for (name, blob), rows in sorted(self._in_records.items()):
            for task, entry in rows if blobs.get(name) == blob else ():
                found.setdefault(task, []).append(entry)
        return found

    def _in_files(self, tree: Tree, task: str) -> Iterator[LedgerLine]:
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
