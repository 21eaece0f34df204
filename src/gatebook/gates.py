"""Every gate, in the order of the report. This is the only place that names them all."""

from gatebook import intent, judges, ledger, outcomes, predictions, skills
from gatebook.engine import policy_gate
from gatebook.engine.gate import Gates

GATES = Gates(
    ledger.GATE,
    skills.GATE,
    intent.GATE,
    outcomes.GATE,
    predictions.GATE,
    judges.GATE,
    policy_gate.GATE,
)
