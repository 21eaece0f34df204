"""Questions about ancestry, answered in memory: a history with many merges asks thousands."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache

_FIRST, _SECOND, _BELOW_A_BASE = 1, 2, 4


class Graph:
    def __init__(self, commits: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Take each commit's id and parents, parents before children."""
        self._parents: dict[str, Sequence[str]] = {}
        self._depth: dict[str, int] = {}
        for commit, parents in commits:
            self._parents[commit] = parents
            self._depth[commit] = 1 + max(map(self._depth.__getitem__, parents), default=0)
        self.merge_bases = cache(self._merge_bases)
        self.landings = cache(self._landings)

    def precedes(self, earlier: str, later: str) -> bool:
        """Return whether `earlier` is an ancestor of `later`, and not the same commit."""
        return self._depth[earlier] < self._depth[later] and earlier in self.merge_bases(earlier, later)

    def _merge_bases(self, one: str, other: str) -> list[str]:
        """Return the latest common ancestors, as `git merge-base --all` does."""
        marks = {one: _FIRST}
        marks[other] = marks.get(other, 0) | _SECOND
        queue = sorted((-self._depth[commit], commit) for commit in marks)
        undecided, bases = set(marks), []
        while undecided:
            _, commit = heapq.heappop(queue)
            undecided.discard(commit)
            if marks[commit] == _FIRST | _SECOND:
                bases.append(commit)
                marks[commit] |= _BELOW_A_BASE
            for parent in self._parents[commit]:
                if parent not in marks:
                    heapq.heappush(queue, (-self._depth[parent], parent))
                marks[parent] = marks.get(parent, 0) | marks[commit]
                (undecided.discard if marks[parent] & _BELOW_A_BASE else undecided.add)(parent)
        return bases

    def _landings(self, tip: str) -> dict[str, tuple[int, str]]:
        """Return, for each ancestor, the place and id of the commit on tip's mainline that brought it."""
        chain = [tip]
        while self._parents[chain[-1]]:
            chain.append(self._parents[chain[-1]][0])
        landings: dict[str, tuple[int, str]] = {}
        for landing in enumerate(reversed(chain)):
            pending = [landing[1]]
            while pending:
                if (commit := pending.pop()) not in landings:
                    landings[commit] = landing
                    pending += self._parents[commit]
        return landings
