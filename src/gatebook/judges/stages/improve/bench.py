"""Trying rubrics on anchors. These judgments steer the climb, so none goes into runs.jsonl as evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gatebook.judges.rows import Anchor, Judgment
from gatebook.judges.stages import judging, schedule
from gatebook.judges.stages.improve.spending import Spending
from gatebook.judges.stages.judging import Opinion
from gatebook.judges.stages.schedule import Question
from gatebook.judges.stages.workers import Workers
from gatebook.judges.stats import Stats, measure
from gatebook.llm.model import Model


class Trial(NamedTuple):
    """Every test of one anchor under one rubric."""

    anchor: Anchor
    opinions: Mapping[Question, Opinion]


def stats_of(trials: Sequence[Trial]) -> Stats:
    judgments = (
        Judgment.model_construct(
            **question._asdict(),
            choice=opinion.choice,
            scores=opinion.scores,
            rubric="",
            anchors="",
            model="",
        )
        for trial in trials
        for question, opinion in trial.opinions.items()
    )
    return measure((trial.anchor for trial in trials), judgments)


@dataclass
class Bench:
    """It asks each question of each rubric once."""

    judge: Model
    spending: Spending
    # By anchor id.
    surfaces: Mapping[str, Mapping[str, str]]
    replicas: int
    jobs: int
    _opinions: dict[str, dict[Question, Opinion]] = field(default_factory=dict)

    def cost(self, anchors: Sequence[Anchor]) -> int:
        """The calls that one rubric takes."""
        return len(self._questions(anchors))

    def stats(self, rubric: str, anchors: Sequence[Anchor]) -> Stats:
        return stats_of(self.trials(rubric, anchors))

    def trials(self, rubric: str, anchors: Sequence[Anchor]) -> list[Trial]:
        known = self._opinions.setdefault(rubric, {})
        by_id = {anchor.id: anchor for anchor in anchors}

        def answer(question: Question) -> Opinion:
            # Replicas share a prompt, so the journal needs the question to give each its own reply again.
            model = self.spending.calling(self.judge, repr(tuple(question)))
            anchor = by_id[question.anchor]
            return judging.judge(
                model, rubric, anchor, question.order, question.test, self.surfaces[anchor.id]
            )

        missing = [question for question in self._questions(anchors) if question not in known]
        Workers(answer, known.__setitem__).run(
            missing, self.jobs, self.spending.show, self.spending.show_ending
        )
        return [Trial(each, {asked: known[asked] for asked in self._questions([each])}) for each in anchors]

    def _questions(self, anchors: Sequence[Anchor]) -> list[Question]:
        return schedule.calibration(anchors, self.replicas)
