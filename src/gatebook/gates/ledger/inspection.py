"""The history of a change's ledgers, with as much of the past as its faults call for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gatebook.gates.base import no_progress
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.repairs import Repairs
from gatebook.gates.ledger.reverts import Outcome, Reverts
from gatebook.gates.ledger.store import Store
from gatebook.gates.ledger.timeline import Event, Timeline
from gatebook.git.diffs import FileChange
from gatebook.git.history import History, Step
from gatebook.model import CannotCheck
from gatebook.readers.jsonl import Line


@dataclass
class Inspection:
    # The change's own events.
    events: Sequence[Event]
    oversized: Sequence[tuple[Step, FileChange]]
    # The change's own faults, and the earlier ones that it undoes.
    outcomes: list[Outcome] = field(default_factory=list)
    # Rejected rows that were mended in time. They are no longer among their outcome's lost rows.
    repaired: list[tuple[Event, Line]] = field(default_factory=list)
    # Rows that a fault had lost, and that an event brings back.
    restored: set[bytes] = field(default_factory=set)

    @cached_property
    def events_by_heir(self) -> dict[str, list[Event]]:
        grouped = defaultdict(list)
        for event in self.events:
            grouped[event.heir].append(event)
        return grouped


def inspect(job: LedgerJob, history: History, store: Store, to_restore: bool = False) -> Inspection:
    """Only `to_restore` are the outcomes' stand-ins found, which takes memory for each edited row."""
    own = Timeline(history, store, history.steps(job.settings.patterns), job.progress)
    inspection = _judged(job, history, store, own, [], to_restore)
    doubtful = {event.path for event in own.events if _needs_past(event)} if history.settled else set()
    first_events = {event.path: event for event in reversed(own.events)} if history.settled else {}
    doubtful |= {path for path, event in first_events.items() if _undoes_last_change(event, history, store)}
    if not doubtful:
        return inspection
    wanted = [pattern for path in doubtful for entry in store.entries(path) for pattern in entry.patterns]
    try:
        earlier = Timeline(history, store, history.earlier_steps(sorted(set(wanted))), job.progress).events
        informed = _judged(job, history, store, own, earlier, to_restore)
    except CannotCheck:
        # The past can only excuse a fault. Where the clone lacks it, the fault stands.
        return inspection
    if not history.is_shallow:
        return informed
    if _standing(informed) < _standing(inspection):
        raise history.too_shallow()  # it looks like a revert, but what it undoes may itself have been one
    return inspection


def _judged(
    job: LedgerJob, history: History, store: Store, own: Timeline, earlier: Sequence[Event], to_restore: bool
) -> Inspection:
    inspection = Inspection(own.events, own.oversized)
    events, is_own = [*earlier, *own.events], set(own.events).__contains__
    if not any(event.is_fault for event in events):
        return inspection
    reverts = Reverts(history, store, events, traced={event.heir for event in earlier})
    repairs = Repairs(job, history, store, events)
    for outcome in reverts.outcomes:
        undone_here = any(map(is_own, outcome.undone_by))
        if undone_here:
            inspection.restored.update(outcome.event.difference.lost.texts())
        if is_own(outcome.event):
            inspection.repaired += [(outcome.event, line) for line in repairs.mend(outcome)]
        if is_own(outcome.event) or (undone_here and not outcome.stands):
            inspection.outcomes.append(outcome)
            outcome.stand_ins = reverts.stand_ins(outcome.event) if to_restore else set()
    return inspection


def _needs_past(event: Event) -> bool:
    """Whether an event could revert or repair something from before the change."""
    if event.step.is_merge:
        return bool(event.difference.lost)
    return event.is_fault or bool(event.difference.inserted)


def _undoes_last_change(event: Event, history: History, store: Store) -> bool:
    """Undoing a truncation is a plain append. Appends must stay cheap, so only one change is looked at."""
    difference = event.difference
    if event.step.is_merge or not difference.added:
        return False
    try:
        last = history.last_settled_step(event.path)
        before = Timeline(history, store, [last], no_progress).events if last else []
    except CannotCheck:
        return False
    return any(earlier.difference.lost.held_in([difference.added]) for earlier in before)


def _standing(inspection: Inspection) -> int:
    return sum(len(outcome.lost) + len(outcome.moved) for outcome in inspection.outcomes)
