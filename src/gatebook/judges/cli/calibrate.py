"""`gatebook judge calibrate`"""

import click

from gatebook.judges.cli import completers
from gatebook.judges.stages import calibrating, calibration_text
from gatebook.judges.stages.calibration import Ending, Request
from gatebook.judges.stages.schedule import MOST_REPLICAS
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.model import Model
from gatebook.model import CannotCheck
from gatebook.render.printable import log_safe, printable
from gatebook.terminal import console, places
from gatebook.terminal.model_options import model_options


@click.command()
@click.argument("name", shell_complete=completers.judges)
@click.option(
    "--replicas",
    type=click.IntRange(1, MOST_REPLICAS),
    default=3,
    show_default=True,
    metavar="N",
    help="How often to judge each anchor in each order. Repeat variance needs 2.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 64), default=4, show_default=True, metavar="N", help="Calls at once."
)
@click.option(
    "--max-calls", type=click.IntRange(0), metavar="N", help="Stop at this many calls, retries included."
)
@click.option("--held-out", is_flag=True, help="Judge the held-out anchors again, and compare with before.")
@click.option("--dry-run", is_flag=True, help="Say how many calls are needed. Make none, and write nothing.")
@model_options
@console.format_option
def calibrate(
    name: str,
    replicas: int,
    jobs: int,
    max_calls: int | None,
    held_out: bool,
    dry_run: bool,
    model: Model | None,
    format_name: str,
) -> int:
    """Stage 5: run the judge on its anchors, and write the report.

    Each judgment is kept as soon as it is made. Run the same command again to resume.

    Exit codes: 0 finished, at any trust level; 1 held-out agreement is beneath the floor; 2 not finished.

    \b
    Example:
      gatebook judge calibrate summary --model anthropic:NAME --max-calls 300
    """
    if model is None:
        raise click.UsageError("Name the judge's model with --model or --model-command.")
    request = Request(replicas, jobs, max_calls, held_out, dry_run)
    with places.project() as project, console.progress() as progress:
        result = calibrating.calibrate(Workspace.open(project, name), model, request, progress, _notify)
    console.show(format_name, result, calibration_text.lines(result, request), result.warnings)
    if result.ending is Ending.INTERRUPTED:
        raise click.Abort
    if result.cause and result.cure:
        raise CannotCheck(result.cause, result.cure)
    return 1 if result.held_out and not result.held_out.holds else 0


def _notify(line: str) -> None:
    click.echo(log_safe(printable(line)), err=True)
