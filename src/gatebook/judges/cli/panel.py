"""`gatebook judge panel`"""

from collections.abc import Iterator

import click

from gatebook.judges.cli import completers
from gatebook.judges.layout import Layout
from gatebook.judges.stages.budget import Budget
from gatebook.judges.stages.panel.brief import Brief
from gatebook.judges.stages.panel.convening import Outcome, convene
from gatebook.judges.stages.panel.debate import Debate
from gatebook.judges.stages.replies import RESUME_HINT, Replies
from gatebook.judges.stages.surfaces import Surfaces
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.model import Model
from gatebook.model import CannotCheck
from gatebook.terminal import console, places
from gatebook.terminal.model_options import model_options, other_model_options


@click.command()
@click.argument("name", shell_complete=completers.judges)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    metavar="N",
    help="The most rounds of review.",
)
@click.option(
    "--max-calls", type=click.IntRange(0), metavar="N", help="Stop at this many calls, retries included."
)
@click.option(
    "--jobs", type=click.IntRange(1), default=4, show_default=True, metavar="N", help="Calls at once."
)
@click.option("--restart", is_flag=True, help="Discard the replies of an unfinished run.")
@model_options
@other_model_options("second", "Give the leniency and red-team mandates to this model.")
@console.format_option
def panel(
    name: str,
    rounds: int,
    max_calls: int | None,
    jobs: int,
    restart: bool,
    model: Model | None,
    second_model: Model | None,
    format_name: str,
) -> int:
    """Stage 4: have four reviewers with conflicting aims harden a rubric.

    The rubric is revised until a round has no objection. It exits with 1 if no round is clean, and then
    leaves evaluator.md as it was. --model should be the judge's own model, since the red team attacks it.

    \b
    Example:
      gatebook judge panel support --model anthropic:NAME --second-model openai:NAME
    """
    if model is None:
        raise click.UsageError("Name the judge's model with --model or --model-command.")
    with places.project() as project, console.progress() as progress:
        workspace = Workspace.open(project, name)
        replies = Replies(project, f"panel {workspace.layout.name}")
        if restart:
            replies.clear()
        brief, surfaces = Brief.of(workspace), Surfaces(workspace)
        debate = Debate(
            brief, surfaces, model, second_model, Budget(max_calls), replies, jobs, progress, _stopping
        )
        try:
            outcome = convene(workspace, debate, rounds)
        except CannotCheck as error:
            raise CannotCheck(
                error.cause, f"{error.cure} {RESUME_HINT}" if debate.budget.calls else error.cure
            ) from error
    console.show(format_name, outcome, _lines(outcome), outcome.warnings)
    return 0 if outcome.signed_off else 1


def _stopping() -> None:
    console.complain("stopping: the calls under way get a few seconds, or press Ctrl-C again", RESUME_HINT)


def _lines(outcome: Outcome) -> Iterator[str]:
    layout = Layout(outcome.judge)
    for number in range(1, outcome.rounds + 1):
        yield f"Round {number}"
        for review in (each for each in outcome.reviews if each.round == number):
            yield f"  {review.mandate:<12}  {review.verdict:<6}  {review.model}"
            yield from (f"    {objection}" for objection in review.objections)
    if outcome.diff:
        yield from ("", *outcome.diff.expandtabs(4).removesuffix("\n").split("\n"))
    yield ""
    if outcome.backup:
        yield f"Revised {layout.rubric}. The old one is {outcome.backup}."
    if outcome.proposal:
        yield f"evaluator.md is unchanged. The last revision, which did not pass, is {outcome.proposal}."
    for anchor in outcome.new_anchors:
        yield f"Added the self-made anchor {anchor}. A model chose its `better`, so read it."
    replayed = f", and {outcome.replayed:,} replayed from an unfinished run" if outcome.replayed else ""
    yield f"Calls: {outcome.calls:,}{replayed}."
    if outcome.signed_off:
        yield f"Signed off on rubric {outcome.rubric[:12]}, as model-made, in {layout.panel}."
        return
    yield "No sign-off:"
    yield from (f"  {lack}" for lack in outcome.lacks)
    yield "Mend the rubric and run the panel again, or try more --rounds or another model."
