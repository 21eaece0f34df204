"""`gatebook evals author`"""

from functools import partial

import click

from gatebook.git.committing import CommitRefused
from gatebook.intent.authoring import concluding, scoring
from gatebook.intent.authoring.dialogue import InputEnded
from gatebook.intent.authoring.session import Mode, Outcome, Session
from gatebook.intent.authoring.workbook import Drafter, Workbook
from gatebook.intent.cards.accounting import Account
from gatebook.intent.cli.author.dialogue import TerminalDialogue
from gatebook.intent.cli.author.terminal import GREEN, RED, Terminal
from gatebook.intent.cli.target import opened, spec_argument
from gatebook.llm.model import Model
from gatebook.model import CannotCheck
from gatebook.render.text import View
from gatebook.terminal import console, places
from gatebook.terminal.model_options import model_options
from gatebook.wording import counted

_RESUME = "What is written is kept. Run the same command to go on."


@click.command()
@spec_argument
@click.option("--editor", is_flag=True, help="Write each eval in $VISUAL or $EDITOR, not at prompts.")
@click.option("--guided", is_flag=True, help="Approve, edit or reject the evals before they are scored.")
@click.option(
    "--auto", is_flag=True, help="Let a model draft and revise. It asks nothing, and never overrides."
)
@click.option("--commit", is_flag=True, help="Commit the spec, its evals and the scorecard at the end.")
@click.option(
    "--scorer",
    type=click.Choice(("offline", "model"), case_sensitive=False),
    help="Who scores. By default a model that drafts does not, unless the policy or the scorecard needs it.",
)
@click.option("--force", is_flag=True, help="Replace a model's scorecard with an offline one.")
@model_options
def author(
    argument: str | None,
    editor: bool,
    guided: bool,
    auto: bool,
    commit: bool,
    scorer: str | None,
    force: bool,
    model: Model | None,
) -> int:
    """Write an eval for each criterion, and revise until they pass.

    It keeps the evals that exist, so an interrupted run resumes. With --auto or --guided, a model
    writes the drafts. Exits 1 if the work stops without a pass or an override.

    \b
    Examples:
      gatebook evals author docs/specs/refunds --commit
      gatebook evals author --guided --editor
      gatebook evals author --auto --model-command "llm -m local"
    """
    if auto and (guided or editor):
        raise click.UsageError("--auto asks nothing, so it cannot go with --guided or --editor.")
    if auto and not model:
        raise click.UsageError("--auto needs a model: give --model or --model-command.")
    mode = Mode.AUTO if auto else Mode.GUIDED if guided else Mode.INTERACTIVE
    with opened(argument) as target:
        if commit and not target.repo:
            raise CannotCheck(
                f"{target.root} is not in a git repository", "Run `git init`, or leave out --commit."
            )
        terminal = Terminal(View(console.wants_colour(), False, places.current(target.root)))
        book = Workbook(target, TerminalDialogue(terminal, editor), _drafter(model, mode))
        score = partial(scoring.score, target, _judge(book, model, scorer, force), force)
        with book.desk.taken():
            outcome = _run(Session(book, mode, score), terminal)
            if outcome:
                _conclude(book, outcome, terminal, commit)
                return 0
    if auto:
        terminal.say("\nStopped: a person has to decide.", RED)
        terminal.say("Run the command without --auto, to revise the evals or to override.")
    else:
        terminal.say(f"\nStopped. {_RESUME}")
    return 1


def _drafter(model: Model | None, mode: Mode) -> Drafter | None:
    if not model or mode is Mode.INTERACTIVE:
        return None
    from gatebook.intent.authoring import drafting

    return partial(drafting.draft, model)


def _judge(book: Workbook, model: Model | None, scorer: str | None, force: bool) -> Model | None:
    """The model that scores, if any. What would stop the scoring is said before anyone types."""
    reading = book.reading
    if reading.settings.require_model and not (model and scorer != "offline"):
        cure = "Give --model or --model-command, and leave out --scorer offline."
        raise CannotCheck("the policy has `require_model`, so a model has to score", cure)
    if scorer == "model" and not model:
        raise click.UsageError("--scorer model needs --model or --model-command.")
    account = Account(reading.job, reading.offline)
    was_by_model = bool(account.card and account.card.is_by_model and not force)
    is_wanted = reading.settings.require_model or was_by_model or not book.drafter
    if model and (scorer == "model" if scorer else is_wanted):
        return model
    if not force:
        scoring.require_replaceable(account)
    return None


def _run(session: Session, terminal: Terminal) -> Outcome | None:
    try:
        return session.run()
    except InputEnded:
        raise CannotCheck(
            "the input ended before the work did", f"{_RESUME} For no questions, use --auto."
        ) from None
    except KeyboardInterrupt:
        terminal.say(f"\n\nInterrupted. {_RESUME}")
        raise


def _conclude(book: Workbook, outcome: Outcome, terminal: Terminal, commit: bool) -> None:
    reading, repo, shown = book.reading, book.target.repo, terminal.view.path
    standing = f"{outcome.overall}, threshold {reading.settings.threshold}."
    if outcome.is_overridden:
        terminal.say(f"\nOverridden at {standing} On a pull request, someone else has to approve that.")
    else:
        terminal.say(f"\nPassed at {standing}", GREEN)
    terminal.say(f"  {counted(len(reading.folder.evals), 'eval')} in {shown(reading.folder.evals_path)}")
    terminal.say(f"  Scorecard in {shown(outcome.path)}")
    if commit and repo:
        try:
            made = concluding.commit(repo, reading, outcome)
        except CommitRefused as error:
            terminal.say(error.output.rstrip())
            raise
        if made.output.strip():
            terminal.say(made.output.rstrip())
        terminal.say(f"Committed as {made.commit[:10]}." if made.commit else "They are committed already.")
    elif repo:
        terminal.say("Commit them with the spec, or run this again with --commit.")
