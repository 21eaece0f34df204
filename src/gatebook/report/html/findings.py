"""Findings, gathered by rule so that one fault in a hundred files reads as one."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from gatebook.model import Finding, Report, Severity, State
from gatebook.wording import counted

Groups = dict[str, list[Finding]]
_FOLDS: tuple[tuple[str, str, Callable[[Finding], bool]], ...] = (
    ("warning", "{}", lambda f: f.warns and not f.needs_approval),
    ("finding", "{} waived", lambda f: f.state is State.WAIVED),
    ("note", "{}", lambda f: f.state is State.NEW and f.severity is Severity.NOTE),
    ("finding", "{} of old debt", lambda f: f.state is State.EXISTING),
)


def blocking(report: Report) -> Groups:
    return _by_rule(report, lambda finding: finding.blocks)


def exceptions(report: Report) -> Groups:
    return _by_rule(report, lambda f: f.needs_approval)


def folded(report: Report) -> Iterator[tuple[str, Groups]]:
    for noun, title, wanted in _FOLDS:
        if groups := _by_rule(report, wanted):
            yield title.format(counted(sum(map(len, groups.values())), noun)), groups


def _by_rule(report: Report, wanted: Callable[[Finding], bool]) -> Groups:
    groups: Groups = defaultdict(list)
    for finding in filter(wanted, report.findings()):
        groups[finding.rule].append(finding)
    return groups
