"""`gatebook judge improve`"""

from collections.abc import Iterator

import click

from gatebook.judges import figures
from gatebook.judges.cli import completers
from gatebook.judges.layout import Layout
from gatebook.judges.stages.budget import BudgetSpent
from gatebook.judges.stages.improve import improving
from gatebook.judges.stages.improve.result import ADOPTED, ENDINGS, KEPT, Comparison, Improvement
from gatebook.judges.stages.improve.spending import Spending
from gatebook.judges.stages.replies import RESUME_HINT, Replies
from gatebook.judges.stages.schedule import MOST_REPLICAS
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.model import Model, ModelError
from gatebook.model import CannotCheck
from gatebook.terminal import console, places
from gatebook.terminal.model_options import model_options, other_model_options
from gatebook.wording import shell_word

_COUNT = click.IntRange(min=1)
_FIGURES = "anchor_agreement", "consistency", "score_spread"


@click.command()
@click.argument("name", shell_complete=completers.judges)
@click.option("--rounds", type=_COUNT, default=8, show_default=True, help="The most candidates to try.")
@click.option(
    "--replicas",
    type=click.IntRange(1, MOST_REPLICAS),
    default=2,
    show_default=True,
    help="How often a rubric judges each anchor in each order.",
)
@click.option("--max-calls", type=_COUNT, help="The most calls, of both models, held-out report included.")
@click.option("--jobs", type=click.IntRange(1, 64), default=4, show_default=True, help="Calls at once.")
@click.option("--propose", is_flag=True, help="Save the better rubric, and leave evaluator.md as it is.")
@click.option("--restart", is_flag=True, help="Discard the replies kept from earlier runs.")
@model_options
@other_model_options("proposer", "Have this model write the rubrics. The default is the judge's.")
@console.format_option
def improve(
    name: str,
    rounds: int,
    replicas: int,
    max_calls: int | None,
    jobs: int,
    propose: bool,
    restart: bool,
    model: Model | None,
    proposer_model: Model | None,
    format_name: str,
) -> int:
    """Stage 5: hill-climb the rubric, and test it on held-out anchors.

    --model is the judge's own model. It needs the `improve` extra. Run the same command again to resume.

    Exit codes: 0 a better rubric was adopted or proposed; 1 none was found; 2 refused, or not finished.

    \b
    Example:
      gatebook judge improve summary --model anthropic:NAME --max-calls 800
    """
    if model is None:
        raise click.UsageError("Name the judge's model with --model or --model-command.")
    request = improving.Request(rounds, replicas, jobs, propose)
    with places.project() as project, console.progress() as progress:
        workspace = Workspace.open(project, name)
        spending = Spending(Replies(project, f"improve {workspace.layout.name}"), max_calls, progress)
        if restart:
            spending.replies.clear()
        try:
            result = improving.improve(workspace, model, proposer_model or model, spending, request)
        except KeyboardInterrupt:
            console.complain(f"interrupted after {spending.budget.calls:,} calls", RESUME_HINT)
            raise
        except (ModelError, BudgetSpent) as error:
            raise CannotCheck(error.cause, f"{error.cure} {RESUME_HINT}") from error
    console.show(format_name, result, _lines(result), result.warnings)
    return 1 if result.outcome == KEPT else 0


def _lines(result: Improvement) -> Iterator[str]:
    for number, each in enumerate(result.rounds, 1):
        yield f"Round {number}: {each.verdict}: {each.reason}"
    yield f"Stopped: {ENDINGS[result.ending]}."
    if result.diff:
        yield from ("", *result.diff.expandtabs(4).rstrip("\n").split("\n"))
    yield from _table("Training", result.training)
    if result.held_out:
        yield from _table("Held out", result.held_out)
        yield f"  Agreement after: {figures.interval(result.held_out.after)}"
    replayed = f", and {result.replayed:,} replayed (--restart asks anew)" if result.replayed else ""
    yield from ("", f"Calls: {result.calls:,}{replayed}.")
    rubric, name = Layout(result.judge).rubric, result.judge
    after = (
        f"`gatebook judge calibrate {shell_word(name)}`, then `gatebook judge register {shell_word(name)}`"
    )
    if result.outcome == ADOPTED:
        yield f"Replaced {rubric}. The old one is {result.saved}."
        yield f"Next: read the change, since the runs and any sign-off are stale. Run {after}."
        return
    yield f"{rubric} is left as it is: {result.reason}."
    if result.saved:
        yield f"Next: read {result.saved}. If you copy it over the rubric, run {after}."


def _table(title: str, comparison: Comparison) -> Iterator[str]:
    yield from ("", f"{f'{title}, {comparison.before.pairs:,} anchors':<26}{'before':>14}{'after':>14}")
    for key in _FIGURES:
        values = (figures.shown(getattr(stats, key)) for stats in (comparison.before, comparison.after))
        yield f"  {figures.NAMES[key]:<24}" + "".join(f"{value:>14}" for value in values)
