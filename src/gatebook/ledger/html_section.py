"""The ledgers in the HTML report: each one's growth, with the place of each fault in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from markupsafe import Markup

from gatebook.engine.gate import Job
from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_LEDGER_BYTES, MIB
from gatebook.git.diffs import FileChange
from gatebook.git.history import History
from gatebook.git.tree import Kind
from gatebook.ledger import rules
from gatebook.model import Finding, Result, State
from gatebook.render.html.charts import Axis
from gatebook.render.html.overview import BLOCKED, NOT_AUDITED, Overview, Verdict
from gatebook.rows import records
from gatebook.rows.settings import LedgerSettings
from gatebook.wording import counted

_MOST_POINTS, _FEWEST_POINTS = 80, 8
_BYTES_TO_MEASURE = 256 * MIB
_MOST_CHARTS = 24
_MOST_MARKS = 40
_FAULTS = frozenset(
    rule.id
    for rule in (
        *(rules.ROW_EDITED, rules.ROW_REMOVED, rules.DELETED, rules.MERGE_DROPPED),
        *(rules.REORDERED, rules.REVERTED, rules.TOO_LARGE),
    )
)


class Version(NamedTuple):
    commit: str
    # None where there is no JSONL file.
    blob: str | None
    # How many record files the ledger has beside it.
    records: int = 0


class Point(NamedTuple):
    # Which of the ledger's versions it is, from 0.
    position: int
    commit: str
    lines: int


class Mainline:
    """Each ledger's versions along the first-parent chain, where a side branch shows as its merge."""

    def __init__(self, history: History, wanted: Sequence[str]) -> None:
        self._history = history
        self._landings = history.graph.landings(history.tip)
        self.versions: dict[str, list[Version]] = defaultdict(list)
        for step in history.steps(wanted):
            commit = step.commit
            if self._landings[commit.id][1] == commit.id and step.parent in (None, *commit.parents[:1]):
                for change in step.changes:
                    self._add(commit.id, change)

    def _add(self, commit: str, change: FileChange) -> None:
        path, old, new = change
        versions = self.versions[records.as_ledger(path)]
        _, blob, count = versions[-1] if versions else Version(commit, None)
        if records.ledger_of(path):
            count = max(count + bool(new) - bool(old), 0)
        else:
            blob = new.id if new and new.kind is Kind.FILE else None
        if versions and versions[-1].commit == commit:
            versions.pop()
        versions.append(Version(commit, blob, count))

    def position(self, path: str, commit: str) -> int:
        """Return the version that was current once the commit had reached the chain."""
        arrival = self._landings[commit][0]
        return max(sum(self._landings[v.commit][0] <= arrival for v in self.versions[path]) - 1, 0)

    def points(self, path: str, marked: Sequence[int]) -> list[Point]:
        """Return evenly spread versions, and those on either side of each marked change."""
        versions = self.versions[path]
        sizes = self._history.sizes([version.blob for version in versions if version.blob])
        affordable = _BYTES_TO_MEASURE // max((1, *sizes.values()))
        most, last = max(min(affordable, _MOST_POINTS), _FEWEST_POINTS), len(versions) - 1
        chosen = {round(last * n / (most - 1)) for n in range(most)}
        chosen.update(near for position in marked[: most // 2] for near in (position - 1, position))
        newest_first = sorted((n for n in chosen if 0 <= n <= last), reverse=True)
        return sorted(self._measured(versions, newest_first, sizes))

    def _measured(
        self, versions: Sequence[Version], newest_first: Sequence[int], sizes: Mapping[str, int]
    ) -> Iterator[Point]:
        known = b""
        for position in newest_first:
            commit, blob, count = versions[position]
            if blob is None:
                yield Point(position, commit, count)
            elif sizes[blob] <= MAX_LEDGER_BYTES:
                # An older version is nearly always the start of a newer one, and need not be read.
                known = known[: sizes[blob]]
                if self._history.blob_id(known) != blob:
                    known = self._history.read(blob)
                yield Point(position, commit, jsonl.line_count(known) + count)


class Mark(NamedTuple):
    position: int
    time: str
    finding: Finding


@dataclass(frozen=True)
class Growth:
    # How many commits on the first-parent chain changed the ledger, and when the first and last did.
    versions: int
    start: str
    end: str
    points: list[Point]
    marks: list[Mark]


@dataclass(frozen=True)
class Ledger:
    result: Result
    # Those that block come first.
    faults: list[Finding]
    # None where no commit has it, history is missing, or there are too many ledgers to draw.
    growth: Growth | None = None
    is_committed: bool = False


def gather(job: Job[LedgerSettings], overview: Overview) -> list[Ledger]:
    """Return the ledgers to draw, the worst first."""
    audit = overview.audit
    found = [
        Ledger(result, sorted(filter(_is_fault, result.findings), key=lambda fault: not fault.blocks))
        for result in (audit or overview).report.results
        if result.gate == "ledger"
    ]
    found.sort(key=lambda each: (each.result.status != "fail", not each.faults))
    if audit is None:
        return found
    mainline = Mainline(audit.history, job.settings.patterns)
    return [
        replace(
            each,
            growth=_growth(each, mainline, audit.time) if rank < _MOST_CHARTS else None,
            is_committed=bool(each.result.metrics.get("commits") or mainline.versions[each.result.subject]),
        )
        for rank, each in enumerate(found)
    ]


def verdict(overview: Overview, ledger: Ledger) -> Verdict:
    if ledger.result.status == "fail":
        return BLOCKED
    if overview.gap:
        return NOT_AUDITED
    if ledger.faults:
        return Verdict("warn", counted(len(ledger.faults), "past fault"))
    return Verdict("good", "No fault") if ledger.is_committed else Verdict("idle", "No history")


def _is_fault(finding: Finding) -> bool:
    return finding.rule in _FAULTS or (finding.blocks and finding.commit is not None)


def _growth(each: Ledger, mainline: Mainline, time: Callable[[str], str]) -> Growth | None:
    path = each.result.subject
    marks = [
        Mark(mainline.position(path, fault.commit), time(fault.commit), fault)
        for fault in each.faults[:_MOST_MARKS]
        if fault.commit
    ]
    if not (points := mainline.points(path, [mark.position for mark in marks])):
        return None
    versions = mainline.versions[path]
    return Growth(len(versions), time(versions[0].commit), time(versions[-1].commit), points, marks)


class Chart(NamedTuple):
    axis: Axis
    # An SVG path in a box of 100 by 100. As plain text, a long one would be clipped.
    line: Markup
    # Each with its x and y. What blocks is drawn last, on top.
    marks: list[tuple[float, float, Mark]]


def chart(growth: Growth) -> Chart:
    axis = Axis.reaching(max(point.lines for point in growth.points))

    def x(position: int) -> float:
        return round(100 * position / max(growth.versions - 1, 1), 1)

    def y(position: int) -> float:
        return axis.down(min(growth.points, key=lambda point: abs(point.position - position)).lines)

    corners = [f"{x(point.position):g},{axis.down(point.lines):g}" for point in growth.points]
    line = Markup("M") + " ".join(corners) + (" H100" if growth.versions == 1 else "")
    return Chart(axis, line, [(x(mark.position), y(mark.position), mark) for mark in reversed(growth.marks)])


def fault_state(fault: Finding) -> tuple[str, str]:
    """Return a fault's tone, and its state in a word or two."""
    if fault.blocks:
        return "bad", "blocks"
    if fault.rule == rules.REVERTED.id:
        return "warn", "put back"
    return "warn", "waived" if fault.state is State.WAIVED else "does not block"
