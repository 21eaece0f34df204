"""Counting in git the files that a task changed."""

from gatebook.engine.project import Project
from gatebook.git import diffs
from gatebook.git.repository import UNSHALLOW, Repository
from gatebook.model import CannotCheck
from gatebook.predictions import ledgers
from gatebook.predictions.settings import LEARNINGS, PREDICTIONS, PredictionsSettings
from gatebook.rows.settings import LedgerSettings


def files(project: Project, repo: Repository, task: str) -> int:
    """Those that differ between the prediction's commit and HEAD, which must hold the prediction."""
    head = repo.commit("HEAD")
    start = _commit_that_predicted(project, repo, task, head)
    old, new = repo.tree(start), repo.tree(head)
    changed = {change.path for change in diffs.between_trees(repo.git, old, new)}
    moved_away = diffs.renames(repo.git, old, new).values()
    changed -= {*moved_away, LEARNINGS, project.settings.of(PredictionsSettings).events_path}
    own = LedgerSettings()
    count = sum(not own.covering(path) for path in changed)
    # Far more often than not the work is just not committed yet, and a record cannot be redone.
    if not count:
        cause = f"no file has changed between the prediction for `{task}` ({start[:10]}) and HEAD"
        raise CannotCheck(cause, "Commit the work first. If there was none, give `--actual files=0`.")
    return count


def _commit_that_predicted(project: Project, repo: Repository, task: str, holder: str) -> str:
    def holds(commit: str) -> bool:
        return any(ledgers.of_task(project, PREDICTIONS, task, repo.tree(commit)))

    while True:
        places = (f":(top,literal){file}" for file in ledgers.files(project, PREDICTIONS, repo.tree(holder)))
        commit = repo.git.run("rev-list", "--max-count=1", holder, "--", *places).strip()
        if commit in repo.shallow_commits:
            raise CannotCheck(f"this shallow clone may lack the commit that predicted `{task}`", UNSHALLOW)
        if (earlier := next(filter(holds, repo.parents(commit)), None)) is None:
            return commit
        holder = earlier
