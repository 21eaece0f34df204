"""Faults that were undone, and the losses that undoing them takes.

A row that only ever came in as the replacement of a lost row may go when that row comes back. A row
that was once added in its own right never may, so a revert of a revert is a fault again.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from gatebook.gates.ledger import order
from gatebook.gates.ledger.store import Store, content
from gatebook.gates.ledger.timeline import Event, births
from gatebook.git.history import History
from gatebook.readers import jsonl
from gatebook.readers.jsonl import Line

# Only a ledger's latest reorderings can be undone. Trying them all would take quadratic time.
_UNDOABLE_REORDERINGS = 8


@dataclass
class Outcome:
    """How a fault stands at the tip."""

    event: Event
    lost: list[Line]
    moved: list[Line]
    # Rows that came back, but somewhere else.
    misplaced: list[Line] = field(default_factory=list)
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
        faults = [event for event in events if event.is_fault]
        lost: dict[str, set[bytes]] = defaultdict(set)
        for fault in faults:
            lost[fault.path].update(line.text for line in fault.difference.lost)
        replacements = {row for fault in faults for row in fault.difference.replacements.values()}
        self._births = births(events, replacements.union(*lost.values()))
        tip = history.tree(history.tip)
        self._at_tip = {path: store.held(tip, path, rows) for path, rows in lost.items()}
        # With no past to go by, a row that the change started with counts as added in its own right.
        starts = [
            (history.tree(commit), path) for commit in history.settled for path in lost if path not in traced
        ]
        self._older = {row for tree, path in starts for row in store.held(tree, path, lost[path])}
        self._replacing: dict[bytes, set[str]] = defaultdict(set)
        for fault in faults:
            for replacement in fault.difference.replacements.values():
                self._replacing[replacement].add(fault.commit)
        # For a replacement: the rows that it stands in for, at any remove, which came back.
        self._originals: dict[bytes, list[tuple[Outcome, bytes]]] = defaultdict(list)
        self._disordered: dict[str, deque[Outcome]] = defaultdict(lambda: deque(maxlen=_UNDOABLE_REORDERINGS))
        self.outcomes = [self._judge(fault) for fault in faults]
        for outcome in (
            outcome for recent in self._disordered.values() for outcome in recent if outcome.moved
        ):
            self._settle_order(outcome)

    def _births_of(self, row: bytes, path: str) -> list[Event]:
        return [event for event in self._births.get(row, ()) if event.heir in self._store.kin(path)]

    def _judge(self, fault: Event) -> Outcome:
        outcome = Outcome(fault, [], list(fault.difference.moved))
        back = []
        for line in fault.difference.lost:
            rebirths = [e for e in self._births_of(line.text, fault.path) if self._is_after(e, fault)]
            replacement = fault.difference.replacements.get(line.text)
            if replacement:
                self._originals[replacement] += self._originals.get(line.text, ())
            if self._makes_way(fault, line.text):
                continue
            if rebirths or line.text in self._at_tip[fault.path]:
                back.append(line)
                outcome.undone_by += [event for event in rebirths[:1] if event not in outcome.undone_by]
                if replacement:
                    self._originals[replacement].append((outcome, line.text))
            else:
                outcome.lost.append(line)
        outcome.returned = bool(back)
        outcome.stand_ins = {
            row for row in fault.difference.replacements.values() if self._stands_in(row, fault)
        }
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

    def _stands_in(self, row: bytes, fault: Event) -> bool:
        born = self._births_of(row, fault.path)
        return bool(born) and row not in self._older and all(e.commit in self._replacing[row] for e in born)

    def _makes_way(self, fault: Event, row: bytes) -> bool:
        """Whether a row goes only because what it replaced comes back."""
        undone = (original for earlier, original in self._originals.get(row, ()) if not earlier.lost)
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
            if (displaced := [*earlier.moved, *earlier.misplaced])
            and self._history.precedes(earlier.event.commit, fault.commit)
            and self._in_place(displaced, earlier.event, fault.commit)
            and not self._in_place(displaced, earlier.event, fault.step.parent)
        ]
        excused = {line.text for earlier in undone for line in (*earlier.moved, *earlier.misplaced)}
        if undone and not order.moved(
            *(self._others(c, fault, excused) for c in (fault.step.parent, fault.commit))
        ):
            outcome.moved = []
            for earlier in undone:
                earlier.moved, earlier.misplaced, earlier.returned = [], [], True
                earlier.undone_by.append(fault)

    def _settle_order(self, outcome: Outcome) -> None:
        """Rows can also get back to their places with no reordering, such as out of an archive."""
        rows, tip = {line.text for line in outcome.moved}, self._history.tip
        present = jsonl.held(self._content(tip, outcome.event), rows)
        if present == rows and self._in_place(outcome.moved, outcome.event, tip):
            outcome.moved, outcome.returned = [], True

    def _others(self, commit: str | None, fault: Event, excused: Collection[bytes]) -> list[bytes]:
        return [line.text for line in jsonl.lines(self._content(commit, fault)) if line.text not in excused]

    def _in_place(self, rows: Sequence[Line], fault: Event, commit: str | None) -> bool:
        reference = self._content(fault.step.parent, fault)
        return order.in_place({line.text for line in rows}, reference, self._content(commit, fault))

    def _content(self, commit: str | None, fault: Event) -> bytes:
        tree = self._history.tree(commit)
        names = [fault.path, *sorted(self._store.names(fault.path))]
        return content(tree, next(filter(tree.kind, names), None))
