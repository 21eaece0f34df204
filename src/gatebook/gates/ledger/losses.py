"""Findings for rows that were lost or moved."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from gatebook.gates.ledger import edits, moves, rules
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.reverts import Outcome
from gatebook.gates.ledger.store import content, stand_in
from gatebook.gates.ledger.timeline import Event
from gatebook.gates.ledger.wording import about, rows, were
from gatebook.git.history import UNCOMMITTED, History
from gatebook.model import Finding
from gatebook.readers.jsonl import Line

_MAX_FINDINGS_PER_FAULT = 10
_MAX_FIELDS = 6


def findings(outcome: Outcome, history: History) -> Iterator[Finding]:
    event = outcome.event
    if outcome.lost:
        yield from _lost(event, outcome.lost, history)
    if outcome.moved:
        rule = rules.MERGE_REORDERED if event.step.is_merge else rules.REORDERED
        yield about(rule, event, outcome.moved, f"{were(outcome.moved)} moved out of order")
    if outcome.misplaced:
        message = f"{were(outcome.misplaced)} removed, and later put back in another place"
        yield about(rules.REORDERED, event, outcome.misplaced, message)
    if outcome.returned and not outcome.stands:
        harmed = event.difference.lost or event.difference.moved
        yield about(
            rules.REVERTED,
            event,
            harmed,
            f"{were(harmed)} lost or changed, and put back by {_undoer(outcome)}",
        )


def _undoer(outcome: Outcome) -> str:
    if not outcome.undone_by:
        return "a later commit"
    commit = outcome.undone_by[-1].commit
    return "this change" if commit == UNCOMMITTED else f"commit {commit[:10]}"


def _lost(event: Event, lost: Lines, history: History) -> Iterator[Finding]:
    tree = history.tree(event.commit)
    kind = tree.kind(event.heir)
    losing = "losing its 1 row" if len(lost) == 1 else f"losing its {len(lost):,} rows"
    if event.step.is_merge:
        message = f"the merge drops {rows(lost)} of its parent {(event.step.parent or '')[:10]}"
        edited = [_edit(event, line) for line in islice(lost, _MAX_FINDINGS_PER_FAULT)]
        fields = list(dict.fromkeys(field for names in edited for field in names or ()))
        yield about(rules.MERGE_DROPPED, event, lost, f"{message}; {_changed(fields)}" if fields else message)
    elif replaced_by := stand_in(kind, content(tree, event.heir)):
        yield about(rules.DELETED, event, lost, f"the ledger was replaced by {replaced_by}, {losing}")
    elif kind is None:
        by_name = moves.is_read_by_name(event.path)
        how = "renamed, though it is read by this name" if by_name else "moved out of its policy entry"
        yield about(rules.DELETED, event, lost, f"the ledger was deleted or {how}, {losing}")
    else:
        yield from _row_by_row(event, lost)


def _row_by_row(event: Event, lost: Lines) -> Iterator[Finding]:
    """One finding for each run of neighbouring rows that met the same fate."""

    def fate(position: int) -> tuple[int, list[str] | None]:
        line = lost[position]
        return line.number - position, _edit(event, line)

    for shown, ((_, fields), run) in enumerate(groupby(range(len(lost)), key=fate)):
        if shown == _MAX_FINDINGS_PER_FAULT:
            rest = lost.pick(range(next(run), len(lost)))
            rule = rules.ROW_REMOVED if fields is None else rules.ROW_EDITED
            yield about(rule, event, rest, f"{were(rest)} also edited or removed")
            return
        lines = lost.pick(run)
        if fields is None:
            yield about(rules.ROW_REMOVED, event, lines, f"{were(lines)} removed")
        elif fields:
            yield about(rules.ROW_EDITED, event, lines, f"{were(lines)} edited: {_changed(fields)}")
        else:
            yield about(rules.ROW_EDITED, event, lines, f"{were(lines)} reformatted, with the same values")


def _edit(event: Event, line: Line) -> list[str] | None:
    """The fields that changed, or None if the row is simply gone."""
    replacement = event.difference.replacements.get(line.text)
    return None if replacement is None else edits.changed_fields(line.text, replacement)


def _changed(fields: Sequence[str]) -> str:
    more = len(fields) - _MAX_FIELDS
    names = ", ".join(f"`{name[:60]}`" for name in fields[:_MAX_FIELDS])
    return f"{names}{f' and {more} more fields' if more > 0 else ''} changed"
