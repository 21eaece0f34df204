"""One run of gepa's optimiser. It is given the training anchors, and knows of no others."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gepa.api import optimize
from gepa.core.state import GEPAState
from gepa.proposer.base import CandidateProposal
from gepa.utils import stop_condition

from gatebook.judges.rows import Anchor
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages.budget import BudgetSpent
from gatebook.judges.stages.improve import verdicts
from gatebook.judges.stages.improve.adapter import RUBRIC, RubricAdapter
from gatebook.judges.stages.improve.bench import Bench
from gatebook.judges.stages.improve.reflection import Reflection
from gatebook.judges.stages.improve.result import Round
from gatebook.judges.stages.improve.screening import Screen
from gatebook.judges.stats import Stats
from gatebook.llm.asking import ATTEMPTS
from gatebook.llm.model import Model, UnusableReply

PATIENCE = 4
_State = GEPAState[None, int]


class _Silence:
    def log(self, message: str) -> None:
        """Without a logger, gepa prints."""


@dataclass
class Climb:
    bench: Bench
    proposer: Model
    training: Sequence[Anchor]
    settings: JudgesSettings
    most_rounds: int
    rounds: list[Round] = field(default_factory=list)
    # Why it ended: a key of `result.ENDINGS`.
    ending: str = ""
    _accepted: list[str] = field(default_factory=list)
    _failure: Exception | None = None

    def best(self, original: str) -> str:
        """The best rubric found, which may be the original."""
        self._stoppers: dict[str, stop_condition.StopperProtocol] = {
            "ceiling": stop_condition.ScoreThresholdStopper(1.0),
            "stalled": stop_condition.NoImprovementStopper(PATIENCE),
            "rounds": stop_condition.MaxCandidateProposalsStopper(self.most_rounds),
        }
        proposer = self.bench.spending.calling(self.proposer, "proposer")
        try:
            # With no `run_dir`, gepa writes no file and loads no pickle. To resume, the same seed and the
            # journal's replies take it down the same path.
            optimize(
                {RUBRIC: original},
                list(self.training),
                adapter=RubricAdapter(self.bench),
                reflection_strategy=Reflection(
                    proposer, Screen(original, self.training), self.rounds, self._fail
                ),
                # The floor is a share of all the anchors, and a sample of a few cannot show it.
                reflection_minibatch_size=len(self.training),
                acceptance_criterion=self,
                stop_callbacks=self._should_stop,
                logger=_Silence(),
                seed=0,
            )
        except BudgetSpent:
            self.ending = "budget"
        if self._failure:
            raise self._failure
        return max(
            [original, *self._accepted], key=lambda each: verdicts.rank(self._stats(each), self.settings)
        )

    def should_accept(self, proposal: CandidateProposal[int], state: _State) -> bool:
        parent = state.program_candidates[proposal.parent_program_ids[0]][RUBRIC]
        stats = self._stats(proposal.candidate[RUBRIC])
        verdict = verdicts.on_training(self._stats(parent), stats, self.settings)
        self.rounds.append(Round(verdict.kind, verdict.reason, stats.anchor_agreement, stats.consistency))
        if verdict.ends_the_climb:
            self.ending = verdict.kind
        if verdict.kind == verdicts.BETTER:
            self._accepted.append(proposal.candidate[RUBRIC])
        return verdict.kind == verdicts.BETTER

    def _should_stop(self, gepa_state: _State) -> bool:
        if self.ending or self._failure:
            return True
        self.ending = next((name for name, stopper in self._stoppers.items() if stopper(gepa_state)), "")
        cost = self.bench.cost(self.training)
        if not self.ending and not self.bench.spending.affords(ATTEMPTS + cost):
            self.ending = "budget"
        if not self.ending:
            self.bench.spending.begin(f"Round {len(self.rounds) + 1} of {self.most_rounds}", 1 + cost)
        return bool(self.ending)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, UnusableReply):
            self.rounds.append(Round(verdicts.REFUSED, error.cause))
        elif isinstance(error, BudgetSpent):
            self.ending = "budget"
        else:
            self._failure = error

    def _stats(self, rubric: str) -> Stats:
        return self.bench.stats(rubric, self.training)
