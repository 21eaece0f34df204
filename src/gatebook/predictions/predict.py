"""The work of `gatebook predict`: append a task's prediction, before the work starts."""

from dataclasses import dataclass

from gatebook.engine.project import Project
from gatebook.formats.jsonl import Row
from gatebook.model import CannotCheck
from gatebook.predictions import ledgers
from gatebook.predictions.inputs import PredictInput
from gatebook.predictions.rows import PredictionRow, key_of
from gatebook.predictions.settings import CALIBRATION, PREDICTIONS
from gatebook.predictions.trends import Trend, read_trends


@dataclass(frozen=True)
class Predicted:
    # As it was written to the file at `path`, which starts at the project's root.
    row: Row
    path: str
    # Of the earlier records for this agent and task type, with their correction factors.
    trend: Trend
    warnings: list[str]


def predict_task(project: Project, given: PredictInput) -> Predicted:
    """Append the prediction, or raise CannotCheck if the task has a prediction or a record already."""
    task = given.task_id
    estimates = {key_of("estimated", name): amount for name, amount in given.estimates.items()}
    expected = ledgers.without_empty(
        predictedOutcome=given.outcome, predictedBlockers=given.blockers, confidence=given.confidence
    )
    row: Row = {
        "taskId": task,
        "taskType": given.task_type,
        "agentType": given.agent_type,
        "predictedAt": project.now(),
        "predictions": estimates | expected,
    }
    line = ledgers.encode_row(row)
    [trend] = read_trends(project, given.agent_type, given.task_type).groups
    file = project.file_for_row(PREDICTIONS)
    warnings = project.ignore_warnings([file])
    with project.writing() as writer:
        cure = "A task has one prediction, made before the work. For new work, use a new task id."
        if isinstance(ledgers.first_prediction(project, task)[1], PredictionRow):
            raise CannotCheck(f"`{task}` has a prediction in {project.place_of(PREDICTIONS)} already", cure)
        if ledgers.task_rows(project, CALIBRATION, task):
            raise CannotCheck(f"`{task}` has a record in {project.place_of(CALIBRATION)} already", cure)
        writer.append(file, [line])
    return Predicted(row, file, trend, warnings)
