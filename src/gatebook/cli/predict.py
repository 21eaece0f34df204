"""`gatebook predict`"""

from pathlib import Path
from typing import BinaryIO

import click

from gatebook.authoring.predictions import predicting, wording
from gatebook.authoring.predictions.inputs import PredictInput
from gatebook.authoring.project import Project
from gatebook.cli import results, task_input


@click.command()
@click.argument("task_id", metavar="TASK", required=False)
@click.option("--agent", "agent_type", metavar="NAME", help="The agent that will do the work.")
@click.option("--type", "task_type", metavar="KIND", help="The kind of work, such as implementation.")
@click.option(
    "--estimate",
    "estimates",
    multiple=True,
    metavar="NAME=NUMBER",
    help="How much of a quantity it will take. Repeatable; at least one.",
)
@click.option("--outcome", metavar="TEXT", help="What the task should bring about.")
@click.option(
    "--blocker", "blockers", multiple=True, metavar="TEXT", help="What may get in the way. Repeatable."
)
@click.option("--confidence", metavar="WORD", help="How sure you are, such as Medium.")
@task_input.input_option
@results.format_option
def predict(document: BinaryIO | None, format_name: str, **options: object) -> None:
    """Write down what a task will take, before starting it.

    Commit the prediction before the work: git is the proof that it came first. A task has one
    prediction. `gatebook trends` shows how earlier estimates turned out.

    \b
    Example:
      gatebook predict task-1 --agent developer --type implementation \\
        --estimate tokens=5000 --estimate files=3
    """
    given = task_input.gathered(PredictInput, options, document)
    with Project.find(Path.cwd()) as project:
        result = predicting.predict(project, given)
    results.show(format_name, result, wording.prediction(result), result.warnings)
