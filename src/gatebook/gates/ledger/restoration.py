"""The content that would make each ledger whole again."""

import io
from collections import defaultdict
from collections.abc import Collection

from gatebook.gates.ledger import edits
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.inspection import inspect
from gatebook.gates.ledger.reverts import Outcome
from gatebook.gates.ledger.store import Store, content, stand_in
from gatebook.git.tree import Kind
from gatebook.readers import jsonl


def restorations(job: LedgerJob, subjects: Collection[str]) -> dict[str, bytes]:
    """New content by path: lost rows back in their places, edits undone, and every other line kept."""
    history, head, store = job.change.history, job.change.head, Store(job)
    restored: dict[str, bytes] = {}
    for outcome in reversed(inspect(job, history, store).outcomes) if history else ():
        event = outcome.event
        names = [event.heir, *sorted(store.names(event.path))]
        path = next(filter(head.kind, names), event.heir)
        if history and outcome.stands and any(name in subjects for name in names):
            current = restored.get(path, content(head, path))
            reference = content(history.tree(event.step.parent), event.path)
            restored[path] = _undo(outcome, reference, b"" if stand_in(Kind.FILE, current) else current)
    return {path: data for path, data in restored.items() if data != content(head, path)}


def _undo(outcome: Outcome, reference: bytes, current: bytes) -> bytes:
    replacements = outcome.event.difference.replacements
    lost = {line.text for line in outcome.lost}
    edited = {
        replacements[row]
        for row in lost
        if replacements.get(row) in outcome.stand_ins and edits.is_edit(row, replacements[row])
    }
    moved = [] if outcome.event.step.is_merge else outcome.moved
    displaced = jsonl.held(current, {line.text for line in (*moved, *outcome.misplaced)})
    kept = [(text, raw) for text, raw in _raw_lines(current) if text not in edited and text not in displaced]
    present = {text for text, _ in kept}

    following: dict[bytes | None, list[bytes]] = defaultdict(list)
    anchor = None
    for text, raw in _raw_lines(reference):
        if text and text in present:
            anchor = text
        elif text in lost or text in displaced:
            following[anchor].append(raw)
    lines = following.pop(None, [])
    for text, raw in kept:
        lines += [raw, *following.pop(text, ())]
    return b"".join(lines)


def _raw_lines(data: bytes) -> list[tuple[bytes, bytes]]:
    """Each line as it is compared, and as it is stored, with a final newline."""
    return [(jsonl.bare(raw), raw if raw.endswith(b"\n") else raw + b"\n") for raw in io.BytesIO(data)]
