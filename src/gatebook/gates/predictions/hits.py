"""What a search found in a file. A first commit may look for a million tasks, so it is kept packed."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from gatebook.gates.ledger.packed import ABSENT, Lines, filled, integers
from gatebook.gates.predictions.search import Hit
from gatebook.readers.jsonl import Line


class Hits:
    def __init__(self, data: bytes, hits: Iterable[Hit]) -> None:
        numbers, starts, self._ends = integers(), integers(), integers()

        def noted(hit: Hit) -> str:
            numbers.append(hit.line.number)
            starts.append(hit.start)
            self._ends.append(hit.end)
            return hit.task

        self._tasks = _packed(map(noted, hits))
        written = map(data.__getitem__, map(slice, starts, self._ends))
        self._lines = Lines.at(data, zip(numbers, starts, written, strict=True)).pick(range(len(numbers)))
        # For each hit, the next one of its task.
        self._next, latest = filled(ABSENT, len(numbers)), filled(ABSENT, len(numbers))
        for position, first in enumerate(map(self._tasks.position, self._tasks.texts())):
            if first != position:
                self._next[latest[first]] = position
            latest[first] = position

    def lines(self, task: str, size: int) -> Iterator[Line]:
        """The task's, within the first `size` bytes."""
        position = self._tasks.position(task.encode(errors="surrogatepass"))
        while position != ABSENT and self._ends[position] <= size:
            yield self._lines[position]
            position = self._next[position]

    def tasks(self, start: int, end: int) -> Iterator[str]:
        """Those of the lines that end between two offsets."""
        first, last = (bisect_right(self._ends, edge) for edge in (start, end))
        return map(_decoded, map(self._tasks.text, range(first, last)))


def distinct(tasks: Iterable[str]) -> Iterator[str]:
    return map(_decoded, _packed(tasks).distinct_texts())


def _packed(tasks: Iterable[str]) -> Lines:
    return Lines.of_texts(task.encode(errors="surrogatepass") for task in tasks)


def _decoded(task: bytes) -> str:
    return task.decode(errors="surrogatepass")
