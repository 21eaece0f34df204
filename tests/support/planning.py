"""Running `predict`, `reflect` and `trends`, and reading what they wrote."""

import json

PREDICTIONS = ".gatebook/predictions.jsonl"
CALIBRATION = ".gatebook/calibration.jsonl"
WHO = ("--agent", "developer", "--type", "implementation")


def rows(folder, path):
    return [json.loads(line) for line in folder.read(path).split("\n") if line.strip()]


def snapshot(folder):
    files = (path for path in folder.path.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path: path.read_bytes() for path in files}


def succeed(folder, *args):
    run = folder.gatebook(*args)
    assert run.code == 0, run.err
    return run


def refusal(folder, *args):
    """Return the command's error, after asserting that it changed no file."""
    before = snapshot(folder)
    run = folder.gatebook(*args)
    assert (run.code, run.out) == (2, "")
    assert snapshot(folder) == before
    return run.err


def record(
    predicted=100, actual=100, overall=0.8, quality=None, agent="developer", kind="implementation", **actuals
):
    """Return a calibration record.

    Trends take scores as stored, so these need not follow from the amounts.
    """
    return {
        "taskId": "old",
        "taskType": kind,
        "agentType": agent,
        "completedAt": "2026-03-01T10:00:00Z",
        "predictions": {"estimatedTokens": predicted, "predictedBlockers": ["Slow CI"]},
        "actuals": {"actualTokens": actual, "reworkLoops": 0, **actuals},
        "scores": {
            "estimationAccuracy": 0.5,
            "predictionQuality": quality,
            "decisionQuality": 1,
            "overall": overall,
        },
    }


def ledger(*entries):
    return "".join(f"{entry if isinstance(entry, str) else json.dumps(entry)}\n" for entry in entries)
