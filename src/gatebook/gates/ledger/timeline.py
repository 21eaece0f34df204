"""What each commit did to each ledger, judged against each of its parents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, filterfalse

from gatebook.gates.base import Progress
from gatebook.gates.ledger import moves
from gatebook.gates.ledger.difference import Difference, compare
from gatebook.gates.ledger.packed import NO_LINES, Lines
from gatebook.gates.ledger.spans import Span
from gatebook.gates.ledger.store import Store, content
from gatebook.gates.ledger.versions import Pair, Versions
from gatebook.git.diffs import FileChange
from gatebook.git.history import History, Step
from gatebook.git.tree import Kind
from gatebook.readers import jsonl
from gatebook.readers.errors import MAX_LEDGER_BYTES


@dataclass(frozen=True, eq=False)
class Event:
    step: Step
    # The ledger's name in the parent, and in the commit.
    path: str
    heir: str
    difference: Difference

    @property
    def commit(self) -> str:
        return self.step.commit.id

    @property
    def is_fault(self) -> bool:
        return bool(self.difference.lost or self.difference.moved)


class Timeline:
    """The events of some steps, parents before children."""

    def __init__(self, history: History, store: Store, steps: Sequence[Step], progress: Progress) -> None:
        self._history = history
        self._store = store
        # Versions over the size limit, which could not be compared.
        self.oversized: list[tuple[Step, FileChange]] = []
        differences = self._compare(steps, progress)
        events = [event for step in steps for event in self._events(step, differences)]
        self.events = [self._less_inherited(event) if event.step.is_merge else event for event in events]

    def _compare(self, steps: Sequence[Step], progress: Progress) -> dict[Pair, Difference]:
        by_ledger: dict[str, list[Pair]] = defaultdict(list)
        for step in reversed(steps):
            for change in step.changes:
                if (pair := _blobs(change)) and self._store.entries(change.path):
                    by_ledger[change.path].append(pair)
        pairs = list(dict.fromkeys(pair for own in by_ledger.values() for pair in own))
        differences = {}
        for pair, difference in Versions(self._history, pairs).differences():
            differences[pair] = difference
            progress("Comparing ledger versions", len(differences), len(pairs))
        return differences

    def _events(self, step: Step, differences: dict[Pair, Difference]) -> Iterator[Event]:
        in_place = list(self._in_place(step, differences))
        lost = (line for event in in_place for line in event.difference.lost)
        takers = moves.Takers(self._history, self._store, step, lost)
        events = [self._followed(event, takers) for event in in_place]
        rotated = Lines.joined(map(_found_again, in_place, events))
        if rotated:
            events = [_less_arrivals(e, rotated) if len(self._store.kin(e.path)) > 1 else e for e in events]
        heirs = {event.heir for event in events if event.heir != event.path}
        # A renamed file's rows are not new in the file that it became.
        return (e for e in events if e.path not in heirs or e.heir != e.path or e.is_fault)

    def _in_place(self, step: Step, differences: dict[Pair, Difference]) -> Iterator[Event]:
        """Each ledger against its own earlier self."""
        for change in step.changes:
            if not self._store.entries(change.path):
                continue
            pair = _blobs(change)
            difference = differences.get(pair) if pair else self._created_or_deleted(change)
            if difference is None:
                self.oversized.append((step, change))
            else:
                yield Event(step, change.path, change.path, difference)

    def _created_or_deleted(self, change: FileChange) -> Difference | None:
        blobs = [
            entry.id if entry and entry.kind is Kind.FILE else None for entry in (change.old, change.new)
        ]
        present = list(filter(None, blobs))
        if any(self._history.sizes(present)[blob] > MAX_LEDGER_BYTES for blob in present):
            return None
        return compare(*(self._history.read(blob) if blob else b"" for blob in blobs))

    def _followed(self, event: Event, takers: moves.Takers) -> Event:
        """Follow lost rows into a renamed file or an archive."""
        if not event.difference.lost:
            return event
        old, new = self._history.tree(event.step.parent), self._history.tree(event.commit)
        difference = moves.less_archived(self._store, event.path, event.difference, old, new)
        if difference is event.difference and (
            rename := moves.renamed_to(self._store, takers.of(difference.lost), event.path, old, new)
        ):
            self._store.note_rename(event.path, rename[0])
            return Event(event.step, event.path, *rename)
        return replace(event, difference=difference)

    def _less_inherited(self, event: Event) -> Event:
        """Leave out of a merge what one of its other parents had already done: one fault, one report."""
        difference, parent = event.difference, event.step.parent
        if not (parent and (event.is_fault or difference.reencoded or difference.removed_duplicates)):
            return event
        tree, lost = self._history.tree, difference.lost
        for other in (other for other in event.step.commit.parents if other != parent):
            absent = lost.without(self._store.held(tree(other), event.path, lost))
            lost = lost.without(self._at_fork(absent, event.path, parent, other))
            for fork in self._history.merge_bases(parent, other):
                theirs = compare(content(tree(fork), event.path), content(tree(other), event.heir))
                difference = replace(
                    difference,
                    moved=NO_LINES if theirs.moved else difference.moved,
                    removed_duplicates=NO_LINES
                    if theirs.removed_duplicates
                    else difference.removed_duplicates,
                    reencoded=None if theirs.reencoded else difference.reencoded,
                )
        own = replace(difference, lost=lost, replacements=difference.replacements.among(lost))
        return replace(event, difference=own)

    def _at_fork(self, rows: Lines, path: str, one: str, other: str) -> Lines:
        """Those of the rows that the merge base has. Several merge bases count as merged, as in git."""
        forks = self._history.merge_bases(one, other) if rows else []
        held = {fork: self._store.held(self._history.tree(fork), path, rows) for fork in forks}
        kept = Lines.joined(held.values())
        for a, b in combinations(forks, 2):
            disputed = Lines.joined([held[a].without(held[b]), held[b].without(held[a])])
            kept = kept.without(self._at_fork(disputed, path, a, b))
        return kept


def _found_again(in_place: Event, followed: Event) -> Lines:
    lost, still_lost = in_place.difference.lost, followed.difference.lost
    if lost is still_lost:
        return NO_LINES
    return lost.pick(at for at, line in enumerate(lost) if line not in still_lost) if still_lost else lost


def _less_arrivals(event: Event, rows: Lines) -> Event:
    """Rows that only moved into a file were not born there."""
    added = jsonl.joined(filterfalse(rows.has, Span.whole(event.difference.added).texts()))
    return replace(event, difference=replace(event.difference, added=added))


def _blobs(change: FileChange) -> Pair | None:
    old, new = change.old, change.new
    return (old.id, new.id) if old and new and old.kind is new.kind is Kind.FILE else None
