"""The rows that a book has for some tasks, in any commit."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from gatebook.formats.jsonl import Line
from gatebook.git.objects import ObjectTree
from gatebook.git.tree import Tree
from gatebook.predictions import search
from gatebook.predictions.book import Book, Entry
from gatebook.predictions.search import Hit
from gatebook.rows.store import content


class Hits:
    """What a search found in a file."""

    def __init__(self, hits: Iterable[Hit]) -> None:
        self._hits = list(hits)
        self._by_task: dict[str, list[Hit]] = defaultdict(list)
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

    hits: Hits
    size: int


class Index:
    def __init__(self, book: Book, tasks: Set[str]) -> None:
        self.book = book
        self._tasks = tasks
        self._found: dict[tuple[str, str], _Found] = {}
        self._files = cache(self._search_files)

    def entries(self, tree: Tree, task: str) -> list[Entry]:
        """Oldest first."""
        return list(self._entries(tree, task))

    def has_other(self, tree: Tree, task: str, entry: Entry | None = None) -> bool:
        return any(other != entry for other in self._entries(tree, task))

    def touched(self, old: Tree | None, new: Tree) -> Iterator[str]:
        """The tasks whose entries may differ between two trees. After an append, only the appended ones."""
        before, after = self._files(old) if old else {}, self._files(new)
        tasks: list[Iterator[str]] = []
        for file in before.keys() | after.keys():
            one, other = before.get(file), after.get(file)
            shared = min(one.size, other.size) if one and other and one.hits is other.hits else 0
            tasks += (found.hits.tasks(shared, found.size) for found in (one, other) if found)
        return iter(dict.fromkeys(chain(*tasks)))

    def replaced(self, among: Callable[[list[Entry]], Iterable[Entry]]) -> dict[str, list[Entry]]:
        """By task, what base or a commit of the change had, and head has not. `among` picks what counts."""
        change, history = self.book.change, self.book.change.history
        gone: dict[str, list[Entry]] = {}
        trees = [history.tree(commit.id) for commit in self.book.commits()] if history else []
        for previous, tree in pairwise((change.head, change.base, *change.merging, *trees)):
            for task in self.touched(previous, tree):
                seen = {e.line.text for e in (*self.entries(change.head, task), *gone.get(task, ()))}
                if lost := [e for e in among(self.entries(tree, task)) if e.line.text not in seen]:
                    gone.setdefault(task, []).extend(lost)
        return gone

    def _entries(self, tree: Tree, task: str) -> Iterator[Entry]:
        for file, found in self._files(tree).items():
            yield from (Entry(file, line) for line in found.hits.lines(task, found.size))

    def _search_files(self, tree: Tree) -> dict[str, _Found]:
        files = {}
        for file in self.book.files(tree) if self._tasks else ():
            key = file, tree.blob_id(file) if isinstance(tree, ObjectTree) else ""
            if key not in self._found:
                self._found[key] = self._search(file, tree)
            files[file] = self._found[key]
        return files

    def _search(self, file: str, tree: Tree) -> _Found:
        latest, found = self._latest
        if file == self.book.path and tree is self.book.change.head:
            return found
        data = content(tree, file)
        # An older version is nearly always the start of head's, which is searched only once.
        if file == self.book.path and data.endswith(b"\n") and latest.startswith(data):
            return found._replace(size=len(data))
        hits = (hit for hit in search.find(data, self._tasks) if self.book.owns(file, hit.line.text))
        return _Found(Hits(hits), len(data))

    @cached_property
    def _latest(self) -> tuple[bytes, _Found]:
        data = content(self.book.change.head, self.book.path)
        return data, _Found(Hits(search.find(data, self._tasks)), len(data))
