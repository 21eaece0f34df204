"""The outcomes gate: is each claimed success earned?"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

from gatebook.engine.gate import Gate, Job, RowChecks
from gatebook.formats import jsonl
from gatebook.model import Mode, Result, Rule
from gatebook.model import Severity as Severity
from gatebook.outcomes.settings import LEDGERS, OutcomesSettings, holds_outcomes
from gatebook.policy.settings import Policy


class OutcomesGate(Gate[OutcomesSettings]):
    name = "outcomes"
    section = OutcomesSettings
    reads_history = True
    commands = ("record",)

    def rules(self) -> Sequence[Rule]:
        from gatebook.outcomes.rules import RULES

        return RULES

    def row_checks(self, policy: Policy) -> Mapping[str, RowChecks]:
        @functools.cache
        def rejecting() -> Callable[[bytes], bool]:
            from gatebook.outcomes.claims import Claims

            return Claims(policy.settings.of(OutcomesSettings), policy.levels).rejects

        return dict.fromkeys(LEDGERS, RowChecks(lambda text: not rejecting()(text), _bad_news))

    def subjects(self, job: Job[OutcomesSettings]) -> Iterable[str]:
        change = job.change
        if change.mode is Mode.AUDIT:
            return ()
        files = change.head.files() if change.checks_everything else ()
        return _touched(job).union(path for path in files if holds_outcomes(job.ledgers, path))

    def check(self, job: Job[OutcomesSettings], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.outcomes.gate import check

        return check(job, subjects, _touched(job))


def _touched(job: Job[OutcomesSettings]) -> set[str]:
    """Return the files of outcomes that any commit of the change touches, even if the next one undoes it."""
    steps = job.change.history.steps(job.ledgers.patterns) if job.change.history else ()
    return {file.path for step in steps for file in step.changes if holds_outcomes(job.ledgers, file.path)}


def _bad_news(text: bytes) -> int:
    outcome = str((jsonl.lenient(text) or {}).get("outcome")).strip().lower()
    return {"partial": 1, "failed": 2}.get(outcome, 0)


GATE = OutcomesGate()
