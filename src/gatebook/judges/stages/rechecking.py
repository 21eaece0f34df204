"""Judging the held-out anchors again, to see whether the judge still gets them right."""

from collections.abc import Iterable
from dataclasses import dataclass

from gatebook.judges import rows
from gatebook.judges.rows import Anchor, Judgment
from gatebook.judges.stages import held_out, schedule
from gatebook.judges.stages.run_log import RunLog
from gatebook.judges.stats import measure
from gatebook.model import CannotCheck


@dataclass(frozen=True)
class Comparison:
    anchors: int
    earlier: float
    now: float
    now_low: float | None
    now_high: float | None
    floor: float
    holds: bool
    # The anchors on which the judge now does worse.
    slipped: list[str]


class Recheck:
    """The check that was left unfinished, or else a new one with replicas that no row has used."""

    def __init__(self, anchors: list[Anchor], log: RunLog, replicas: int) -> None:
        self._anchors, self._log = held_out.split(anchors).held_out, log
        if schedule.unanswered(schedule.repeats(self._anchors, [0]), log.judgments):
            raise CannotCheck(
                "this rubric, these anchors and this model have no calibration to compare with",
                "Run the command without --held-out first, with the same model.",
            )
        self.replicas = log.last_recheck
        if not schedule.unanswered(self.questions, log.judgments):
            first = max(each.replica for each in log.judgments) + 1
            self.replicas = range(first, first + replicas)

    @property
    def questions(self) -> list[schedule.Question]:
        return schedule.repeats(self._anchors, self.replicas)

    def compare(self, floor: float) -> Comparison:
        ids = {anchor.id for anchor in self._anchors}
        judged = [each for each in self._log.judgments if each.test == rows.ANCHOR and each.anchor in ids]
        earlier = [each for each in judged if each.replica < self.replicas.start]
        now = [each for each in judged if each.replica in self.replicas]
        stats = measure(self._anchors, now)
        agreement = stats.anchor_agreement or 0.0
        slipped = [
            anchor.id
            for anchor in self._anchors
            if _agreement(each for each in now if each.anchor == anchor.id)
            < _agreement(each for each in earlier if each.anchor == anchor.id)
        ]
        return Comparison(
            anchors=len(ids),
            earlier=_agreement(earlier),
            now=agreement,
            now_low=stats.anchor_agreement_low,
            now_high=stats.anchor_agreement_high,
            floor=floor,
            holds=agreement >= floor,
            slipped=slipped,
        )


def _agreement(judgments: Iterable[Judgment]) -> float:
    return measure([], judgments).anchor_agreement or 0.0
