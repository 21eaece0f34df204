"""A finding about some rows of an event. It names fields and lines, never a row's values."""

import shlex
from functools import partial

from gatebook.gates import digests
from gatebook.gates.ledger import rules
from gatebook.gates.ledger.packed import Lines
from gatebook.gates.ledger.timeline import Event
from gatebook.git.history import UNCOMMITTED
from gatebook.model import Finding, Rule, Severity
from gatebook.readers.jsonl import Line

_LOSSES = (rules.ROW_EDITED, rules.ROW_REMOVED, rules.DELETED, rules.MERGE_DROPPED)
_UNCOMMITTED_HINT = (
    "Restore the ledger with `gatebook fix`, which keeps new rows, and stage it. "
    "Rows in HEAD are protected even from `git commit --amend`."
)
_FORCED_HINT = "The force push discards commits that had these rows. Build on the branch's old tip instead."


def about(rule: Rule, event: Event, lines: Lines, message: str, severity: Severity | None = None) -> Finding:
    commit, hint = None if event.commit == UNCOMMITTED else event.commit, rule.hint
    if rule in (*_LOSSES, rules.REORDERED):
        if event.step.commit.is_forced:
            hint = _FORCED_HINT
        elif commit is None and not event.step.is_merge:
            hint = _UNCOMMITTED_HINT
        hint += f' If it is meant: `gatebook waive {rule.id} {shlex.quote(event.path)} --reason "..."`.'
    covered = digests.OnDemand(partial(digest, rule, event), lines)
    return rule.finding(
        event.path, lines[0].number, message, hint=hint, commit=commit, severity=severity, digests=covered
    )


def digest(rule: Rule, event: Event, line: Line) -> str:
    """All losses share one form, since a squash can turn one kind into another."""
    if rule in _LOSSES:
        return digests.of_loss(line.text, event.difference.replacements.get(line.text))
    return digests.of(rule.id, line.text, event.difference.follows.get(line.text, b""))


def rows(lines: Lines) -> str:
    """`this row`, or how many and where."""
    if len(lines) == 1:
        return "this row"
    first, last = lines[0].number, lines[-1].number
    if last - first + 1 == len(lines):
        return f"{len(lines):,} rows (lines {first} to {last})"
    return f"{len(lines):,} rows (between lines {first} and {last})"


def were(lines: Lines) -> str:
    return f"{rows(lines)} {'was' if len(lines) == 1 else 'were'}"
