"""A model's assessment as a score, findings and a scorecard. It lifts no offline finding."""

from collections.abc import Iterator

from gatebook.engine.gate import Job
from gatebook.intent.assessment import Assessment
from gatebook.intent.cards import rules, writing
from gatebook.intent.cards.reading import MODEL_SCORER
from gatebook.intent.offline import Offline
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring.flags import Dimension
from gatebook.intent.scoring.score import Score, shortfalls
from gatebook.intent.settings import IntentSettings
from gatebook.model import Finding

_WAYS_OUT = (
    "Revise the eval, declare the change under `amends` in the spec, or run `gatebook evals override`."
)


def applicable(spec: Spec) -> list[Dimension]:
    sections = {Dimension.ANTI_PATTERNS: spec.anti_patterns, Dimension.JOURNEYS: spec.journeys}
    return [each for each in Dimension if sections.get(each, True)]


def judge(
    job: Job[IntentSettings], offline: Offline, assessment: Assessment, time: str
) -> tuple[Score, tuple[Finding, ...], dict[str, object]]:
    spec, settings = offline.material.spec, job.settings
    score = Score({each: assessment.dimensions[each] for each in applicable(spec)}, settings.weights)
    findings = (*offline.findings, *job.graded(_findings(assessment, score, settings, spec.path)))
    conflicts = [
        {"eval": each.path, "section": each.section, "behavior": each.behaviour, "conflict": each.explanation}
        for each in assessment.contradictions
    ]
    card = writing.build(offline, score, findings, settings, time) | {
        "scorer": MODEL_SCORER,
        "model": assessment.model,
        "system_spec_conflicts": [*map(dict, offline.system.conflicts), *conflicts],
        "reasoning": {each.value: assessment.reasoning.get(each, "") for each in score.dimensions},
    }
    return score, findings, card


def _findings(assessment: Assessment, score: Score, settings: IntentSettings, path: str) -> Iterator[Finding]:
    for remark in assessment.remarks:
        yield rules.MODEL_FLAG.finding(remark.path, 1, remark.message, severity=remark.severity)
    for each in assessment.contradictions:
        message = f'the eval contradicts the system spec\'s "{each.behaviour}": {each.explanation}'
        yield rules.MODEL_FLAG.finding(each.path, 1, message, hint=_WAYS_OUT)
    for shortfall in shortfalls(score, settings, path):
        hint = "Read the scorecard's `reasoning`, revise the evals and score again."
        yield rules.MODEL_FLAG.finding(path, 1, f"by the model's reading, {shortfall.message}", hint=hint)
