"""Where a record's copy of a prediction departs from the prediction."""

from collections.abc import Iterator
from unicodedata import normalize

from gatebook.predictions.rows import CalibrationRecord, PredictionRow
from gatebook.predictions.wording import clipped, figure


def differences(record: CalibrationRecord, prediction: PredictionRow) -> list[str]:
    """One clause for each. Letter case, spacing and the order of blockers make none."""
    copied, original = _words(record), _words(prediction)
    reworded = [f"`{name}` is not the same" for name in original if copied[name] != original[name]]
    return [*of_estimates(record, prediction), *reworded]


def of_estimates(record: CalibrationRecord, prediction: PredictionRow) -> Iterator[str]:
    copied, original = record.predictions.quantities, prediction.predictions.quantities
    for name in original | copied:
        if name not in copied:
            yield f"the estimate of `{clipped(name)}` is left out"
        elif name not in original:
            yield f"`{clipped(name)}` was not estimated"
        elif copied[name] != original[name]:
            yield f"`{clipped(name)}` was estimated at {figure(original[name])}, not {figure(copied[name])}"


def _words(row: CalibrationRecord | PredictionRow) -> dict[str, object]:
    return {
        "agentType": _plain(row.agent_type),
        "taskType": _plain(row.task_type),
        "predictedOutcome": _plain(row.predictions.predicted_outcome),
        "predictedBlockers": set(map(_plain, row.predictions.predicted_blockers)),
        "confidence": _plain(row.predictions.confidence),
    }


def _plain(value: object) -> str:
    return "" if value is None else " ".join(normalize("NFC", str(value)).casefold().split())
