"""Checking the commits that an event is about, in the job's checkout."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gatebook.authoring.files import write_all
from gatebook.engine import run
from gatebook.gates.base import Progress
from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.github.event import PullRequest
from gatebook.github.runner import Runner
from gatebook.model import CannotCheck, Report
from gatebook.render.evidence import documents

_CHECK_OUT = "Run actions/checkout with `fetch-depth: 0` before this step."


@dataclass(frozen=True)
class Checked:
    report: Report
    evidence: Path
    # The report's paths that head holds, and so can be linked to.
    present: frozenset[str]


def check(
    runner: Runner, pull: PullRequest, only: Sequence[str], evidence: Path | None, progress: Progress
) -> Checked:
    repo = Repository.find(Path.cwd())
    if repo is None:
        cure = f"{_CHECK_OUT} If it has a `path`, give the same as `working-directory` here."
        raise CannotCheck("the working directory is not a git checkout", cure)
    with repo:
        change = _change(repo, pull)
        report = run.check(change, only, progress)
        folder = evidence or _evidence_folder(runner, repo)
        write_all(folder, documents(report, change))
        paths = {result.subject for result in report.results} | {f.path for f in report.findings()}
        return Checked(report, folder.absolute(), frozenset(filter(change.head.kind, paths)))


def _change(repo: Repository, pull: PullRequest) -> Change:
    base, head = pull.base, pull.head
    checked_out = repo.find_commit("HEAD")
    if checked_out and (parents := repo.parents(checked_out))[1:] == (pull.head,):
        # The test merge is what would land, and the payload's base can lag behind its first parent.
        base, head = parents[0], checked_out
    for commit in base, pull.head:
        if repo.find_commit(commit) is None:
            raise CannotCheck(f"the checkout lacks commit `{commit[:7]}` of this pull request", _CHECK_OUT)
    return changes.between(repo, base, head)


def _evidence_folder(runner: Runner, repo: Repository) -> Path:
    if (temporary := runner.variable("RUNNER_TEMP")) and Path(temporary).is_dir():
        return Path(tempfile.mkdtemp(prefix="gatebook-evidence-", dir=temporary))
    return repo.git_dir / "gatebook" / "evidence"
