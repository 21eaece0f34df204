"""`gatebook verify`"""

from pathlib import Path

import click

from gatebook.authoring import verification
from gatebook.cli import console, testing
from gatebook.git.repository import Repository
from gatebook.model import Mode, Report
from gatebook.render.evidence import RUN_FILE
from gatebook.render.printable import inert, printable
from gatebook.wording import counted

_MAX_SHOWN = 20


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@testing.options
def verify(file: Path, run_tests: bool, test_timeout: float | None, test_python: str | None) -> int:
    """Recompute an evidence file from git. Exits 1 on any difference.

    Evidence from `check --run-tests` needs --run-tests here too.

    \b
    Example:
      gatebook verify evidence/gatebook.yml
    """
    consent = testing.consent(run_tests, test_timeout, test_python)
    file = file / RUN_FILE if file.is_dir() else file
    with Repository.require(Path.cwd()) as repo, console.progress() as progress:
        prover = consent.prover(progress) if consent else None
        report, differences = verification.differences(repo, file, progress, prover)
    lines = [f"  {difference}" for difference in differences[:_MAX_SHOWN]]
    lead = f"Not verified: {counted(len(differences), 'difference')}." if differences else "Verified."
    lines.append(f"{lead} The verdict on {_scope(report)} is `{report.verdict}`.")
    if any(finding.rule in verification.FROM_REVIEWS for finding in report.findings()):
        lines.append("Reviews are not in git, so the approval is as the file states it.")
    console.say(inert("".join(f"{printable(line)}\n" for line in lines)))
    return int(bool(differences))


def _scope(report: Report) -> str:
    what = {Mode.TREE: "the working tree as it is now", Mode.STAGED: "the staged files"}.get(report.mode)
    what = what or f"commit {(report.head or '')[:10]}"
    against = f" against {report.base[:10]}" if report.base else ""
    return f"{what}{against} ({', '.join(report.gates)})"
