"""`gatebook reflect`"""

from pathlib import Path
from typing import BinaryIO

import click

from gatebook.authoring.predictions import reflecting, wording
from gatebook.authoring.predictions.inputs import ReflectInput
from gatebook.authoring.project import Project
from gatebook.cli import results, task_input


@click.command()
@click.argument("task_id", metavar="TASK", required=False)
@click.option(
    "--actual",
    "actuals",
    multiple=True,
    metavar="NAME=NUMBER",
    help="How much of a quantity it took. Repeatable.",
)
@click.option(
    "--measure-files", is_flag=True, help="Count `files` in git, from the prediction's commit to HEAD."
)
@click.option("--rework-loops", metavar="N", help="How often work had to be done again. Required.")
@click.option(
    "--prediction-quality", metavar="0..1", help="How well you foresaw the outcome and the blockers."
)
@click.option("--outcome", metavar="TEXT", help="What the task brought about.")
@click.option("--blocker", "blockers", multiple=True, metavar="TEXT", help="What got in the way. Repeatable.")
@click.option("--failed", is_flag=True, help="The task failed.")
@click.option("--notes", metavar="TEXT", help="What the next planner should know.")
@task_input.input_option
@results.format_option
def reflect(document: BinaryIO | None, format_name: str, **options: object) -> None:
    """Score a finished task against its prediction.

    A task has one record. A large miss is good data, and never blocks.

    \b
    Example:
      gatebook reflect task-1 --actual tokens=7200 --actual files=5 --rework-loops 1
    """
    given = task_input.gathered(ReflectInput, options, document)
    with Project.find(Path.cwd()) as project:
        result = reflecting.reflect(project, given)
    results.show(format_name, result, wording.reflection(result), result.warnings)
