"""`runs.jsonl`, as one setup of rubric, anchors and model reads and extends it."""

import json
from collections.abc import Mapping

from gatebook.formats import jsonl
from gatebook.judges import families, rows, runs
from gatebook.judges.stages.judging import Opinion
from gatebook.judges.stages.schedule import MOST_REPLICAS, Question
from gatebook.judges.stages.snapshot import Snapshot
from gatebook.judges.versions import Version
from gatebook.model import CannotCheck
from gatebook.rows.store import content


class RunLog:
    """It takes for fresh what the gate does: archived rows, and other spellings of the ids and the model."""

    def __init__(self, snapshot: Snapshot, model: str) -> None:
        workspace = snapshot.workspace
        tree, layout = workspace.change.head, workspace.layout
        self._project, self._path = workspace.project, layout.runs
        for warning in self._project.ignore_warnings([layout.runs]):
            raise CannotCheck(f"the judgments would not count: {warning}", "Have git track it.")
        self._labels = {"rubric": snapshot.rubric_id, "anchors": snapshot.anchors_id, "model": model.strip()}
        rubric, anchors = Version.of(tree, layout.rubric), Version.of(tree, layout.anchors)
        self.judgments: list[rows.Judgment] = []
        rechecks: list[range] = []
        for path in runs.files(tree, layout, self._project.settings.ledgers):
            data = content(tree, path)
            own = {
                number: row.model_copy(update=self._labels)
                for number, row in rows.judgments(data).by_line.items()
                if rubric.canonical(row.rubric) == snapshot.rubric_id
                and anchors.canonical(row.anchors) == snapshot.anchors_id
                and families.is_same(row.model, model)
            }
            self.judgments += own.values()
            rechecks += map(_recheck, jsonl.lines(data, only=own))
        # The replicas of the latest held-out check.
        self.last_recheck = max(rechecks, key=lambda replicas: replicas.stop, default=range(0))

    def append(self, question: Question, opinion: Opinion, marks: Mapping[str, object]) -> None:
        row: dict[str, object] = {**question._asdict(), "choice": opinion.choice}
        if opinion.scores:
            row["scores"] = opinion.scores.model_dump()
        row |= {**self._labels, **marks, "feedback" if opinion.choice else "fault": opinion.feedback}
        judgment = rows.Judgment.model_validate(row)
        with self._project.writing() as writer:
            writer.append(self._path, [json.dumps(row).encode()])
        self.judgments.append(judgment)


def recheck_mark(replicas: range) -> dict[str, object]:
    """Each row of a held-out check names all its replicas, so that any one row tells what is left."""
    return {"recheck": {"first": replicas[0], "last": replicas[-1]}}


def _recheck(line: jsonl.Line) -> range:
    match jsonl.lenient(line.text):
        case {"recheck": {"first": int(first), "last": int(last)}} if 0 <= last - first < MOST_REPLICAS:
            return range(max(first, 0), last + 1)
    return range(0)
