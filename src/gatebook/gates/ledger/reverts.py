"""Faults that were undone, and the losses that undoing them takes.

A row that only ever came in as the replacement of a lost row may go when that row comes back. A row
that was once added in its own right never may, so a revert of a revert is a fault again.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gatebook.gates.ledger import order
from gatebook.gates.ledger.births import Births, births
from gatebook.gates.ledger.matching import Matching
from gatebook.gates.ledger.packed import NO_LINES, Lines, integers
from gatebook.gates.ledger.spans import Span
from gatebook.gates.ledger.store import Store, content
from gatebook.gates.ledger.timeline import Event
from gatebook.git.history import History
from gatebook.readers import jsonl

# Only a ledger's latest reorderings can be undone. Trying them all would take quadratic time.
_UNDOABLE_REORDERINGS = 8


@dataclass
class Outcome:
    """How a fault stands at the tip."""

    event: Event
    lost: Lines
    moved: Lines
    # Rows that came back, but somewhere else.
    misplaced: Lines = NO_LINES
    # Whether anything came back, and the events that brought it; a merge can do so without one.
    returned: bool = False
    undone_by: list[Event] = field(default_factory=list)
    # The fault's replacement rows that were never added in their own right, and so may go again.
    stand_ins: set[bytes] = field(default_factory=set)

    @property
    def stands(self) -> bool:
        return bool(self.lost or self.moved or self.misplaced)


class Reverts:
    def __init__(
        self, history: History, store: Store, events: Sequence[Event], traced: Collection[str]
    ) -> None:
        """`traced` are the ledgers whose events go back to their first commit."""
        self._history = history
        self._store = store
        self._events = events
        self._traced = traced
        self._faults = [event for event in events if event.is_fault]
        by_path: dict[str, list[Lines]] = defaultdict(list)
        for fault in self._faults:
            by_path[fault.path].append(fault.difference.lost)
        self._lost = {path: Lines.joined(parts) for path, parts in by_path.items()}
        self._births = Births(events, Lines.joined(self._lost.values()))
        tip = history.tree(history.tip)
        self._at_tip = {path: store.held(tip, path, rows) for path, rows in self._lost.items()}
        # For a replacement: the rows that it stands in for, at any remove, which came back.
        self._originals: dict[bytes, list[tuple[Outcome, bytes]]] = defaultdict(list)
        self._disordered: dict[str, deque[Outcome]] = defaultdict(lambda: deque(maxlen=_UNDOABLE_REORDERINGS))
        self.outcomes = [self._judge(fault) for fault in self._faults]
        for outcome in (
            outcome for recent in self._disordered.values() for outcome in recent if outcome.moved
        ):
            self._settle_order(outcome)

    @cached_property
    def _older(self) -> Lines:
        """With no past to go by, a row that the change started with counts as added in its own right."""
        return Lines.joined(
            self._store.held(self._history.tree(commit), path, rows)
            for commit in self._history.settled
            for path, rows in self._lost.items()
            if path not in self._traced
        )

    @cached_property
    def _replacing(self) -> dict[bytes, set[str]]:
        commits = defaultdict(set)
        for fault in self._faults:
            for replacement in fault.difference.replacements.values():
                commits[replacement].add(fault.commit)
        return commits

    @cached_property
    def _replacement_births(self) -> Births:
        return births(self._events, self._replacing)

    def _births_of(self, row: bytes, path: str, among: Births | None = None) -> list[Event]:
        return [event for event in (among or self._births)[row] if event.heir in self._store.kin(path)]

    def _judge(self, fault: Event) -> Outcome:
        difference = fault.difference
        outcome = Outcome(fault, NO_LINES, difference.moved)
        lost, returned = integers(), integers()
        for position, row in enumerate(difference.lost.texts()):
            rebirths = [e for e in self._births_of(row, fault.path) if self._is_after(e, fault)]
            if row in self._originals:
                if replacement := difference.replacements.get(row):
                    self._originals[replacement] += self._originals[row]
                if self._makes_way(fault, row):
                    continue
            if rebirths or self._at_tip[fault.path].has(row):
                returned.append(position)
                outcome.undone_by += [event for event in rebirths[:1] if event not in outcome.undone_by]
                if replacement := difference.replacements.get(row):
                    self._originals[replacement].append((outcome, row))
            else:
                lost.append(position)
        outcome.lost, back = difference.lost.pick(lost), difference.lost.pick(returned)
        outcome.returned = bool(back)
        if outcome.undone_by and not any(self._in_place(back, fault, e.commit) for e in outcome.undone_by):
            outcome.misplaced = back
        if outcome.moved:
            self._match_reordering(outcome)
        if outcome.misplaced or (outcome.moved and not fault.step.is_merge):
            self._disordered[fault.heir].append(outcome)
        return outcome

    def _is_after(self, event: Event, fault: Event) -> bool:
        """A force push is the last thing to happen, even where it winds the branch back."""
        return not fault.step.commit.is_forced and self._history.precedes(fault.commit, event.commit)

    def stand_ins(self, fault: Event) -> set[bytes]:
        return {row for row in fault.difference.replacements.values() if self._stands_in(row, fault)}

    def _stands_in(self, row: bytes, fault: Event) -> bool:
        born = self._births_of(row, fault.path, self._replacement_births)
        return bool(born) and not self._older.has(row) and all(e.commit in self._replacing[row] for e in born)

    def _makes_way(self, fault: Event, row: bytes) -> bool:
        """Whether a row goes only because what it replaced comes back."""
        undone = (original for earlier, original in self._originals[row] if not earlier.lost)
        return self._stands_in(row, fault) and any(self._comes_back(original, fault) for original in undone)

    def _comes_back(self, row: bytes, fault: Event) -> bool:
        """Whether the row returns in this commit or a later one."""
        born_here = any(event.commit == fault.commit for event in self._births_of(row, fault.path))
        if born_here or jsonl.held(fault.difference.added, [row]):
            return True
        return any(self._is_after(event, fault) for event in self._births_of(row, fault.path))

    def _match_reordering(self, outcome: Outcome) -> None:
        """A reordering is no fault if it only puts back what earlier faults displaced."""
        fault = outcome.event
        undone = [
            earlier
            for name in sorted(self._store.names(fault.path))
            for earlier in self._disordered[name]
            if (displaced := Lines.joined([earlier.moved, earlier.misplaced]))
            and self._history.precedes(earlier.event.commit, fault.commit)
            and self._in_place(displaced, earlier.event, fault.commit)
            and not self._in_place(displaced, earlier.event, fault.step.parent)
        ]
        excused = Lines.joined(rows for earlier in undone for rows in (earlier.moved, earlier.misplaced))
        versions = (self._others(commit, fault, excused) for commit in (fault.step.parent, fault.commit))
        if undone and not order.moved(Matching(*versions)):
            outcome.moved = NO_LINES
            for earlier in undone:
                earlier.moved, earlier.misplaced, earlier.returned = NO_LINES, NO_LINES, True
                earlier.undone_by.append(fault)

    def _settle_order(self, outcome: Outcome) -> None:
        """Rows can also get back to their places with no reordering, such as out of an archive."""
        rows, tip = outcome.moved, self._history.tip
        absent = rows.without(rows.held_in([self._content(tip, outcome.event)]))
        if not absent and self._in_place(rows, outcome.event, tip):
            outcome.moved, outcome.returned = NO_LINES, True

    def _others(self, commit: str | None, fault: Event, excused: Lines) -> Lines:
        return Lines.of(Span.whole(self._content(commit, fault))).without(excused)

    def _in_place(self, rows: Lines, fault: Event, commit: str | None) -> bool:
        reference = self._content(fault.step.parent, fault)
        return order.in_place(rows, reference, self._content(commit, fault))

    def _content(self, commit: str | None, fault: Event) -> bytes:
        tree = self._history.tree(commit)
        names = [fault.path, *sorted(self._store.names(fault.path))]
        return content(tree, next(filter(tree.kind, names), None))
