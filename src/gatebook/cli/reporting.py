"""What the checking commands share: run the gates, keep the evidence, print the report."""

from collections.abc import Collection
from pathlib import Path

from gatebook.cli import console, places
from gatebook.cli.testing import Consent
from gatebook.engine import run
from gatebook.git.change import Change
from gatebook.model import Report
from gatebook.render import formats
from gatebook.render.text import View


def judge(change: Change, only: Collection[str], consent: Consent | None = None) -> Report:
    with console.progress() as progress:
        return run.check(change, only, progress, consent.prover(progress) if consent else None)


def write_evidence(folder: Path | None, report: Report, change: Change, ran_tests: bool = False) -> None:
    if folder:
        from gatebook.authoring import files
        from gatebook.render import evidence

        files.write_all(folder, evidence.documents(report, change, ran_tests))


def conclude(report: Report, root: Path, format_name: str, verbose: bool) -> int:
    """Print the report, and give the exit code."""
    view = View(console.wants_colour(), verbose, places.current(root))
    console.say(formats.render(report, format_name, view))
    return int(report.blocked)
