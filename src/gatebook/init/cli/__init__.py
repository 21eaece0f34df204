"""`gatebook init`"""

import sys
from pathlib import Path

import click

from gatebook.engine import effective
from gatebook.gates import GATES
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.init import attributes_file, debt, hook_file, policy_file, workflow_file
from gatebook.init import source as sources
from gatebook.init.cli import named, telling
from gatebook.init.cli.questions import Questions
from gatebook.init.plan import Plan
from gatebook.init.survey import Reason, Survey
from gatebook.model import CannotCheck
from gatebook.policy import reader
from gatebook.terminal import console


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Ask nothing, and take the safe answers.")
@click.option("--dry-run", is_flag=True, help="Show the diff of --yes, and write nothing.")
@click.option(
    "--solo/--team",
    default=None,
    help="With --solo, waivers need nobody else's approval.  [default: ask, or --team]",
)
@click.option(
    "--ledger",
    "given",
    metavar="PATH",
    multiple=True,
    type=click.Path(dir_okay=False),
    help="Make this file a ledger, whatever its history. Repeatable.",
)
@click.option(
    "--skip",
    multiple=True,
    type=click.Choice(("hook", "workflow", "union"), case_sensitive=False),
    help="Leave this part out. Repeatable.",
)
@click.option(
    "--source",
    "url",
    metavar="REPO",
    help="Where gatebook is hosted: OWNER/REPO or a git URL.  [default: where it was installed from]",
)
@click.option("--rev", metavar="REV", help="The tag or commit of --source to pin.")
@click.option("-v", "--verbose", is_flag=True, help="List every JSONL file.")
def init(
    yes: bool,
    dry_run: bool,
    solo: bool | None,
    given: tuple[str, ...],
    skip: tuple[str, ...],
    url: str | None,
    rev: str | None,
    verbose: bool,
) -> None:
    """Set up this repository: the policy, the hook and the workflow.

    Proposes as ledgers the JSONL files that have only ever gained rows. It only adds to files that
    exist, commits nothing, and changes nothing when run again. The hook is a set of plain git hooks,
    unless the repository already uses pre-commit or prek.

    \b
    Examples:
      gatebook init
      gatebook init --dry-run
      gatebook init --yes --solo --ledger logs/events.jsonl
    """
    source = sources.choose(url, rev)
    asks = not (yes or dry_run) and bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
    with _repository() as repo:
        work = changes.working_tree(repo)
        policy = reader.read(work.head, GATES)
        effective.verify_schemas(policy)
        with console.progress() as progress:
            survey = Survey(repo, work, policy)
            sightings = survey.sightings(progress)
        chosen = named.ledgers(repo, work, survey, given)
        telling.sightings([s for s in sightings if s.path not in chosen], bool(repo.shallow_commits), verbose)

        plan = Plan(repo.root)
        questions = Questions(plan, policy, asks)
        proposed = [s.path for s in sightings if s.reason is Reason.GROWS and s.path not in chosen]
        chosen += questions.accepted(repo, proposed)
        added = named.new_patterns(policy, chosen)
        ledgers = sorted({*chosen, *(s.path for s in sightings if s.reason is Reason.COVERED)})
        driverless = [] if "union" in skip else attributes_file.without_driver(repo, ledgers)
        if driverless and questions.wants_union():
            attributes_file.plan_union(plan, driverless)
        policy_file.plan_policy(plan, policy, added, questions.is_alone(work, solo))
        if "hook" not in skip:
            hook_file.plan_hook(plan, repo, source)
        if "workflow" not in skip:
            workflow_file.plan_workflow(plan, repo, work.head, source)

        with console.progress() as progress:
            errors = debt.measure(repo, work, policy, added, progress)
        telling.debt(errors)
        if dry_run or plan.is_empty:
            telling.preview(plan)
        elif yes or questions.may_write():
            plan.apply()
            telling.edits(plan, "Written:")
            telling.chores(plan)
            uses_pre_commit = "hook" not in skip and hook_file.uses_pre_commit(repo.root)
            telling.next_steps(plan, repo, uses_pre_commit)
        else:
            telling.paragraph("Nothing was written.")


def _repository() -> Repository:
    repo = Repository.find(Path.cwd())
    if repo is None:
        raise CannotCheck(f"{Path.cwd()} is not in a git repository", "Run `git init` first.")
    if not repo.has_work_tree:
        raise CannotCheck("this repository has no working tree", "Run this in a checkout of it.")
    return repo
