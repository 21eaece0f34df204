"""Findings for rows that were lost or moved. They name fields and lines, never a row's values."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gatebook.gates.ledger import edits, moves, rules
from gatebook.gates.ledger.reverts import Outcome
from gatebook.gates.ledger.store import content, stand_in
from gatebook.gates.ledger.timeline import Event
from gatebook.git.history import UNCOMMITTED, History
from gatebook.model import Finding, Rule, Severity
from gatebook.readers.jsonl import Line

_MAX_FINDINGS_PER_FAULT = 10
_MAX_FIELDS = 6
_UNCOMMITTED_HINT = (
    "Restore the ledger with `gatebook fix`, which keeps the new rows, and stage it. To correct a row, "
    "append one that says so. Rows in HEAD are protected even from `git commit --amend`."
)


def at(rule: Rule, event: Event, line: int | None, message: str, severity: Severity | None = None) -> Finding:
    if event.commit != UNCOMMITTED:
        return rule.finding(event.path, line, message, commit=event.commit, severity=severity)
    cannot_revert = rule in (rules.ROW_EDITED, rules.ROW_REMOVED, rules.DELETED, rules.REORDERED)
    return rule.finding(
        event.path, line, message, hint=_UNCOMMITTED_HINT if cannot_revert else None, severity=severity
    )


def rows(lines: Sequence[Line]) -> str:
    """`this row`, or how many and where."""
    if len(lines) == 1:
        return "this row"
    first, last = lines[0].number, lines[-1].number
    span = (
        f"lines {first} to {last}" if last - first + 1 == len(lines) else f"between lines {first} and {last}"
    )
    return f"{len(lines):,} rows ({span})"


def were(lines: Sequence[Line]) -> str:
    return f"{rows(lines)} {'was' if len(lines) == 1 else 'were'}"


def findings(outcome: Outcome, history: History) -> Iterator[Finding]:
    event = outcome.event
    if outcome.lost:
        yield from _lost(event, outcome.lost, history)
    if outcome.moved:
        rule = rules.MERGE_REORDERED if event.step.is_merge else rules.REORDERED
        yield at(rule, event, outcome.moved[0].number, f"{were(outcome.moved)} moved out of order")
    if outcome.misplaced:
        message = f"{were(outcome.misplaced)} removed, and later put back in another place"
        yield at(rules.REORDERED, event, outcome.misplaced[0].number, message)
    if outcome.returned and not outcome.stands:
        harmed = event.difference.lost or event.difference.moved
        undone = outcome.undone_by[-1].commit if outcome.undone_by else None
        by = (
            "this change"
            if undone == UNCOMMITTED
            else f"commit {undone[:10]}"
            if undone
            else "a later commit"
        )
        yield at(
            rules.REVERTED, event, harmed[0].number, f"{were(harmed)} lost or changed, and put back by {by}"
        )


def _lost(event: Event, lost: Sequence[Line], history: History) -> Iterator[Finding]:
    tree = history.tree(event.commit)
    kind = tree.kind(event.heir)
    replaced_by = stand_in(kind, content(tree, event.heir))
    count = "its 1 row" if len(lost) == 1 else f"its {len(lost):,} rows"
    if event.step.is_merge:
        message = f"the merge drops {rows(lost)} of its parent {(event.step.parent or '')[:10]}"
        edited = [_edit(event, line) for line in lost[:_MAX_FINDINGS_PER_FAULT]]
        fields = list(dict.fromkeys(field for names in edited for field in names or ()))
        yield at(
            rules.MERGE_DROPPED, event, lost[0].number, message + (f"; {_changed(fields)}" if fields else "")
        )
    elif replaced_by:
        yield at(
            rules.DELETED, event, lost[0].number, f"the ledger was replaced by {replaced_by}, losing {count}"
        )
    elif kind is None:
        how = (
            "renamed, though it is read by this name"
            if moves.is_read_by_name(event.path)
            else "moved out of its policy entry"
        )
        yield at(rules.DELETED, event, lost[0].number, f"the ledger was deleted or {how}, losing {count}")
    else:
        yield from _row_by_row(event, lost)


def _row_by_row(event: Event, lost: Sequence[Line]) -> Iterator[Finding]:
    """One finding for each run of neighbouring rows that met the same fate."""
    runs = groupby(
        enumerate(lost), key=lambda numbered: (numbered[1].number - numbered[0], _edit(event, numbered[1]))
    )
    done = 0
    for shown, ((_, fields), run) in enumerate(runs):
        if shown == _MAX_FINDINGS_PER_FAULT:
            yield at(
                rules.ROW_EDITED, event, lost[done].number, f"{were(lost[done:])} also edited or removed"
            )
            return
        lines = [line for _, line in run]
        done += len(lines)
        if fields is None:
            yield at(rules.ROW_REMOVED, event, lines[0].number, f"{were(lines)} removed")
        else:
            how = (
                f"edited: {_changed(fields)}"
                if fields
                else "reformatted: the values are the same, the bytes are not"
            )
            yield at(rules.ROW_EDITED, event, lines[0].number, f"{were(lines)} {how}")


def _edit(event: Event, line: Line) -> list[str] | None:
    """The fields that changed, or None if the row is simply gone."""
    replacement = event.difference.replacements.get(line.text)
    if replacement is None:
        return None
    return edits.changed_fields(line.text, replacement)


def _changed(fields: Sequence[str]) -> str:
    more = len(fields) - _MAX_FIELDS
    names = ", ".join(f"`{name[:60]}`" for name in fields[:_MAX_FIELDS])
    return f"{names}{f' and {more} more fields' if more > 0 else ''} changed"
