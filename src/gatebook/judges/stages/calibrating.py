"""`judge calibrate`: plan the judgments, make those that are missing, and say what they show."""

from collections.abc import Iterator

from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages import calibration_text, schedule, standing
from gatebook.judges.stages.budget import BudgetSpent
from gatebook.judges.stages.calibration import Calibration, Ending, Request
from gatebook.judges.stages.examining import Examination, Notify, alone
from gatebook.judges.stages.rechecking import Recheck
from gatebook.judges.stages.run_log import recheck_mark
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.model import Model
from gatebook.model import CannotCheck, Progress
from gatebook.wording import counted


def calibrate(
    workspace: Workspace, model: Model, request: Request, progress: Progress, notify: Notify
) -> Calibration:
    """A run that stops early returns too, with its `ending`, and leaves a report that matches the runs."""
    if request.dry_run:
        return _Run(workspace, model, request).result
    with alone(workspace, notify) as latest:
        run = _Run(latest, model, request)
        run.carry_out(progress, notify)
        return run.result


class _Run:
    def __init__(self, workspace: Workspace, model: Model, request: Request) -> None:
        self._workspace, self._request = workspace, request
        self._floor = workspace.project.settings.of(JudgesSettings).anchor_floor
        self._exam = exam = Examination(workspace, model, request.max_calls)
        anchors = exam.snapshot.anchors
        self._recheck = Recheck(anchors, exam.log, request.replicas) if request.held_out else None
        planned = (
            self._recheck.questions if self._recheck else schedule.calibration(anchors, request.replicas)
        )
        self._missing = schedule.unanswered(planned, exam.log.judgments)
        self.result = Calibration(
            workspace.layout.name, model.name, len(planned), remaining=len(self._missing)
        )
        self.result.warnings += self._cautions()

    def carry_out(self, progress: Progress, notify: Notify) -> None:
        exam, result = self._exam, self.result
        for line in calibration_text.plan(result, self._request):
            notify(line)
        marks = recheck_mark(self._recheck.replicas) if self._recheck else {}
        try:
            exam.ask(self._missing, marks, self._request.jobs, progress, notify)
            result.ending = Ending.FINISHED
        except KeyboardInterrupt:
            result.ending = Ending.INTERRUPTED
        except CannotCheck as error:
            result.ending = Ending.BUDGET if isinstance(error, BudgetSpent) else Ending.FAILED
            result.cause, result.cure = error.cause, error.cure
        result.calls, result.made = exam.budget.calls, len(exam.opinions)
        result.remaining -= result.made
        if faults := [opinion.feedback for opinion in exam.opinions if opinion.choice is None]:
            share = f"{len(faults):,} of {counted(result.made, 'judgment')}"
            result.warnings.append(f"{share} had an unusable reply. The first: {faults[0]}")
        if self._recheck and result.ending is Ending.FINISHED:
            result.held_out = self._recheck.compare(self._floor)
        if exam.log.judgments:
            standing.record(self._workspace.reopened(), result)

    def _cautions(self) -> Iterator[str]:
        anchors = self._exam.snapshot.anchors
        if not self._recheck and (bare := sum(anchor.paraphrase is None for anchor in anchors)):
            yield (
                f"the two paraphrase tests leave out {bare:,} of {counted(len(anchors), 'anchor')}, which "
                'lack `"paraphrase": {"better": "...", "worse": "..."}`.'
            )
        for path in sorted(self._exam.surfaces.not_text):
            yield f"{path} is not UTF-8 text, so the judge is not shown it."
