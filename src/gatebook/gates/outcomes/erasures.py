"""Bad news that went missing under cover of a repair. The ledger gate guards every other row."""

from collections.abc import Iterable, Iterator, Sequence

from gatebook.gates import digests
from gatebook.gates.ledger.store import content
from gatebook.gates.ledger.timeline import Event
from gatebook.gates.outcomes import rules
from gatebook.gates.outcomes.claims import Claims
from gatebook.gates.outcomes.recent import Entry
from gatebook.git.history import UNCOMMITTED, History
from gatebook.model import Finding
from gatebook.readers import jsonl

# For each kind of bad news, the outcomes that its mended row may have.
_NO_BETTER = {"failed": ("failed",), "partial": ("failed", "partial")}


def findings(
    path: str, history: History, events: Sequence[Event], claims: Claims, head: Iterable[bytes]
) -> Iterator[Finding]:
    """`head` gives the ledgers' content as the change leaves it."""
    lost = {
        line.text: (event, line, entry)
        for event in events
        for line in event.difference.lost
        if (entry := Entry.of(jsonl.lenient(line.text) or {})).outcome in _NO_BETTER
        and claims.rejects(line.text)
    }
    if not lost:
        return
    arrived = {line.text for event in events for line in jsonl.lines(event.difference.added)}
    standing = set().union(*(jsonl.held(data, arrived | set(lost)) for data in head))
    heirs = {
        (mark, entry.outcome)
        for entry in (Entry.of(jsonl.lenient(text) or {}) for text in standing)
        for mark in (entry.ts, entry.task)
    }
    published = (content(history.tree(commit), path) for commit in history.published)
    guarded = standing.union(*(jsonl.held(data, lost) for data in published))
    for text, (event, line, entry) in lost.items():
        marks = [mark for mark in (entry.ts, entry.task) if mark]
        is_mended = any((mark, outcome) in heirs for mark in marks for outcome in _NO_BETTER[entry.outcome])
        if marks and not is_mended and text not in guarded:
            message = (
                f"the `{entry.outcome}` row on line {line.number} is gone, and no row as bad replaces it"
            )
            commit = None if event.commit == UNCOMMITTED else event.commit
            digest = digests.of(rules.FAILURE_ERASED.id, text)
            yield rules.FAILURE_ERASED.finding(path, None, message, commit=commit, digests=(digest,))
