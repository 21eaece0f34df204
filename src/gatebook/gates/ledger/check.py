"""The ledger gate's findings, put together for each ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from gatebook.gates.ledger import discovery, losses, rules
from gatebook.gates.ledger.discovery import LedgerJob
from gatebook.gates.ledger.inspection import Inspection, inspect
from gatebook.gates.ledger.store import Store
from gatebook.gates.ledger.timeline import Event, births
from gatebook.gates.ledger.validation import Flaw, Validation
from gatebook.git import paths
from gatebook.git.history import UNCOMMITTED, History
from gatebook.git.tree import Kind
from gatebook.model import Finding, Mode, Result, Severity, State
from gatebook.readers import jsonl

_MAX_FINDINGS_PER_RULE = 20
_OLD_LINE_HINT = (
    "Old lines never block. A line that is not a row may be mended; correct a row by appending another."
)


def check(job: LedgerJob, subjects: Sequence[str]) -> Iterator[Result]:
    store, history, head = Store(job), job.change.history, job.change.head
    inspection = inspect(job, history, store) if history else Inspection([], [])
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in _of_history(job, history, store, inspection) if history else ():
        by_path[finding.path].append(finding)
    commits = Counter(path for path, _ in {(event.path, event.commit) for event in inspection.events})
    ignored = discovery.ignored(job)
    for path in subjects:
        # A ledger answers for what happened to it under names that are not being reported.
        former = sorted(store.names(path).difference(subjects))
        findings = [finding for name in (*former, path) for finding in by_path.pop(name, [])]
        validation = Validation(job, store, path)
        if not any(finding.rule in (rules.DELETED.id, rules.TOO_LARGE.id) for finding in findings):
            findings += validation.file_findings()
        findings += _of_rows(path, validation.flaws(), inspection)
        if path in ignored:
            findings += _of_ignoring(job, path, ignored[path])
        metrics = {"lines": jsonl.line_count(validation.content), "commits": commits[path]}
        inputs = (path,) if head.kind(path) is Kind.FILE else ()
        yield Result("ledger", path, tuple(findings), metrics=metrics, inputs=inputs)


def _of_history(job: LedgerJob, history: History, store: Store, inspection: Inspection) -> Iterator[Finding]:
    for step, path in inspection.oversized:
        commit = None if step.commit.id == UNCOMMITTED else step.commit.id
        yield rules.TOO_LARGE.finding(
            path, None, "the ledger is over 512 MiB, and was not compared", commit=commit
        )
    for outcome in inspection.outcomes:
        yield from losses.findings(outcome, history)
    for event, group in groupby(inspection.repaired, key=lambda repair: repair[0]):
        lines = [line for _, line in group]
        yield losses.at(
            rules.REPAIRED,
            event,
            lines[0].number,
            f"{losses.were(lines)} refused by the gate, and then mended or removed",
        )
    reported: set[bytes] = set()
    for event in inspection.events:
        yield from _of_harmless(job, event, store, inspection)
        non_rows = {
            line.text: line for line in event.difference.removed_non_rows if line.text not in reported
        }
        if in_base := store.held(job.change.base, event.path, non_rows):
            reported |= in_base
            message = (
                "a line that is not a row was"
                if len(in_base) == 1
                else f"{len(in_base):,} lines that are not rows were"
            )
            line = min(non_rows[text].number for text in in_base)
            yield losses.at(rules.LINE_REMOVED, event, line, f"{message} mended or removed")


def _of_harmless(job: LedgerJob, event: Event, store: Store, inspection: Inspection) -> Iterator[Finding]:
    difference = event.difference
    if copies := difference.removed_duplicates:
        yield losses.at(
            rules.DUPLICATE_REMOVED, event, copies[0].number, f"a copy of {losses.rows(copies)} was removed"
        )
    if difference.reencoded:
        message = "line ends or a byte order mark changed, from this line on"
        yield losses.at(rules.REENCODED, event, difference.reencoded, message)
    excused = (
        inspection.restored.union(line.text for _, line in inspection.repaired) if difference.inserted else ()
    )
    inserted = [line for line in difference.inserted if line.text not in excused]
    # Each side of a merge sees the other's rows as inserted; one note says it.
    if inserted and event.step.parent == event.step.commit.parents[0]:
        strict = not event.step.is_merge and any(entry.strict for entry in store.entries(event.path))
        message = f"{losses.were(inserted)} added before the end"
        # An audit blocks only on what was lost, and cannot tell an insertion from a squash.
        if_strict = Severity.WARNING if job.change.mode is Mode.AUDIT else Severity.ERROR
        severity, message = (if_strict, f"{message} of a `strict` ledger") if strict else (None, message)
        yield losses.at(rules.INSERTED, event, inserted[0].number, message, severity)


def _of_rows(path: str, flaws: Iterator[Flaw], inspection: Inspection) -> Iterator[Finding]:
    shown: list[Flaw] = []
    counts: Counter[tuple[str, bool]] = Counter()
    for flaw in flaws:
        # A row that comes back was accepted once, though it may not stand beside its own forgery.
        if flaw.line.text in inspection.restored and flaw.problem.rule is not rules.NOT_UNIQUE:
            flaw = flaw._replace(is_new=False)
        counts[flaw.problem.rule.id, flaw.is_new] += 1
        if counts[flaw.problem.rule.id, flaw.is_new] <= _MAX_FINDINGS_PER_RULE:
            shown.append(flaw)
    own = [event for event in inspection.events if event.heir == path and event.commit != UNCOMMITTED]
    born = births(own, {flaw.line.text for flaw in shown if flaw.is_new})
    last = {(flaw.problem.rule.id, flaw.is_new): flaw for flaw in shown}
    for flaw in shown:
        (line, (rule, message, hint), is_new), kind = flaw, (flaw.problem.rule.id, flaw.is_new)
        if last[kind] is flaw and counts[kind] > _MAX_FINDINGS_PER_RULE:
            message += f" (and {counts[kind] - _MAX_FINDINGS_PER_RULE:,} later lines break this rule too)"
        commit = born[line.text][-1].commit if born[line.text] else None
        finding = rule.finding(path, line.number, message, hint=hint, commit=commit)
        yield finding if is_new else replace(finding, state=State.EXISTING, hint=_OLD_LINE_HINT)


def _of_ignoring(job: LedgerJob, path: str, place: tuple[str, int] | None) -> Iterator[Finding]:
    change = job.change
    example = discovery.sample(path)
    named = any(entry.covers(example) or entry.covers(path) for entry in job.settings.named)
    hint = f"Add `!/{path}` to .gitignore, and commit the ledger."
    if place is None:
        hint += " The line that ignores it is in .git/info/exclude or in your global ignore file."
    elif paths.parent(path) != paths.ROOT:
        hint += f" If a line ignores its whole folder, make that `{paths.parent(path)}/*`."
    file, line = place or (path, None)
    finding = rules.IGNORED.finding(
        file,
        line,
        f"git ignores the ledger `{path}`, so nothing protects its rows",
        hint=hint,
        severity=None if named else Severity.WARNING,
    )
    is_old = not change.checks_everything and discovery.was_ignored(job, path)
    yield replace(finding, state=State.EXISTING) if is_old else finding
