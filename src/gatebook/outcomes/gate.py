"""The outcomes gate's findings and tables, put together for each ledger."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from gatebook import digests
from gatebook.engine.gate import Job
from gatebook.formats import jsonl
from gatebook.formats.errors import Unreadable
from gatebook.formats.jsonl import Line
from gatebook.git.tree import Kind
from gatebook.model import Finding, Result, State
from gatebook.outcomes import erasures, patterns, recent, row_findings, rules, tables
from gatebook.outcomes.claims import Claims
from gatebook.outcomes.patterns import Pattern
from gatebook.outcomes.settings import LEDGERS, OutcomesSettings, holds_outcomes
from gatebook.outcomes.tables import Judged, Summary
from gatebook.rows import new_rows
from gatebook.rows.faults import inspect_files
from gatebook.rows.new_rows import SMALL_LEDGER_BYTES, NewLines

_OLD_ROW_HINT = "Old rows never block, and stay as they are. To correct one, append another."


class _Failures:
    """The new rows that could take part in a pattern."""

    def __init__(self) -> None:
        self.agents: dict[str, None] = {}
        self.line_numbers: dict[bytes, int] = {}

    def add(self, row: Judged) -> None:
        if row.entry.agent and patterns.has_remedy(row.entry):
            self.agents[row.entry.agent] = None
            self.line_numbers[row.line.text] = row.line.number


def check(job: Job[OutcomesSettings], subjects: Sequence[str], touched: set[str]) -> Iterator[Result]:
    change, claims = job.change, Claims(job.settings, job.levels)
    inspection = inspect_files(change, job.ledgers, job.is_excluded, partial(holds_outcomes, job.ledgers))
    for path in subjects:
        events = [event for event in inspection.events if event.new_path == path] if inspection else []
        added = new_rows.of(change, path, sorted(touched))
        summary, failures = Summary(), _Failures()
        rows = _noted(_judged(path, added, claims), summary, failures)
        findings = list(row_findings.findings(path, rows, events))
        completed = list(_completed(path, added.data, failures))
        findings += (finding for _, finding in completed)
        findings += erasures.findings(path, inspection) if inspection else ()
        if change.checks_everything and len(added.data) <= SMALL_LEDGER_BYTES:
            findings += _old_debt(path, added, claims)
        found = [pattern for pattern, finding in completed if job.graded([finding])]
        yield Result(
            "outcomes",
            path,
            tuple(findings),
            metrics=summary.metrics(found),
            inputs=(path,) if change.head.kind(path) is Kind.FILE else (),
            tables=tuple(table for table in (summary.table(), tables.of_patterns(found)) if table.rows),
        )


def _judged(path: str, lines: Iterable[Line], claims: Claims) -> Iterator[Judged]:
    for line in lines:
        try:
            fields = jsonl.strict(line.text)
        except Unreadable:
            continue  # the ledger gate reports it
        # An archive may be shared with ledgers of other kinds.
        if path in LEDGERS or {"agent", "outcome"} <= fields.keys():
            yield Judged(line, recent.Entry.of(fields), claims.problems(fields))


def _noted(rows: Iterable[Judged], summary: Summary, failures: _Failures) -> Iterator[Judged]:
    for row in rows:
        summary.add(row)
        failures.add(row)
        yield row


def _completed(path: str, ledger: bytes, failures: _Failures) -> Iterator[tuple[Pattern, Finding]]:
    """The patterns in which a new row takes part, each at the last such row."""
    numbers = failures.line_numbers
    windows = recent.windows(io.BytesIO(ledger), failures.agents) if failures.agents else {}
    for agent, window in windows.items():
        for pattern in patterns.find([entry for _, entry in window]):
            if own := [text for text, entry in window if text in numbers and pattern.includes(entry)]:
                digest = digests.of(rules.PATTERN.id, agent, pattern.action, *own)
                line = numbers[own[-1]]
                finding = rules.PATTERN.finding(
                    path, line, pattern.message, hint=pattern.advice, key=pattern.action, digests=(digest,)
                )
                yield pattern, finding


def _old_debt(path: str, added: NewLines, claims: Claims) -> Iterator[Finding]:
    old = _judged(path, (line for line in jsonl.lines(added.data) if line.number not in added), claims)
    errors = (row._replace(problems=list(filter(claims.is_error, row.problems))) for row in old)
    for finding in row_findings.findings(path, errors, ()):
        yield replace(finding, state=State.EXISTING, hint=_OLD_ROW_HINT)
