"""Scoring a finished task against its prediction, and writing the record."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import ValidationError

from gatebook.engine.project import Project
from gatebook.formats.jsonl import Row
from gatebook.formats.values import problems, stamp
from gatebook.model import CannotCheck
from gatebook.predictions import companions, ledgers, measuring, prior, rules, scores
from gatebook.predictions.inputs import ReflectInput
from gatebook.predictions.prior import Prior
from gatebook.predictions.quantities import key_of
from gatebook.predictions.rows import Actuals, CalibrationRecord, PredictionRow
from gatebook.predictions.settings import (
    CALIBRATION,
    LEARNINGS,
    PREDICTIONS,
    REFLECTIONS,
    PredictionsSettings,
)
from gatebook.predictions.wording import names


@dataclass(frozen=True)
class Reflected:
    # As it was appended to the calibration ledger.
    record: Row
    # Whether HEAD holds the prediction.
    proven: bool
    # The files that were appended to, from the project's root.
    written: list[str]
    warnings: list[str]


def reflect(project: Project, given: ReflectInput) -> Reflected:
    """Raises CannotCheck, having written nothing, where the gate would reject the record."""
    task, events = given.task_id, project.settings.of(PredictionsSettings).events_path
    with project.writing() as writer:
        prediction = prior.find(project, task)
        if any(ledgers.of_task(project, CALIBRATION, task)):
            cure = "A task has one record. For further work, predict a new task."
            raise CannotCheck(f"`{task}` has a record in {CALIBRATION} already", cure)
        measured = dict(given.actuals)
        if given.measure_files:
            measured["files"] = _files(project, given, prediction)
        row = _record(prediction.row, given, measured)
        lines = defaultdict(list, {CALIBRATION: [ledgers.line(row)]})
        record = CalibrationRecord.model_validate(row)
        warnings = list(_doubts(project, prediction, measured))
        if scores.HIGH_MISS in record.flags:
            lines[REFLECTIONS].append(ledgers.line(companions.request(record)))
        warnings += project.ignore_warnings([PREDICTIONS, *lines])
        try:
            lines[LEARNINGS] += companions.note(project.root, record)
        except companions.NoNote as reason:
            warnings.append(f"{LEARNINGS} {reason}, so it got no note.")
        if events:
            lines[events].append(ledgers.line(companions.event(record)))
        writer.append_all(lines)
    return Reflected(row, prediction.is_committed, [path for path in lines if lines[path]], warnings)


def _files(project: Project, given: ReflectInput, prediction: Prior) -> int:
    task = given.task_id
    if "files" in given.actuals:
        raise CannotCheck("`files` is both given and to be measured", "Do one or the other.")
    if project.repo is None or not prediction.is_committed:
        cause = f"cannot measure `files`: no commit holds the prediction for `{task}`"
        raise CannotCheck(cause, "Count them yourself, and give `--actual files=N`.")
    return measuring.files(project, project.repo, task)


def _record(prediction: PredictionRow, given: ReflectInput, measured: dict[str, float]) -> Row:
    expected = prediction.predictions
    if not measured.keys() & expected.quantities:
        cause = f"`{given.task_id}` has no quantity with both an estimate and an actual value"
        raise CannotCheck(
            cause, f"Give the actual value of what was predicted: {names(expected.quantities)}."
        )
    happened: Row = {key_of("actual", name): amount for name, amount in measured.items()}
    happened |= ledgers.given(
        actualOutcome=given.outcome,
        actualBlockers=given.blockers,
        reworkLoops=given.rework_loops,
        failed=given.failed or None,
    )
    try:
        actuals = Actuals.model_validate(happened)
    except ValidationError as error:
        raise CannotCheck(f"`actuals` {problems(error)[0]}", "Correct it, and try again.") from None
    scored = scores.compute(expected, actuals, given.prediction_quality)
    return {
        "taskId": prediction.task_id,
        "taskType": prediction.task_type,
        "completedAt": stamp(datetime.now(UTC)),
        "agentType": prediction.agent_type,
        "predictions": (expected.model_extra or {}) | expected.model_dump(by_alias=True, exclude_unset=True),
        "actuals": happened,
        "scores": scored.model_dump(by_alias=True),
        "flags": scores.flags(scored, actuals),
    } | ledgers.given(notes=given.notes)


def _doubts(project: Project, prediction: Prior, measured: Collection[str]) -> Iterator[str]:
    if not prediction.is_committed:
        yield (
            "No commit holds the prediction yet, so the gate will call this record unproven. "
            f"Commit {PREDICTIONS} on its own first."
        )
    estimated = prediction.row.predictions.quantities
    if unmeasured := [name for name in estimated if name not in measured]:
        if project.settings.rules.get(rules.UNMEASURED.id) == "error":
            cause = f"the policy asks for the actual value of each estimate, and {names(unmeasured)} has none"
            raise CannotCheck(cause, "Give each of them, and run this again.")
        yield f"Not scored, for want of an actual value: {names(unmeasured)}."
    if unpredicted := [name for name in measured if name not in estimated]:
        yield f"Stored but not scored, for want of an estimate: {names(unpredicted)}."
