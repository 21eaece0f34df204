"""From an event to its settled report and evidence."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gatebook.engine import run
from gatebook.files.writing import write, write_all
from gatebook.gates import GATES
from gatebook.git.repository import Repository
from gatebook.github import approval, checkout
from gatebook.github.event import Checkable, Deletion, PullRequest
from gatebook.github.runner import Runner
from gatebook.model import Mode, Progress, Report
from gatebook.render import formats
from gatebook.render.evidence import documents


@dataclass(frozen=True)
class Checked:
    report: Report
    evidence: Path | None = None
    sarif: Path | None = None
    # The report's paths that head holds, and so can be linked to.
    present: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Request:
    only: Sequence[str]
    evidence: Path | None
    sarif: Path | None


def check(runner: Runner, event: Checkable | Deletion, request: Request, progress: Progress) -> Checked:
    if isinstance(event, Deletion):
        return Checked(Report(Mode.RANGE, ()))
    with checkout.opened(runner, event) as (repo, change):
        report = run.check(GATES, change, request.only, progress)
        if isinstance(event, PullRequest):
            report = approval.settled(report, runner, event, repo, change)
        folder = request.evidence or _evidence_folder(runner, repo)
        write_all(folder, documents(report, change))
        if request.sarif:
            write(request.sarif, formats.render(report, "sarif").encode())
        paths = {result.subject for result in report.results} | {f.path for f in report.findings()}
        present = frozenset(filter(change.head.kind, paths))
        return Checked(report, folder.absolute(), request.sarif and request.sarif.absolute(), present)


def _evidence_folder(runner: Runner, repo: Repository) -> Path:
    if (temporary := runner.variable("RUNNER_TEMP")) and Path(temporary).is_dir():
        return Path(tempfile.mkdtemp(prefix="gatebook-evidence-", dir=temporary))
    return repo.git_dir / "gatebook" / "evidence"
