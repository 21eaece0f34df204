"""`gatebook judge capture`"""

from typing import BinaryIO

import click

from gatebook.judges.captures import PROJECTIONS
from gatebook.judges.cli import completers
from gatebook.judges.stages import capturing
from gatebook.judges.stages.workspace import Workspace
from gatebook.terminal import console, places
from gatebook.wording import shell_word


def _projections(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [(pattern, name) for pattern, _, name in (each.rpartition("=") for each in given)]
    if not all(pattern and name in PROJECTIONS for pattern, name in pairs):
        raise click.BadParameter(f"write PATTERN=NAME, where NAME is one of {', '.join(PROJECTIONS)}")
    return pairs


@click.command()
@click.argument("name", shell_complete=completers.judges)
@click.argument("capture_id", metavar="ID")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option(
    "--input",
    "inputs",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    help="A dataset file in the repository that the agent reads. Repeatable.",
)
@click.option(
    "--stdin",
    type=click.File("rb"),
    metavar="FILE",
    help="Give the agent this file on stdin, or `-` for gatebook's own, and keep a copy. Default: nothing.",
)
@click.option(
    "--projection",
    "projections",
    multiple=True,
    callback=_projections,
    metavar="PATTERN=NAME",
    help="Hash matching files as `json` (any layout) or `words` (any spacing). Repeatable.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="How long the agent may take.",
)
@click.option("--replace", is_flag=True, help="Replace an earlier capture with this id.")
@console.format_option
def capture(
    name: str,
    capture_id: str,
    command: tuple[str, ...],
    inputs: tuple[str, ...],
    stdin: BinaryIO | None,
    projections: list[tuple[str, str]],
    timeout: float,
    replace: bool,
    format_name: str,
) -> None:
    """Stage 2: run the agent once, and bind its inputs to its output.

    The output is what COMMAND prints. Whatever it fetches at run time, it saves in the folder that
    $GATEBOOK_SURFACES names. The command's arguments are not recorded. If it fails, nothing is written.

    \b
    Example:
      gatebook judge capture support t17 --input tickets/17.txt -- python agent.py tickets/17.txt
    """
    with places.project() as project:
        workspace = Workspace.open(project, name)
        paths = [places.within(project.root, path) for path in inputs]
        fed = stdin.read() if stdin else None
        request = capturing.Request(capture_id, command, paths, fed, projections, timeout, replace)
        done = capturing.capture(workspace, request)
    lines = [
        f"Captured {done.folder}",
        *(f"  input    {path}" for path in done.inputs),
        *(f"  surface  {path}" for path in done.surfaces),
        f"  output   {done.output}",
        f"Next: list the surfaces in target.md, and check them with "
        f"`gatebook judge parity {shell_word(done.judge)}`.",
    ]
    console.show(format_name, done, lines, done.warnings)
