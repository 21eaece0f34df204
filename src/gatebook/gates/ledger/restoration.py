"""The content that would make each ledger whole again."""

import io
from collections import defaultdict
from collections.abc import Collection

from gatebook.gates import digests
from gatebook.gates.ledger import edits, rules, wording
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.inspection import inspect
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.reverts import Outcome
from gatebook.gates.ledger.store import Store, content, stand_in
from gatebook.git.tree import Kind
from gatebook.model import Rule
from gatebook.readers import jsonl


def restorations(job: LedgerJob, subjects: Collection[str]) -> dict[str, bytes]:
    """New content by path: lost rows back in their places, edits undone, and every other line kept."""
    history, head, store = job.change.history, job.change.head, Store(job)
    if history is None:
        return {}
    restored: dict[str, bytes] = {}

    def current(path: str) -> bytes:
        data = restored.get(path, content(head, path))
        return b"" if stand_in(Kind.FILE, data) else data

    for outcome in reversed(inspect(job, history, store, to_restore=True).outcomes):
        event = outcome.event
        outcome.lost = _unwaived(outcome, rules.ROW_REMOVED, outcome.lost, job)
        outcome.moved = _unwaived(outcome, rules.REORDERED, outcome.moved, job)
        names, kin = [event.heir, *sorted(store.names(event.path))], sorted(store.kin(event.path))
        if outcome.stands and any(name in subjects for name in kin):
            # An edit is undone where the edited row is now, which may be an archive.
            edited_in = [name for name in kin if jsonl.held(current(name), outcome.stand_ins)]
            path = next(filter(head.kind, [*edited_in, *names]), event.heir)
            restored[path] = _undo(
                outcome, content(history.tree(event.step.parent), event.path), current(path)
            )
    return {path: data for path, data in restored.items() if data != content(head, path)}


def _unwaived(outcome: Outcome, rule: Rule, lines: Lines, job: LedgerJob) -> Lines:
    """What was redacted on purpose stays out."""
    waived = job.settings.waived.get(outcome.event.path, ())
    return Lines(
        line for line in lines if not digests.is_waived(wording.digest(rule, outcome.event, line), waived)
    )


def _undo(outcome: Outcome, reference: bytes, current: bytes) -> bytes:
    replacements = outcome.event.difference.replacements
    lost = {line.text for line in outcome.lost}
    edited = {
        replacements[row]
        for row in lost
        if replacements.get(row) in outcome.stand_ins and edits.is_edit(row, replacements[row])
    }
    moved = () if outcome.event.step.is_merge else outcome.moved
    displaced = jsonl.held(current, {line.text for line in (*moved, *outcome.misplaced)})
    kept = [
        (text, raw)
        for text, raw in _raw_lines(_unglued(current, lost))
        if text not in edited and text not in displaced
    ]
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


def _unglued(data: bytes, rows: Collection[bytes]) -> bytes:
    """A row with no final newline is lost when the next is appended to its line. Part the two."""
    return b"".join(
        raw.replace(b"}{", b"}\n{", 1) if b"}{" in text and text[: text.index(b"}{") + 1] in rows else raw
        for text, raw in _raw_lines(data)
    )


def _raw_lines(data: bytes) -> list[tuple[bytes, bytes]]:
    """Each line as it is compared, and as it is stored, with a final newline."""
    return [(jsonl.bare(raw), raw if raw.endswith(b"\n") else raw + b"\n") for raw in io.BytesIO(data)]
