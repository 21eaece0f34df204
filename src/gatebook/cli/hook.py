"""`gatebook hook`"""

import os
import shutil
from pathlib import Path

import click

from gatebook.cli import console, reporting
from gatebook.cli.options import report_options, verbose_option
from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck, Report


@click.command()
@report_options
@verbose_option
def hook(format_name: str, only: tuple[str, ...], evidence: Path | None, verbose: bool) -> int:
    """Check what git or pre-commit is about to accept.

    That is the range that pre-commit gives; else the index, inside `git commit` or when anything
    is staged; else the whole tree. Evidence goes to gatebook/evidence in the git directory.
    """
    with Repository.require(Path.cwd()) as repo:
        change = _asked_for(repo)
        report = reporting.judge(change, only)
        if evidence:
            reporting.write_evidence(evidence, report, change)
        else:
            _keep_evidence(repo.git_dir / "gatebook" / "evidence", report, change)
    return reporting.conclude(report, repo.root, format_name, verbose)


def _asked_for(repo: Repository) -> Change:
    start, end = os.getenv("PRE_COMMIT_FROM_REF"), os.getenv("PRE_COMMIT_TO_REF")
    if start and end:
        return changes.between(repo, start, end)
    staged = changes.staged(repo)
    # git names the index for its commit hooks. Nothing announces `pre-commit run --all-files`.
    return (
        staged
        if staged.changed or staged.merging or os.getenv("GIT_INDEX_FILE")
        else changes.working_tree(repo)
    )


def _keep_evidence(folder: Path, report: Report, change: Change) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        reporting.write_evidence(folder, report, change)
    except CannotCheck as error:  # nobody asked for it, and no verdict rests on it
        console.complain(f"no evidence was kept: {error.cause}", error.cure)
