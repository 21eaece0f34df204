"""Bad news that went missing under cover of a repair. The ledger gate guards every other row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gatebook.gates import digests
from gatebook.gates.ledger.store import content
from gatebook.gates.ledger.timeline import Event
from gatebook.gates.outcomes import rules
from gatebook.gates.outcomes.claims import Claims
from gatebook.gates.outcomes.recent import Entry
from gatebook.git.history import UNCOMMITTED, History
from gatebook.model import Finding, Severity
from gatebook.readers import jsonl
from gatebook.readers.text import quoted

# For each kind of bad news, the outcomes that its mended row may have.
_NO_BETTER = {"failed": ("failed",), "partial": ("failed", "partial")}


def findings(
    path: str, history: History, events: Sequence[Event], claims: Claims, head: Iterable[bytes]
) -> Iterator[Finding]:
    """`head` gives the ledgers' content as the change leaves it."""
    lost = {
        line.text: (event, entry)
        for event in events
        for line in event.difference.lost
        if (entry := Entry.of(jsonl.lenient(line.text) or {})).outcome in _NO_BETTER
        and claims.rejects(line.text)
    }
    if not lost:
        return
    arrived = {line.text for event in events for line in jsonl.lines(event.difference.added)}
    standing = set().union(*(jsonl.held(data, arrived | set(lost)) for data in head))
    outcomes: dict[str, set[str]] = defaultdict(set)
    for heir in (Entry.of(jsonl.lenient(text) or {}) for text in standing):
        for mark in filter(None, (heir.ts, heir.task)):
            outcomes[mark].add(heir.outcome)
    published = (content(history.tree(commit), path) for commit in history.published)
    guarded = standing.union(*(jsonl.held(data, lost) for data in published))
    for text, (event, entry) in lost.items():
        now = outcomes[entry.ts] | outcomes[entry.task]
        if text not in guarded and now.isdisjoint(_NO_BETTER[entry.outcome]):
            fate = "was mended into a better outcome" if now else "was removed, not mended"
            yield rules.FAILURE_ERASED.finding(
                path,
                None,
                f"a rejected `{entry.outcome}` row of {quoted(entry.agent)} {fate}",
                commit=None if event.commit == UNCOMMITTED else event.commit,
                severity=None if now else Severity.WARNING,
                digests=(digests.of(rules.FAILURE_ERASED.id, text),),
            )
