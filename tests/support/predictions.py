"""A prediction and its record, as another tool would write them."""

import json

from gatebook.predictions.settings import CALIBRATION, PREDICTIONS

REQUIRED = {".gatebook.yml": "predictions: {proof: required}\n"}
ESTIMATES = {"estimatedTokens": 5000, "estimatedFiles": 3, "estimatedSteps": 5, "confidence": "Medium"}
ACTUALS = {"actualTokens": 7200, "actualFiles": 5, "actualSteps": 8, "reworkLoops": 1}
SCORES = {"estimationAccuracy": 0.64, "predictionQuality": 0.85, "decisionQuality": 0.75, "overall": 0.75}
# What the record would be, had the estimates been made afterwards.
HINDSIGHT = {
    "predictions": ESTIMATES | {"estimatedTokens": 7200, "estimatedFiles": 5, "estimatedSteps": 8},
    "scores": SCORES | {"estimationAccuracy": 1, "overall": 0.87},
}


def prediction(task="task-1", **fields):
    row = {"taskId": task, "taskType": "implementation", "agentType": "developer", "predictions": ESTIMATES}
    return json.dumps(row | fields) + "\n"


def record(task="task-1", **fields):
    done = {"completedAt": "2026-03-01T10:00:00Z", "actuals": ACTUALS, "scores": SCORES, "flags": []}
    return prediction(task, **done | fields)


def both(task="task-1"):
    return {PREDICTIONS: prediction(task), CALIBRATION: record(task)}


def found(verdict):
    """Return the gate's findings as (rule, severity)."""
    own = (f for f in verdict.findings if f["rule"].startswith("predictions/") and f["state"] == "new")
    return [(f["rule"].removeprefix("predictions/"), f["severity"]) for f in own]
