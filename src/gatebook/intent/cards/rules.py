"""The rules for committed scorecards."""

from gatebook.model import Rule, Severity

_RESCORE = "Run `gatebook evals score`, and commit the scorecard."

INVALID = Rule(
    "intent/invalid-scorecard",
    Severity.ERROR,
    "A committed scorecard cannot be read, or lacks a score, a result or a justification.",
    "A claim that cannot be checked never passes.",
    "Correct it, or write a new one with `gatebook evals score --force`.",
)
ARITHMETIC = Rule(
    "intent/scorecard-arithmetic",
    Severity.ERROR,
    "A scorecard's overall score or result does not follow from its dimensions and the policy.",
    "The overall score is what people read, and the easiest thing to polish.",
    "Correct it, or score the evals again with `gatebook evals score`.",
    "dimensions: {intent_coverage: 6, implementation_independence: 6}\noverall: 8.0",
    "dimensions: {intent_coverage: 6, implementation_independence: 6}\noverall: 6.0",
)
STALE = Rule(
    "intent/stale-scorecard",
    Severity.ERROR,
    "The criteria or the evals changed after they were scored. It is a warning for another tool's scorecard.",
    "The scorecard vouches for text that is no longer there.",
    _RESCORE,
)
RECORDED_FAILURE = Rule(
    "intent/recorded-failure",
    Severity.ERROR,
    "A committed scorecard records a failure or an open conflict with the system spec.",
    "A model may see what the offline score cannot, and its objection has to be answered.",
    "Mend what the scorecard flags and score again, or run `gatebook evals override`.",
)
MODEL_REQUIRED = Rule(
    "intent/model-required",
    Severity.ERROR,
    "The policy sets `require_model`, and the spec has no fresh scorecard from a model.",
    "Word overlap shows mention, not meaning.",
    "Run `gatebook evals score --model MODEL`, and commit the scorecard.",
)
MODEL_FLAG = Rule(
    "intent/model-flag",
    Severity.ERROR,
    "A model objected to an eval during `gatebook evals score`. The severity is the model's.",
    "It reads for meaning, where the offline score compares words.",
    "Revise the eval and score again. If the model is wrong, run `gatebook evals override`.",
)
OVERRIDDEN = Rule(
    "intent/overridden",
    Severity.APPROVE,
    "A spec's errors are overridden, with a written justification.",
    "An override lets failing evals through, so someone other than its author has to see it.",
    "Ask for an approving review. The override ends when the criteria or the evals change.",
    is_exception=True,
)

RULES = (INVALID, ARITHMETIC, STALE, RECORDED_FAILURE, MODEL_REQUIRED, MODEL_FLAG, OVERRIDDEN)
