"""The whole picture of a repository: a verdict, and the history and records behind it."""

from dataclasses import dataclass, replace

from gatebook import outcomes, predictions
from gatebook.engine import effective, run
from gatebook.gates import GATES
from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck, Finding, Mode, Progress, Report, State
from gatebook.outcomes import totals
from gatebook.policy.settings import Settings
from gatebook.predictions import track_record
from gatebook.report import ledgers
from gatebook.report.ledgers import Ledger


@dataclass(frozen=True)
class Overview:
    report: Report
    settings: Settings
    # When the last commit was made.
    time: str | None
    ledgers: list[Ledger]
    # Why the ledgers' history was not audited, if it was not.
    gap: CannotCheck | None
    outcomes: totals.Totals
    predictions: track_record.TrackRecord

    @property
    def is_complete(self) -> bool:
        """Whether all that the verdict rests on was checked. A branch's does not rest on the audit."""
        return self.gap is None or self.report.mode is Mode.RANGE


def gather(change: Change, repo: Repository | None, progress: Progress) -> Overview:
    """Raises CannotCheck where the change itself has no verdict."""
    report = run.check(GATES, change, progress=progress)
    gap: CannotCheck | None = None
    try:
        history = _audited_change(change, repo)
        audit = run.check(GATES, history, ["ledger"], progress)
    except CannotCheck as error:
        drawn = ledgers.without_history(report)
        # With neither commits nor ledgers, nothing is left unchecked.
        gap = error if drawn or change.base_id else None
    else:
        assert repo
        joined = _with_audit(report, audit)
        drawn = ledgers.with_history(joined, history, repo.time)
        report = joined if change.checks_everything else report
    return Overview(
        report,
        effective.resolve(GATES, change).applied.settings,
        change.time,
        drawn,
        gap,
        totals.of(run.job_for(GATES, outcomes.GATE, change, progress)[0]),
        track_record.of(run.job_for(GATES, predictions.GATE, change, progress)[0]),
    )


def _audited_change(change: Change, repo: Repository | None) -> Change:
    if repo is None:
        cure = "Run this in a clone of the repository."
        raise CannotCheck("this folder is not in a git repository, so it has no history to audit", cure)
    return changes.whole_history(repo, head_revision=change.head_id)


def _with_audit(report: Report, audit: Report) -> Report:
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
