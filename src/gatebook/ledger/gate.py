"""The ledger gate's findings, put together for each ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from gatebook.formats import jsonl
from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.tree import Kind
from gatebook.ledger import discovery, rules
from gatebook.ledger.discovery import LedgerJob
from gatebook.ledger.findings import HistoryFindings
from gatebook.ledger.validation import KeyPlaces, Validation
from gatebook.model import Finding, Result, Severity, State
from gatebook.rows.faults import Inspection
from gatebook.rows.store import Ledgers

_FEW_LEDGERS = 8


def check(job: LedgerJob, subjects: Sequence[str]) -> Iterator[Result]:
    change, ledgers = job.change, Ledgers(job.settings, job.is_excluded)
    head, inspection = change.head, None
    by_path: dict[str, list[Finding]] = defaultdict(list)
    if history := change.history:
        inspection = Inspection(change, history, ledgers, history.steps(job.settings.patterns), job.progress)
        for finding in HistoryFindings(change, inspection).all():
            by_path[finding.path].append(finding)
    events = inspection.events if inspection else ()
    commits = Counter(path for path, _ in {(event.path, event.commit) for event in events})
    ignored, linked, reported = discovery.ignored(job), discovery.linked(change), set(subjects)
    key_places = cache(partial(KeyPlaces, head)) if len(subjects) > _FEW_LEDGERS else None
    for path in subjects:
        # A ledger answers for what happened to it under names that are not being reported.
        former = sorted(ledgers.names(path) - reported)
        findings = [finding for name in (*former, path) for finding in by_path.pop(name, [])]
        validation = Validation(change, ledgers, inspection, path, key_places)
        if not any(finding.rule in (rules.DELETED.id, rules.TOO_LARGE.id) for finding in findings):
            findings += validation.file_findings()
        findings += validation.row_findings()
        if path in linked:
            message = f"a symlinked folder leads to {quoted(linked[path])}, where no gate guards the rows"
            hint = "Put a real folder in the symlink's place, or `exclude` the ledger's path in the policy."
            findings.append(rules.NOT_A_FILE.finding(path, None, message, hint=hint))
        if path in ignored:
            findings += _of_ignoring(job, path, ignored[path])
        metrics = {"lines": jsonl.line_count(validation.content), "commits": commits[path]}
        inputs = (path,) if head.kind(path) is Kind.FILE else ()
        yield Result("ledger", path, tuple(findings), metrics=metrics, inputs=inputs)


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
