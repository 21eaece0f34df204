"""What a reviewer sees of a change's outcomes."""

import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gatebook.formats.jsonl import Line
from gatebook.model import Metric, Table
from gatebook.outcomes import rules
from gatebook.outcomes.patterns import Pattern
from gatebook.outcomes.recent import Entry
from gatebook.rows.row_rules import Problem
from gatebook.wording import clipped

_MAX_ROWS = 25
_MAX_CELL = 100
_OUTCOMES = ("success", "partial", "failed")
_REMARKS = {rules.INVALID_ROW.id: "invalid", rules.UNEARNED_SUCCESS.id: "unearned"}


class Judged(NamedTuple):
    line: Line
    entry: Entry
    problems: Sequence[Problem]

    @property
    def remark(self) -> str | None:
        return next((_REMARKS[p.rule.id] for p in self.problems if p.rule.id in _REMARKS), None)


class Summary:
    """The counts of the new rows, and the few that are shown. A million rows would not fit in memory."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._ranked: list[Judged] = []

    def add(self, row: Judged) -> None:
        self._counts[row.remark or row.entry.outcome] += 1
        bisect.insort(self._ranked, row, key=_rank)
        del self._ranked[:-_MAX_ROWS]

    def table(self) -> Table:
        shown = sorted(self._ranked, key=lambda row: row.line.number)
        columns = ("Agent", "Task", "Outcome", "Confidence", "Blockers")
        return Table("Outcomes added", columns, tuple(map(_cells, shown)), self._counts.total() - len(shown))

    def metrics(self, patterns: Sequence[Pattern]) -> dict[str, Metric]:
        kinds = {kind: self._counts[kind] for kind in (*_OUTCOMES, "unearned", "invalid")}
        return {"added": self._counts.total(), **kinds, "patterns": len(patterns)}


def _rank(row: Judged) -> tuple[bool, bool, int]:
    """Where they do not all fit, clean successes are the first to go, and then the oldest."""
    return bool(row.remark), row.entry.outcome != "success", row.line.number


def of_patterns(patterns: Sequence[Pattern]) -> Table:
    rows = tuple(
        (short(p.agent), f"{p.failures} of the last {p.among}", ", ".join(p.blockers), p.advice)
        for p in patterns[:_MAX_ROWS]
    )
    return Table(
        "Failure patterns", ("Agent", "Failed", "Blocker", "Advice"), rows, len(patterns) - len(rows)
    )


def short(text: str) -> str:
    return clipped(" ".join(text.split()), _MAX_CELL)


def _cells(row: Judged) -> tuple[str, ...]:
    entry = row.entry
    outcome = f"{entry.outcome} ({row.remark})" if row.remark else entry.outcome
    confidence = "" if entry.confidence is None else str(entry.confidence)
    return tuple(map(short, (entry.agent, entry.task, outcome, confidence, ", ".join(entry.blockers))))
