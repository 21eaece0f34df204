"""Hill-climbing a rubric with the `gepa` library, which is an optional extra that only this file imports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch, ProposalFn
from gepa.core.state import GEPAState
from gepa.proposer.base import CandidateProposal
from gepa.proposer.reflective_mutation.reflection_lm import ReflectionProposal, StatelessReflectionLM
from gepa.utils import stop_condition
from pydantic import BaseModel, Field

from gatebook.judges import rows
from gatebook.judges.calls import BudgetSpent
from gatebook.judges.candidates import (
    BETTER,
    REFUSED,
    AnchorResult,
    CandidateFilter,
    Round,
    RubricRunner,
    agreement,
    measure_results,
    rank,
    training_verdict,
)
from gatebook.judges.rows import Anchor
from gatebook.judges.rubric import DIRECTIVES
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stats import Stats
from gatebook.llm.asking import ATTEMPTS, as_data, ask
from gatebook.llm.model import Model, UnusableReply
from gatebook.wording import clipped_after

_PATIENCE = 4
_State = GEPAState[None, int]

_RUBRIC = "rubric"
_MOST_EXAMPLES = 5
_LONGEST_TEXT = 4_000

# gepa would fill in its placeholder inside the rubric too.
_PLACEHOLDER, _ESCAPED = "<side_info>", r"<side\_info>"
_DEMANDS = "\n".join(f"- {directive.demand}" for directive in DIRECTIVES)
_TEMPLATE = f"""\
You revise a rubric. A judge uses it to score two outputs for one input, and to choose the better.

<curr_param>

Below are the pairs that the judge did worst on. It was not told which output is the better. In a \
`self-compare` or `near-paraphrase` test it saw the better output twice, and should have called a tie.

<side_info>

Find the general rule that the judge is missing, and write the whole rubric again with that rule in it. \
Change no more than you must. It will be tested on other pairs, so quote and describe none of these. \
Keep the scores of good and bad outputs well apart. Keep each of these that the rubric already does:
{_DEMANDS}"""


@dataclass
class HillClimb:
    """One run of gepa's optimiser. It is given the training anchors, and knows of no others."""

    runner: RubricRunner
    proposer: Model
    training: Sequence[Anchor]
    settings: JudgesSettings
    most_rounds: int
    rounds: list[Round] = field(default_factory=list)
    # Why it ended: a key of `improve.ENDINGS`.
    ending: str = ""
    _accepted: list[str] = field(default_factory=list)
    _failure: Exception | None = None

    def best(self, original: str) -> str:
        """Return the best rubric found, which may be the original."""
        self._stoppers: dict[str, stop_condition.StopperProtocol] = {
            "ceiling": stop_condition.ScoreThresholdStopper(1.0),
            "stalled": stop_condition.NoImprovementStopper(_PATIENCE),
            "rounds": stop_condition.MaxCandidateProposalsStopper(self.most_rounds),
        }
        proposer = self.runner.tracker.tracked(self.proposer, "proposer")
        try:
            # With no `run_dir`, gepa writes no file and loads no pickle. To resume, the same seed and the
            # journal's replies take it down the same path.
            optimize(
                {_RUBRIC: original},
                list(self.training),
                adapter=_RubricAdapter(self.runner),
                reflection_strategy=_Reflection(
                    proposer, CandidateFilter(original, self.training), self.rounds, self._fail
                ),
                # The floor is a share of all the anchors, and a sample of a few cannot show it.
                reflection_minibatch_size=len(self.training),
                acceptance_criterion=self,
                stop_callbacks=self._should_stop,
                logger=_NullLogger(),
                seed=0,
            )
        except BudgetSpent:
            self.ending = "budget"
        if self._failure:
            raise self._failure
        return max([original, *self._accepted], key=lambda each: rank(self._stats(each), self.settings))

    def should_accept(self, proposal: CandidateProposal[int], state: _State) -> bool:
        parent = state.program_candidates[proposal.parent_program_ids[0]][_RUBRIC]
        stats = self._stats(proposal.candidate[_RUBRIC])
        verdict = training_verdict(self._stats(parent), stats, self.settings)
        self.rounds.append(Round(verdict.kind, verdict.reason, stats.anchor_agreement, stats.consistency))
        if verdict.ends_run:
            self.ending = verdict.kind
        if verdict.kind == BETTER:
            self._accepted.append(proposal.candidate[_RUBRIC])
        return verdict.kind == BETTER

    def _should_stop(self, gepa_state: _State) -> bool:
        if self.ending or self._failure:
            return True
        self.ending = next((name for name, stopper in self._stoppers.items() if stopper(gepa_state)), "")
        cost = self.runner.cost(self.training)
        if not self.ending and not self.runner.tracker.has_budget_for(ATTEMPTS + cost):
            self.ending = "budget"
        if not self.ending:
            self.runner.tracker.begin(f"Round {len(self.rounds) + 1} of {self.most_rounds}", 1 + cost)
        return bool(self.ending)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, UnusableReply):
            self.rounds.append(Round(REFUSED, error.cause))
        elif isinstance(error, BudgetSpent):
            self.ending = "budget"
        else:
            self._failure = error

    def _stats(self, rubric: str) -> Stats:
        return self.runner.stats(rubric, self.training)


