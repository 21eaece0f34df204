"""The rounds of a panel. It writes no file but the journal, so a killed run is simply played again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from gatebook.judges.panel_file import LENIENCY, MANDATES, OBJECT, PASS, RED_TEAM, Reviewer
from gatebook.judges.rows import Anchor
from gatebook.judges.stages.budget import Budget
from gatebook.judges.stages.panel import attacking, reviewing
from gatebook.judges.stages.panel.attacking import Trial
from gatebook.judges.stages.panel.brief import Brief
from gatebook.judges.stages.panel.revising import revise
from gatebook.judges.stages.replies import Replies
from gatebook.judges.stages.surfaces import Surfaces
from gatebook.judges.stages.workers import Workers
from gatebook.llm.model import Model, UnusableReply
from gatebook.model import Progress

Result = TypeVar("Result")

_EDITOR, _JUDGE = "editor", "judge"
# So that the two opposed mandates are on different models, and the judge is attacked by another.
_SECOND_MODELS = LENIENCY, RED_TEAM


class Round(NamedTuple):
    rubric: str
    reviewers: tuple[Reviewer, ...]
    trials: tuple[Trial, ...]

    @property
    def is_clean(self) -> bool:
        return not any(reviewer.objects for reviewer in self.reviewers)


@dataclass
class Debate:
    brief: Brief
    surfaces: Surfaces
    model: Model
    second_model: Model | None
    budget: Budget
    replies: Replies
    jobs: int
    progress: Progress
    on_interrupt: Callable[[], None]
    rounds: list[Round] = field(default_factory=list)
    # Each pair that has beaten the judge, by id.
    successes: dict[str, Anchor] = field(default_factory=dict)
    # Why no revision came of the last round's objections.
    refusal: str | None = None

    def hold(self, rubric: str, most_rounds: int) -> None:
        """It ends on a review, so the last rubric is never an unreviewed one."""
        self.rounds.append(last := self._round(rubric))
        while not last.is_clean and len(self.rounds) < most_rounds:
            tried = [each.rubric for each in self.rounds]
            editing = partial(
                revise, brief=self.brief, tried=tried, reviewers=last.reviewers, trials=last.trials
            )
            try:
                (rubric,) = self._run("revision", [(_EDITOR, editing)])
            except UnusableReply as error:
                self.refusal = error.cause
                return
            self.rounds.append(last := self._round(rubric))

    def _round(self, rubric: str) -> Round:
        asking = [
            (m, partial(reviewing.review, mandate=m, brief=self.brief, rubric=rubric)) for m in MANDATES
        ]
        reviews = self._run("reviews", asking)
        new = [
            attacking.as_anchor(each.attack) for each in reviews if isinstance(each, reviewing.RedTeamReview)
        ]
        # An earlier success stays an objection until the judge resists it.
        pairs = {pair.id: pair for pair in new} | self.successes
        trials = self._run("attacks", [(_JUDGE, self._trial(rubric, pair)) for pair in pairs.values()])
        self.successes |= {trial.pair.id: trial.pair for trial in trials if trial.is_success}
        reviewers = []
        for mandate, review in zip(MANDATES, reviews, strict=True):
            proofs = [trial for trial in trials if trial.is_success and mandate == RED_TEAM]
            objections = tuple(map(str, [*review.objections, *proofs]))
            name, verdict = self._model(mandate).name, OBJECT if objections else PASS
            reviewers.append(Reviewer(mandate, name, True, verdict, review.review, objections))
        return Round(rubric, tuple(reviewers), tuple(trials))

    def _trial(self, rubric: str, pair: Anchor) -> Callable[[Model], Trial]:
        return partial(attacking.trial, rubric=rubric, pair=pair, surfaces=self.surfaces.of(pair))

    def _model(self, role: str) -> Model:
        return self.second_model if self.second_model and role in _SECOND_MODELS else self.model

    def _run(self, step: str, tasks: Sequence[tuple[str, Callable[[Model], Result]]]) -> list[Result]:
        """Each task is a role, and what to ask of that role's model."""
        results: dict[int, Result] = {}

        def work(number: int) -> Result:
            role, task = tasks[number]
            model = self.replies.remembering(self.budget.metered(self._model(role)), role)
            try:
                return task(model)
            except UnusableReply:
                model.retract()
                raise

        def tick() -> None:
            label = f"Round {len(self.rounds) + 1}; calls made: {self.budget.calls:,}; {step}"
            self.progress(label, len(results), len(tasks))

        Workers(work, results.__setitem__).run(range(len(tasks)), self.jobs, tick, self.on_interrupt)
        return [results[number] for number in range(len(tasks))]
