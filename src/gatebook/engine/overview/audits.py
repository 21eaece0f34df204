"""The audit of the ledgers' whole history, beside the check of a change."""

from dataclasses import replace

from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck, Finding, Mode, Report, State


def history(change: Change, repo: Repository | None) -> Change:
    if repo is None:
        cure = "Run this in a clone of the repository."
        raise CannotCheck("this folder is not in a git repository, so it has no history to audit", cure)
    return changes.whole_history(repo, head_revision=change.head_id)


def joined(report: Report, audit: Report) -> Report:
    """To a branch, a fault that only the audit finds is old debt."""
    own = {result.subject: result for result in report.results if result.gate == "ledger"}
    for result in audit.results:
        checked = own.get(result.subject, replace(result, findings=()))
        known = set(map(_identity, checked.findings))
        more = [f for f in result.findings if f.state is not State.EXISTING and _identity(f) not in known]
        if report.mode is Mode.RANGE:
            more = [replace(f, state=State.EXISTING) if f.state is State.NEW else f for f in more]
        own[result.subject] = replace(checked, findings=(*checked.findings, *more))
    others = (result for result in report.results if result.gate != "ledger")
    return replace(report, results=(*(own[subject] for subject in sorted(own)), *others))


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.path, finding.line, finding.commit
