"""How long each ledger was, commit by commit along the first-parent chain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, MIB
from gatebook.git.history import History
from gatebook.git.tree import Kind

_MOST_POINTS, _FEWEST_POINTS = 80, 8
_BYTES_TO_MEASURE = 256 * MIB


class Version(NamedTuple):
    commit: str
    # None where the commit removed the file.
    blob: str | None


class Point(NamedTuple):
    # Which of the ledger's versions it is, from 0.
    position: int
    commit: str
    lines: int


class Mainline:
    """A side branch shows as its merge, so that a ledger's length does not jump between branches."""

    def __init__(self, history: History, wanted: Sequence[str]) -> None:
        self._history = history
        self._landings = history.graph.landings(history.tip)
        self.versions: dict[str, list[Version]] = defaultdict(list)
        for step in history.steps(wanted):
            commit = step.commit
            if self._landings[commit.id][1] == commit.id and step.parent in (None, *commit.parents[:1]):
                for path, _, new in step.changes:
                    blob = new.id if new and new.kind is Kind.FILE else None
                    self.versions[path].append(Version(commit.id, blob))

    def position(self, path: str, commit: str) -> int:
        """The version that was current once the commit had reached the chain."""
        arrival = self._landings[commit][0]
        return max(sum(self._landings[v.commit][0] <= arrival for v in self.versions[path]) - 1, 0)

    def points(self, path: str, marked: Sequence[int]) -> list[Point]:
        """Evenly spread versions, and those on either side of each marked change."""
        versions = self.versions[path]
        sizes = self._history.sizes([version.blob for version in versions if version.blob])
        affordable = _BYTES_TO_MEASURE // max((1, *sizes.values()))
        most, last = max(min(affordable, _MOST_POINTS), _FEWEST_POINTS), len(versions) - 1
        chosen = {round(last * n / (most - 1)) for n in range(most)}
        chosen.update(near for position in marked[: most // 2] for near in (position - 1, position))
        newest_first = sorted((n for n in chosen if 0 <= n <= last), reverse=True)
        return sorted(self._measured(versions, newest_first, sizes))

    def _measured(
        self, versions: Sequence[Version], newest_first: Sequence[int], sizes: Mapping[str, int]
    ) -> Iterator[Point]:
        known = b""
        for position in newest_first:
            commit, blob = versions[position]
            if blob is None:
                yield Point(position, commit, 0)
            elif sizes[blob] <= MAX_LEDGER_BYTES:
                # An older version is nearly always the start of a newer one, and need not be read.
                known = known[: sizes[blob]]
                if self._history.blob_id(known) != blob:
                    known = self._history.read(blob)
                yield Point(position, commit, jsonl.line_count(known))
