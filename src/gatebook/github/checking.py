"""From an event to its settled report and evidence."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gatebook.authoring.files import write_all
from gatebook.engine import run
from gatebook.gates.base import Progress
from gatebook.git.repository import Repository
from gatebook.github import checkout
from gatebook.github.event import Checkable, Deletion
from gatebook.github.runner import Runner
from gatebook.model import Mode, Report
from gatebook.render.evidence import documents


@dataclass(frozen=True)
class Checked:
    report: Report
    evidence: Path | None = None
    # The report's paths that head holds, and so can be linked to.
    present: frozenset[str] = frozenset()


def check(
    runner: Runner,
    event: Checkable | Deletion,
    only: Sequence[str],
    evidence: Path | None,
    progress: Progress,
) -> Checked:
    if isinstance(event, Deletion):
        return Checked(Report(Mode.RANGE, ()))
    with checkout.opened(runner, event) as (repo, change):
        report = run.check(change, only, progress)
        folder = evidence or _evidence_folder(runner, repo)
        write_all(folder, documents(report, change))
        paths = {result.subject for result in report.results} | {f.path for f in report.findings()}
        return Checked(report, folder.absolute(), frozenset(filter(change.head.kind, paths)))


def _evidence_folder(runner: Runner, repo: Repository) -> Path:
    if (temporary := runner.variable("RUNNER_TEMP")) and Path(temporary).is_dir():
        return Path(tempfile.mkdtemp(prefix="gatebook-evidence-", dir=temporary))
    return repo.git_dir / "gatebook" / "evidence"
