"""The whole picture of a repository: a verdict, and the history and records behind it."""

from dataclasses import dataclass

from gatebook.engine import run
from gatebook.engine.overview import audits, ledgers
from gatebook.engine.overview.ledgers import Ledger
from gatebook.engine.policy import effective
from gatebook.engine.policy.model import Settings
from gatebook.gates import outcomes, predictions
from gatebook.gates.base import Progress
from gatebook.gates.outcomes import totals
from gatebook.gates.predictions import track_record
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck, Mode, Report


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
    report = run.check(change, progress=progress)
    gap: CannotCheck | None = None
    try:
        history = audits.history(change, repo)
        audit = run.check(history, ["ledger"], progress)
    except CannotCheck as error:
        drawn = ledgers.without_history(report)
        # With neither commits nor ledgers, nothing is left unchecked.
        gap = error if drawn or change.base_id else None
    else:
        assert repo
        joined = audits.joined(report, audit)
        drawn = ledgers.with_history(joined, history, repo.time)
        report = joined if change.checks_everything else report
    return Overview(
        report,
        effective.resolve(change).applied.settings,
        change.time,
        drawn,
        gap,
        totals.of(run.job_for(outcomes.GATE, change, progress)[0]),
        track_record.of(run.job_for(predictions.GATE, change, progress)[0]),
    )
