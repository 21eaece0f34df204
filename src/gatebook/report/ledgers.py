"""Each ledger's growth, with the place of each fault in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from gatebook import ledger
from gatebook.engine import run
from gatebook.gates import GATES
from gatebook.git.change import Change
from gatebook.ledger import rules
from gatebook.ledger.growth import Mainline, Point
from gatebook.model import Finding, Report, Result, no_progress

_MOST_CHARTS = 24
_MOST_MARKS = 40
_FAULTS = frozenset(
    rule.id
    for rule in (
        *(rules.ROW_EDITED, rules.ROW_REMOVED, rules.DELETED, rules.MERGE_DROPPED),
        *(rules.REORDERED, rules.REVERTED, rules.TOO_LARGE),
    )
)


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


def without_history(report: Report) -> list[Ledger]:
    """The worst first."""
    found = [
        Ledger(result, sorted(filter(_is_fault, result.findings), key=lambda fault: not fault.blocks))
        for result in report.results
        if result.gate == "ledger"
    ]
    return sorted(found, key=lambda each: (each.result.status != "fail", not each.faults))


def with_history(report: Report, audited: Change, time: Callable[[str], str]) -> list[Ledger]:
    assert audited.history
    mainline = Mainline(
        audited.history, run.job_for(GATES, ledger.GATE, audited, no_progress)[0].settings.patterns
    )
    return [
        replace(
            each,
            growth=_growth(each, mainline, time) if rank < _MOST_CHARTS else None,
            is_committed=bool(mainline.versions[each.result.subject]),
        )
        for rank, each in enumerate(without_history(report))
    ]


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
