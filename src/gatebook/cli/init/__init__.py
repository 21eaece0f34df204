"""`gatebook init`"""

import sys
from pathlib import Path

import click

from gatebook.authoring.adoption import attributes_file, debt, hook_file, policy_file, workflow_file
from gatebook.authoring.adoption import source as sources
from gatebook.authoring.adoption.plan import Plan
from gatebook.authoring.adoption.survey import Reason, Survey
from gatebook.cli import console
from gatebook.cli.init import named, telling
from gatebook.engine.policy import effective, reader
from gatebook.engine.policy.model import Policy
from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck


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
    exist, commits nothing, and changes nothing when run again.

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
        policy = reader.read(work.head)
        effective.verify_schemas(policy)
        with console.progress() as progress:
            survey = Survey(repo, work, policy)
            sightings = survey.sightings(progress)
        chosen = named.ledgers(repo, work, survey, given)
        telling.sightings([s for s in sightings if s.path not in chosen], bool(repo.shallow_commits), verbose)

        plan, is_first = Plan(repo.root), policy.path is None
        proposed = [s.path for s in sightings if s.reason is Reason.GROWS and s.path not in chosen]
        # A policy that exists is somebody's decision, so only a yes of their own adds to it.
        if proposed and _agrees(asks, "Protect the proposed files as ledgers?", is_first):
            chosen += proposed
        elif proposed and not asks:
            plan.leave(
                f"{policy.path} is kept as it is. To add the proposed ledgers:", named.command(repo, proposed)
            )
        added = named.new_patterns(policy, chosen)
        ledgers = sorted({*chosen, *(s.path for s in sightings if s.reason is Reason.COVERED)})
        unmerged = [] if "union" in skip else attributes_file.without_driver(repo, ledgers)
        if unmerged and _agrees(asks, "Have merges keep both sides' rows (merge=union)?", True):
            attributes_file.plan_union(plan, unmerged)
        is_alone = _is_alone(plan, policy, work, solo, asks)
        policy_file.plan_policy(plan, policy, added, is_alone)
        if "hook" not in skip:
            hook_file.plan_hook(plan, source)
        if "workflow" not in skip:
            workflow_file.plan_workflow(plan, repo, work.head, source)

        with console.progress() as progress:
            errors = debt.measure(repo, work, policy, added, progress)
        telling.debt(errors)
        _carry_out(plan, repo, yes=yes, dry_run=dry_run, asks=asks, has_hook="hook" not in skip)


def _repository() -> Repository:
    repo = Repository.find(Path.cwd())
    if repo is None:
        raise CannotCheck(f"{Path.cwd()} is not in a git repository", "Run `git init` first.")
    if not repo.has_work_tree:
        raise CannotCheck("this repository has no working tree", "Run this in a checkout of it.")
    return repo


def _agrees(asks: bool, question: str, safe_answer: bool) -> bool:
    return click.confirm(question, default=safe_answer) if asks else safe_answer


def _is_alone(plan: Plan, policy: Policy, work: Change, solo: bool | None, asks: bool) -> bool:
    if policy.settings.overrides.approval == "none":
        if solo is False:
            plan.leave(f"In {policy.path}, set:", "overrides: {approval: required}")
        return True
    # Only the pull request that adds the workflow can drop approval without getting one.
    if solo is None and not (policy.path and workflow_file.existing(work.head)):
        solo = _agrees(asks, "Do you work alone here, with nobody to approve a waiver?", False)
    if solo and workflow_file.existing(work.base):
        plan.leave("gatebook runs here already, so a pull request for `approval: none` needs an approval.")
    return bool(solo)


def _carry_out(plan: Plan, repo: Repository, *, yes: bool, dry_run: bool, asks: bool, has_hook: bool) -> None:
    if not plan.edits:
        telling.paragraph("Nothing to change.")
        telling.chores(plan)
    elif dry_run:
        telling.diff(plan)
        telling.chores(plan)
        telling.paragraph("This was a dry run: nothing was written.")
    elif yes or _confirmed(plan, asks):
        plan.apply()
        telling.edits(plan, "Written:")
        telling.chores(plan)
        telling.next_steps(plan, repo, has_hook)
    else:
        telling.paragraph("Nothing was written.")


def _confirmed(plan: Plan, asks: bool) -> bool:
    telling.edits(plan, "To write:")
    if not asks:
        cure = "Add --yes to write these files, or --dry-run to see the diff."
        raise CannotCheck("there is no terminal to ask in, so nothing was written", cure)
    if click.confirm("See the diff first?", default=False):
        telling.diff(plan)
    return click.confirm("Write them?", default=True)
