"""Everything that a change's commits did to its ledgers, as findings."""

from collections.abc import Iterator
from itertools import groupby

from gatebook.gates import digests
from gatebook.gates.ledger import losses, rules
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.inspection import Inspection
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.store import Store
from gatebook.gates.ledger.timeline import Event
from gatebook.gates.ledger.wording import about, rows, were
from gatebook.git.history import UNCOMMITTED, History
from gatebook.model import Finding, Mode, Severity
from gatebook.readers.jsonl import Line


def findings(job: LedgerJob, history: History, store: Store, inspection: Inspection) -> Iterator[Finding]:
    for step, change in inspection.oversized:
        yield rules.TOO_LARGE.finding(
            change.path,
            None,
            "the ledger is over 512 MiB, and was not compared",
            commit=None if step.commit.id == UNCOMMITTED else step.commit.id,
            digests=(digests.of(*(entry.id for entry in (change.old, change.new) if entry)),),
        )
    for outcome in inspection.outcomes:
        yield from losses.findings(outcome, history)
    for event, group in groupby(inspection.repaired, key=lambda repair: repair[0]):
        lines = Lines(line for _, line in group)
        yield about(
            rules.REPAIRED, event, lines, f"{were(lines)} refused by the gate, and then mended or removed"
        )
    excused = inspection.restored.union(line.text for _, line in inspection.repaired)
    told: set[bytes] = set()
    for event in inspection.events:
        yield from _tidying(event)
        yield from _insertions(job, store, event, excused)
        yield from _mended_lines(job, store, event, told)


def _tidying(event: Event) -> Iterator[Finding]:
    if copies := event.difference.removed_duplicates:
        yield about(rules.DUPLICATE_REMOVED, event, copies, f"a copy of {rows(copies)} was removed")
    if first := event.difference.reencoded:
        message = "line ends or a byte order mark changed, from this line on"
        yield about(rules.REENCODED, event, Lines([Line(first, b"")]), message)


def _insertions(job: LedgerJob, store: Store, event: Event, excused: set[bytes]) -> Iterator[Finding]:
    inserted = event.difference.inserted.without(excused)
    # Each side of a merge sees the other's rows as inserted; one note says it.
    if not inserted or event.step.parent != event.step.commit.parents[0]:
        return
    message = f"{were(inserted)} added before the end"
    if event.step.is_merge or not any(entry.strict for entry in store.entries(event.path)):
        yield about(rules.INSERTED, event, inserted, message)
        return
    # After the merge, an insertion cannot be told from a squash.
    may_be_squash = job.change.mode is Mode.AUDIT or job.change.landed
    severity = Severity.WARNING if may_be_squash else Severity.ERROR
    yield about(rules.INSERTED, event, inserted, f"{message} of a `strict` ledger", severity)


def _mended_lines(job: LedgerJob, store: Store, event: Event, told: set[bytes]) -> Iterator[Finding]:
    if lines := store.held(job.change.base, event.path, event.difference.removed_non_rows.without(told)):
        told.update(lines.texts())
        what = (
            "a line that is not a row was"
            if len(lines) == 1
            else f"{len(lines):,} lines that are not rows were"
        )
        yield about(rules.LINE_REMOVED, event, lines, f"{what} mended or removed")
