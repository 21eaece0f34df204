"""One run of a judge over its anchors: who may run, and how each answer reaches the ledger."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from gatebook.files import appending
from gatebook.judges.stages import judging
from gatebook.judges.stages.budget import Budget
from gatebook.judges.stages.run_log import RunLog
from gatebook.judges.stages.schedule import Question
from gatebook.judges.stages.snapshot import Snapshot
from gatebook.judges.stages.surfaces import Surfaces
from gatebook.judges.stages.workers import GRACE_SECONDS, Workers
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.model import Model
from gatebook.model import CannotCheck, Progress

Notify = Callable[[str], None]
_QUIET_SECONDS = 1


class Edited(CannotCheck):
    """More calls would only add stale rows."""


@contextmanager
def alone(workspace: Workspace, notify: Notify) -> Iterator[Workspace]:
    """Waits for another calibration of this judge to end, and gives the files as that left them."""
    project, layout = workspace.project, workspace.layout
    waiting = threading.Timer(_QUIET_SECONDS, notify, [f"Waiting for another calibration of {layout.name}."])
    waiting.start()
    try:
        with appending.locked(project.root / layout.folder, project.state_file(f"judge-{layout.name}.lock")):
            waiting.cancel()
            project.finish_interrupted()
            yield workspace.reopened()
    finally:
        waiting.cancel()


class Examination:
    def __init__(self, workspace: Workspace, model: Model, max_calls: int | None) -> None:
        self.workspace = workspace
        self.snapshot = Snapshot.take(workspace)
        self.log = RunLog(self.snapshot, model.name)
        self.budget = Budget(max_calls)
        self.model = self.budget.metered(model)
        self.opinions: list[judging.Opinion] = []
        self.surfaces = Surfaces(workspace)
        self._shown = {anchor.id: (anchor, self.surfaces.of(anchor)) for anchor in self.snapshot.anchors}

    def ask(
        self,
        questions: Sequence[Question],
        marks: Mapping[str, object],
        jobs: int,
        progress: Progress,
        notify: Notify,
    ) -> None:
        """Whatever it raises, every answer until then is in the ledger. `marks` go into each row."""

        def keep(question: Question, opinion: judging.Opinion) -> None:
            self.log.append(question, opinion, marks)
            self.opinions.append(opinion)
            if path := self.snapshot.edited():
                cure = "The judgments so far name the earlier version. Run again when the edit is done."
                raise Edited(f"{path} was changed during the run", cure)

        def tick() -> None:
            progress(f"Judging (call {self.budget.calls:,})", len(self.opinions), len(questions))

        def on_interrupt() -> None:
            notify(f"Stopping. Calls under way get {GRACE_SECONDS} seconds; Ctrl-C again drops them.")

        Workers(self._judge, keep).run(questions, jobs, tick, on_interrupt)

    def _judge(self, question: Question) -> judging.Opinion:
        anchor, surfaces = self._shown[question.anchor]
        return judging.judge(
            self.model, self.snapshot.rubric, anchor, question.order, question.test, surfaces
        )