class Revision(BaseModel):
    rubric: str = Field(description="The whole revised rubric, in Markdown.")


@dataclass
class _RubricAdapter:
    """The adapter that gives gepa a rubric as its candidate, and an anchor as its example."""

    runner: RubricRunner
    # None leaves the proposing to gepa's reflection.
    propose_new_texts: ProposalFn | None = None

    def evaluate(
        self, batch: list[Anchor], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[AnchorResult, None]:
        """Score each anchor by agreement alone. gepa adds scores up, so consistency must stay out of them."""
        results = self.runner.results(candidate[_RUBRIC], batch)
        scores = [agreement(measure_results([result])) for result in results]
        return EvaluationBatch([None] * len(results), scores, results if capture_traces else None)

    def make_reflective_dataset(
        self,
        candidate: dict[str, str],
        eval_batch: EvaluationBatch[AnchorResult, None],
        components_to_update: list[str],
    ) -> Mapping[str, Sequence[Mapping[str, str]]]:
        worst = sorted(eval_batch.trajectories or [], key=_example_rank)[:_MOST_EXAMPLES]
        return {_RUBRIC: [_example(result) for result in worst]}


@dataclass
class _Reflection:
    """gepa's reflection step, through gatebook's model interface and with users' text fenced as data.

    gepa would hide an error here and call the model again, so errors go to `on_error` instead.
    """

    proposer: Model
    candidate_filter: CandidateFilter
    earlier: Sequence[Round]
    on_error: Callable[[Exception], None]

    def reflect(
        self,
        candidate: dict[str, str],
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> tuple[ReflectionProposal, Self]:
        fenced = as_data("rubric", candidate[_RUBRIC].replace(_PLACEHOLDER, _ESCAPED))
        try:
            reflection = StatelessReflectionLM(self._revise, _TEMPLATE)
            return reflection.reflect({_RUBRIC: fenced}, reflective_dataset, components_to_update)[0], self
        except Exception as error:
            self.on_error(error)
            return ReflectionProposal({}), self

    def _revise(self, prompt: str | list[dict[str, Any]]) -> str:
        if self.earlier:
            history = "\n".join(f"{each.verdict}: {each.reason}" for each in self.earlier)
            prompt = f"{prompt}\n\nEarlier revisions fared so:\n{as_data('earlier rounds', history)}"
        reply = ask(
            self.proposer, str(prompt), Revision, check=lambda each: self.candidate_filter.check(each.rubric)
        )
        text = reply.rubric.replace("\r\n", "\n").replace(_ESCAPED, _PLACEHOLDER)
        # gepa takes what is between the first fence and the last.
        return f"```\n{text}\n```"


class _NullLogger:
    def log(self, message: str) -> None:
        """Drop the message, which gepa would otherwise print."""


def _example_rank(result: AnchorResult) -> tuple[float, float]:
    stats = measure_results([result])
    return agreement(stats), stats.consistency or 0.0


def _example(result: AnchorResult) -> dict[str, str]:
    said = []
    for question, (choice, scores, feedback) in result.answers.items():
        wanted = rows.BETTER if question.test in (rows.ANCHOR, rows.PARAPHRASE) else rows.TIE
        if question.test == rows.ANCHOR or choice != wanted:
            figures = f", scoring better {scores.better:g} and worse {scores.worse:g}" if scores else ""
            chose = f"wanted `{wanted}`, chose `{choice or 'nothing'}`{figures}"
            said.append(f"{question.test} test, {question.order}: {chose}. {feedback}")
    texts = {
        "Input": result.anchor.input,
        "Better output": result.anchor.better,
        "Worse output": result.anchor.worse,
        "Judgments": "\n".join(dict.fromkeys(said)),
    }
    return {name: as_data(name.lower(), _clipped(text)) for name, text in texts.items()}


def _clipped(text: str) -> str:
    return clipped_after(text, _LONGEST_TEXT, "\n[cut short]")
