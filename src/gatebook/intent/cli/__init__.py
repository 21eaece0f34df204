"""`gatebook evals`"""

import click

from gatebook.intent.authoring import overriding, scoring
from gatebook.intent.cli.author import author
from gatebook.intent.cli.target import opened, spec_argument
from gatebook.llm.model import Model
from gatebook.render.text import View
from gatebook.terminal import console, places, reporting
from gatebook.terminal.model_options import model_options
from gatebook.terminal.options import verbose_option


@click.group()
def evals() -> None:
    """Write, score and override a spec's evals.

    Without SPEC_DIR, each command takes the one spec that this branch touches.

    \b
    Example:
      gatebook evals author docs/specs/refunds --commit
    """


evals.add_command(author)


@evals.command()
@spec_argument
@model_options
@click.option("--force", is_flag=True, help="Replace a model's scorecard with an offline one.")
@console.format_option
@verbose_option
def score(argument: str | None, model: Model | None, force: bool, format_name: str, verbose: bool) -> int:
    """Score a spec's evals, and write its scorecard. Exits 1 on a fail.

    \b
    Examples:
      gatebook evals score docs/specs/refunds
      gatebook evals score --model-command "llm -m local"
    """
    with opened(argument) as target:
        scored = scoring.score(target, model, force)
    if format_name == "text":
        path = View(folder=places.current(target.root)).path(scored.path)
        console.say(f"Scored {scored.card['overall']}, threshold {scored.card['threshold']}. Wrote {path}.\n")
    return reporting.print_report(scored.report, target.root, format_name, verbose)


@evals.command()
@spec_argument
@click.option(
    "--justification", required=True, metavar="TEXT", help="Why it is right to go on. Reviewers will read it."
)
def override(argument: str | None, justification: str) -> None:
    """Let failing evals through, until they or their criteria change.

    On a pull request, someone else has to approve the override.

    \b
    Example:
      gatebook evals override docs/specs/refunds --justification "AC4 moves to the next spec."
    """
    with opened(argument) as target:
        path = overriding.override(target, justification)
    console.say(
        f"Overridden. Commit {View(folder=places.current(target.root)).path(path)} with the change.\n"
    )
