"""`gatebook trends`"""

from pathlib import Path

import click

from gatebook.authoring.predictions import trending, wording
from gatebook.authoring.project import Project
from gatebook.cli import results
from gatebook.gates.predictions.settings import CALIBRATION


@click.command()
@click.option("--agent", metavar="NAME", help="Only this agent.")
@click.option("--type", "task_type", metavar="KIND", help="Only this kind of work.")
@click.option(
    "--last",
    type=int,
    default=trending.LAST,
    show_default=True,
    metavar="N",
    help="How many records to use, for each agent and task type.",
)
@click.option(
    "--max-groups",
    type=int,
    default=trending.MAX_GROUPS,
    show_default=True,
    metavar="N",
    help="How many pairs of agent and task type to show, of the most recently active.",
)
@results.format_option
def trends(agent: str | None, task_type: str | None, last: int, max_groups: int, format_name: str) -> None:
    """Show how estimates turned out, and how to correct the next one.

    Each agent and task type is shown apart, and needs five records.

    \b
    Example:
      gatebook trends --agent developer --type implementation
    """
    with Project.find(Path.cwd()) as project:
        result = trending.trends(project, agent, task_type, last, max_groups)
        warnings = project.ignore_warnings([CALIBRATION])
    results.show(format_name, result, wording.trends(result), warnings)
