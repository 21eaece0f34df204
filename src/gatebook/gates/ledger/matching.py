"""The lines of two versions as small numbers, which are quicker to compare and to hold than texts."""

from array import array
from collections.abc import Iterable, Iterator

from gatebook.gates.ledger.packed import ABSENT, Lines, filled, integers


class Matching:
    """A line's id is the position of its first copy in `before`, or ABSENT."""

    def __init__(self, before: Lines, after: Lines) -> None:
        self.before, self.after = before, after
        self.old_ids = integers(map(before.position, before.texts()))
        self.new_ids = integers(map(before.position, after.texts()))
        # By id, how many copies each version has.
        self.old_counts, self.new_counts = self._counted(self.old_ids), self._counted(self.new_ids)

    def lessened(self) -> Iterator[int]:
        """The ids of the lines that have fewer copies than they had."""
        return (line_id for line_id, count in enumerate(self.old_counts) if self.new_counts[line_id] < count)

    def gained(self) -> Iterator[bytes]:
        """Once each, the texts that have more copies than they had."""
        grown = self.after.pick(
            position
            for position, line_id in enumerate(self.new_ids)
            if line_id == ABSENT or self.new_counts[line_id] > self.old_counts[line_id]
        )
        return grown.distinct_texts()

    def _counted(self, ids: Iterable[int]) -> "array[int]":
        counts = filled(0, len(self.before))
        for line_id in ids:
            if line_id != ABSENT:
                counts[line_id] += 1
        return counts
