"""The predictions gate: was it predicted first, and is the score right?"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from gatebook.gates.base import Job
from gatebook.gates.ledger.settings import LedgerSettings, touches_archive
from gatebook.gates.predictions.settings import CALIBRATION, PREDICTIONS, PredictionsSettings
from gatebook.model import Mode, Result, Rule, Severity


@dataclass(frozen=True)
class Terms:
    own: PredictionsSettings
    # They say where old rows are archived.
    ledgers: LedgerSettings


class PredictionsGate:
    name = "predictions"
    reads_history = True

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.predictions.rules import RULES

        return RULES

    def subjects(self, job: Job[Terms]) -> Iterable[str]:
        change = job.change
        # An audit has no new rows, and old ones never block.
        for path in () if change.mode is Mode.AUDIT else (PREDICTIONS, CALIBRATION):
            is_archived = touches_archive(job.settings.ledgers.named, path, change.changed)
            is_touched = change.checks_everything or path in change.changed
            if is_archived or (is_touched and change.head.kind(path)):
                yield path

    def check(self, job: Job[Terms], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.gates.predictions.check import check

        return check(job, subjects)


def acceptance(levels: Mapping[str, Severity | None]) -> dict[str, Callable[[bytes], bool]]:
    """For the ledger gate, which lets a refused row be mended until it is merged."""

    def accepts(path: str, text: bytes) -> bool:
        from gatebook.gates.predictions.validation import broken_rules

        broken = broken_rules(path, text)
        return all(levels.get(rule.id, rule.severity) is not Severity.ERROR for rule in broken)

    return {path: partial(accepts, path) for path in (PREDICTIONS, CALIBRATION)}


GATE = PredictionsGate()
