"""The prediction that a record will rest on, held to what the gate asks of it."""

from dataclasses import dataclass

from gatebook.engine.project import Project
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck
from gatebook.predictions import ledgers, rules
from gatebook.predictions.rows import PredictionRow
from gatebook.predictions.settings import PREDICTIONS, PredictionsSettings
from gatebook.predictions.validation import Fault, read_prediction


@dataclass(frozen=True)
class Prior:
    row: PredictionRow
    is_committed: bool


def standing(project: Project, task: str, tree: Tree | None = None) -> PredictionRow | Fault | None:
    """The task's first valid prediction, in `tree` or else on disk; failing that, what is wrong with one."""
    found = [read_prediction(row) for row in ledgers.of_task(project, PREDICTIONS, task, tree)]
    return min(found, key=lambda read: isinstance(read, Fault), default=None)


def find(project: Project, task: str) -> Prior:
    repo, written = project.repo, standing(project, task)
    committed = standing(project, task, repo.tree(repo.find_commit("HEAD"))) if repo else None
    is_committed = isinstance(committed, PredictionRow)
    if is_committed and written != committed:
        cure = "Put the committed row back; `gatebook fix` restores lost rows."
        raise CannotCheck(f"{PREDICTIONS} no longer has the committed prediction for `{task}`", cure)
    if written is None:
        cure = "Check the id: a task starts with `gatebook predict`. `gatebook check` finds unreadable rows."
        raise CannotCheck(f"`{task}` has no prediction in {PREDICTIONS}", cure)
    if isinstance(written, Fault):
        cause = f"the prediction for `{task}` in {PREDICTIONS} is malformed: {written.message}"
        raise CannotCheck(cause, "Correct the row if it is not committed yet, or run `gatebook predict`.")
    if not is_committed and _needs_proof(project):
        cure = f"Commit {PREDICTIONS} first, and run this again."
        raise CannotCheck(f"no commit holds the prediction for `{task}`, and the policy requires proof", cure)
    return Prior(written, is_committed)


def _needs_proof(project: Project) -> bool:
    level = project.settings.rules.get(rules.UNPROVEN.id)
    return level == "error" if level else project.settings.of(PredictionsSettings).proof == "required"
