"""A rubric as gepa's candidate, and an anchor as its example."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gepa.core.adapter import EvaluationBatch, ProposalFn

from gatebook.judges import rows
from gatebook.judges.rows import Anchor
from gatebook.judges.stages.improve.bench import Bench, Trial, stats_of
from gatebook.judges.stages.improve.verdicts import agreement
from gatebook.llm.asking import as_data
from gatebook.wording import clipped_after

RUBRIC = "rubric"
_MOST_EXAMPLES = 5
_LONGEST_TEXT = 4_000


@dataclass
class RubricAdapter:
    bench: Bench
    # None leaves the proposing to gepa's reflection.
    propose_new_texts: ProposalFn | None = None

    def evaluate(
        self, batch: list[Anchor], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Trial, None]:
        """The score is agreement alone. gepa adds scores up, so consistency must stay out of them."""
        trials = self.bench.trials(candidate[RUBRIC], batch)
        scores = [agreement(stats_of([trial])) for trial in trials]
        return EvaluationBatch([None] * len(trials), scores, trials if capture_traces else None)

    def make_reflective_dataset(
        self,
        candidate: dict[str, str],
        eval_batch: EvaluationBatch[Trial, None],
        components_to_update: list[str],
    ) -> Mapping[str, Sequence[Mapping[str, str]]]:
        worst = sorted(eval_batch.trajectories or [], key=_merit)[:_MOST_EXAMPLES]
        return {RUBRIC: [_example(trial) for trial in worst]}


def _merit(trial: Trial) -> tuple[float, float]:
    stats = stats_of([trial])
    return agreement(stats), stats.consistency or 0.0


def _example(trial: Trial) -> dict[str, str]:
    said = []
    for question, (choice, scores, feedback) in trial.opinions.items():
        wanted = rows.BETTER if question.test in (rows.ANCHOR, rows.PARAPHRASE) else rows.TIE
        if question.test == rows.ANCHOR or choice != wanted:
            figures = f", scoring better {scores.better:g} and worse {scores.worse:g}" if scores else ""
            chose = f"wanted `{wanted}`, chose `{choice or 'nothing'}`{figures}"
            said.append(f"{question.test} test, {question.order}: {chose}. {feedback}")
    texts = {
        "Input": trial.anchor.input,
        "Better output": trial.anchor.better,
        "Worse output": trial.anchor.worse,
        "Judgments": "\n".join(dict.fromkeys(said)),
    }
    return {name: as_data(name.lower(), _clipped(text)) for name, text in texts.items()}


def _clipped(text: str) -> str:
    return clipped_after(text, _LONGEST_TEXT, "\n[cut short]")
