"""What a file's history says of it: whether it only ever gained rows, and how often."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.git.diffs import FileChange
from gatebook.git.history import History, Step
from gatebook.git.tree import Kind
from gatebook.rows.versions import Versions


class Growth(NamedTuple):
    # The commits that added rows to the file once it existed. Merges add none of their own.
    commits: int = 0
    # The latest commit that lost, changed or reordered a row.
    fault: str | None = None


class Past:
    """Reads as far back as the clone goes."""

    def __init__(self, history: History, wanted: Sequence[str]) -> None:
        self._history = history
        self._changes: dict[str, list[tuple[int, Step, FileChange]]] = defaultdict(list)
        self._deleted: dict[tuple[int, str], str] = {}
        for age, step in enumerate(reversed(history.earlier_steps(wanted))):
            for change in step.changes:
                self._changes[change.path].append((age, step, change))
                if change.old and not change.new and not step.is_merge:
                    self._deleted[age, change.old.id] = change.path

    def growth(self, path: str) -> Growth:
        steps: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for step, (_, old, new) in self._lineage(path):
            if old is None or old.kind is not Kind.FILE:
                continue
            if new is None or new.kind is not Kind.FILE:
                return Growth(fault=step.commit.id)
            steps[old.id, new.id].append(step)
        grown = set()
        for pair, difference in Versions(self._history, list(steps)).differences():
            own = [step.commit.id for step in steps[pair] if not step.is_merge]
            if difference.lost or (difference.moved and own):
                return Growth(fault=own[0] if own else steps[pair][0].commit.id)
            if any(jsonl.is_row(line.text) for line in jsonl.lines(difference.added)):
                grown.update(own)
        return Growth(len(grown))

    def _lineage(self, path: str) -> Iterator[tuple[Step, FileChange]]:
        """Newest first, and back through each rename that left the content as it was."""
        names = [(path, -1)]
        for name, renamed_at in names:
            for age, step, change in self._changes[name]:
                if age <= renamed_at:
                    continue
                yield step, change
                former = self._deleted.get((age, change.new.id)) if change.new and not change.old else None
                if former and (former, age) not in names:
                    names.append((former, age))
