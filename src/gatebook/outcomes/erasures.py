"""Bad news that went missing under cover of a repair. The ledger gate guards every other row."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from gatebook import digests
from gatebook.formats import jsonl
from gatebook.formats.text import quoted
from gatebook.model import Finding, Severity
from gatebook.outcomes import rules
from gatebook.outcomes.recent import Entry
from gatebook.rows.faults import Inspection

# For each kind of bad news, the outcomes that its mended row may have.
_NO_BETTER = {"failed": ("failed",), "partial": ("failed", "partial")}


def findings(path: str, inspection: Inspection) -> Iterator[Finding]:
    """Yield the rejected failures that no row of the change stands for at head, whatever rejected them."""
    lost = {
        (text, entry): event
        for event, text in inspection.mended_lines()
        for entry in map(Entry.of, jsonl.salvaged(text))
        if event.path == path and entry.outcome in _NO_BETTER
    }
    if not lost:
        return
    written = {text for event in inspection.events for text in jsonl.texts(event.difference.added)}
    head = inspection.history.tree(inspection.history.tip)
    standing = inspection.ledgers.held(head, path, written | {text for text, _ in lost})
    outcomes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for entry in (Entry.of(row) for text in standing for row in jsonl.salvaged(text)):
        for mark in _marks(entry):
            outcomes[mark].add(entry.outcome)
    for (text, entry), event in lost.items():
        # Rows of one second can be about several tasks, so the time counts only where the task is not found.
        now = next(filter(None, (outcomes[mark] for mark in _marks(entry))), set())
        if not now and (replacement := event.difference.replacements.get(text)) in standing:
            now = {Entry.of(jsonl.lenient(replacement) or {}).outcome}
        if now.isdisjoint(_NO_BETTER[entry.outcome]):
            came = (Entry.of(jsonl.lenient(new) or {}) for new in jsonl.texts(event.difference.added))
            is_replaced = now or any(new.agent == entry.agent and new.outcome == "success" for new in came)
            fate = "was mended into a better outcome" if is_replaced else "was removed, not mended"
            finding = rules.FAILURE_ERASED.finding(
                path,
                None,
                f"a rejected `{entry.outcome}` row of {quoted(entry.agent)} {fate}",
                commit=event.commit_id,
                severity=None if is_replaced else Severity.APPROVE,
                digests=(digests.of(rules.FAILURE_ERASED.id, text),),
            )
            yield replace(finding, is_about_commits=True)


def _marks(entry: Entry) -> list[tuple[str, str]]:
    """Return what tells a mended row for the same one: its task, or else its time."""
    return [(name, value) for name, value in (("task", entry.task), ("ts", entry.ts)) if value]
