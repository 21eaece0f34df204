"""The outcomes gate: is each claimed success earned?"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

from gatebook.gates.base import Job
from gatebook.gates.outcomes.settings import LEDGERS, OutcomesPolicy, OutcomesSettings
from gatebook.model import Mode, Result, Rule, Severity
from gatebook.readers import jsonl


class OutcomesGate:
    name = "outcomes"
    reads_history = True

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.outcomes.rules import RULES

        return RULES

    def subjects(self, job: Job[OutcomesPolicy]) -> Iterable[str]:
        change = job.change
        if change.mode is Mode.AUDIT:
            return ()
        present = filter(job.settings.holds_outcomes, change.head.files()) if change.checks_everything else ()
        return _touched(job).union(present)

    def check(self, job: Job[OutcomesPolicy], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.gates.outcomes.check import check

        return check(job, subjects, _touched(job))


def _touched(job: Job[OutcomesPolicy]) -> set[str]:
    """The files of outcomes that any commit of the change touches, even if the next one undoes it."""
    history, policy = job.change.history, job.settings
    steps = history.steps(policy.ledgers.patterns) if history else ()
    return set(filter(policy.holds_outcomes, {file.path for step in steps for file in step.changes}))


def acceptance(
    settings: OutcomesSettings, levels: Mapping[str, Severity | None]
) -> dict[str, Callable[[bytes], bool]]:
    """For the ledger gate, which lets a row be mended only if it was rejected."""

    @functools.cache
    def rejecting() -> Callable[[bytes], bool]:
        from gatebook.gates.outcomes.claims import Claims

        return Claims(settings, levels).rejects

    return dict.fromkeys(LEDGERS, lambda text: not rejecting()(text))


def _bad_news(text: bytes) -> int:
    outcome = str((jsonl.lenient(text) or {}).get("outcome")).strip().lower()
    return {"partial": 1, "failed": 2}.get(outcome, 0)


BAD_NEWS = dict.fromkeys(LEDGERS, _bad_news)
GATE = OutcomesGate()
