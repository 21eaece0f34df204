"""What is written beside a record: a reflection request, a note in the learnings, and an event."""

import uuid
from pathlib import Path

from gatebook.formats import text
from gatebook.formats.jsonl import Row
from gatebook.formats.values import stamp
from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.scores import HIGH_MISS
from gatebook.predictions.settings import LEARNINGS
from gatebook.render.markdown_text import prose
from gatebook.wording import counted

_SAMPLE_BYTES = 1 << 16


class NoNote(Exception):
    """The learnings file is there, but a note cannot go in it. That is no reason to lose the record."""


def request(record: CalibrationRecord) -> Row:
    return {
        "id": str(uuid.uuid4()),
        "trigger": "calibration-miss",
        "priority": "low",
        "context": f"Task {record.task_id} scored {record.scores.overall:.2f} overall. Find out why.",
        "taskId": record.task_id,
    }


def event(record: CalibrationRecord) -> Row:
    return {
        "ts": stamp(record.completed_at),
        "tool_name": "outcome-reflection",
        "agent_id": record.agent_type,
        # Of the reflection, not of the task.
        "outcome": "success",
        "metadata": {
            "taskId": record.task_id,
            "overallScore": record.scores.overall,
            "flagged": HIGH_MISS in record.flags,
        },
    }


def note(root: Path, record: CalibrationRecord) -> list[bytes]:
    """The lines to append to the learnings, in that file's line ends. There are none without the file."""
    path = root / LEARNINGS
    try:
        if not path.is_file():
            return []
        with path.open("rb") as file:
            start = file.read(_SAMPLE_BYTES)
    except OSError as error:
        raise NoNote(f"cannot be read ({error.strerror})") from None
    if text.real(path) != path:
        raise NoNote("is behind a symlink")
    if text.is_utf16(start):
        raise NoNote("is UTF-16, not UTF-8")
    ending = b"\r" if start.count(b"\r\n") * 2 > start.count(b"\n") else b""
    return [line.encode() + ending for line in ([""] if start else []) + _markdown(record)]


def _markdown(record: CalibrationRecord) -> list[str]:
    scores, actuals = record.scores, record.actuals
    pairs = "; ".join(f"{name} {p:,} predicted, {a:,} actual" for name, (p, a) in record.pairs.items())
    quality = scores.prediction_quality
    foresight = "not given" if quality is None else f"{quality:.2f} (self-reported)"
    decisions = "failed" if actuals.failed else counted(actuals.rework_loops, "rework loop")
    extras = {"Outcome": actuals.actual_outcome, "Blockers": "; ".join(actuals.actual_blockers)}
    task, agent = _inline(record.task_id), _inline(record.agent_type)
    return [
        f"## [{record.completed_at:%Y-%m-%d}] Calibration: {task} ({agent})",
        f"- Estimation: {scores.estimation_accuracy:.2f} ({_inline(pairs)})",
        f"- Prediction: {foresight}",
        f"- Decision: {scores.decision_quality:.2f} ({decisions})",
        f"- Overall: {scores.overall:.2f}",
        f"- Action: {'flag for reflection' if HIGH_MISS in record.flags else 'no action needed'}",
        *(f"- {name}: {_inline(said)}" for name, said in (extras | {"Notes": record.notes}).items() if said),
    ]


def _inline(words: str) -> str:
    return prose(" ".join(words.split()))
