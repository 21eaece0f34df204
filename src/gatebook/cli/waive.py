"""`gatebook waive`"""

from collections.abc import Iterator
from pathlib import Path

import click

from gatebook.authoring import waiving
from gatebook.authoring.project import Project
from gatebook.cli import completers, console, places, reporting
from gatebook.cli.explain import rule_named
from gatebook.engine import waivers
from gatebook.git import changes, patterns
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck
from gatebook.render.printable import printable


@click.command()
@click.argument("rule_name", metavar="RULE", shell_complete=completers.waivable_rules)
@click.argument("argument", metavar="PATH", type=click.Path())
@click.option("--reason", required=True, metavar="TEXT", help="Why this is right. Reviewers will read it.")
@click.option("--base", metavar="REV", help="Waive the findings of `check --base REV`.")
def waive(rule_name: str, argument: str, reason: str, base: str | None) -> None:
    """Write down an exception for a rule's findings at PATH.

    It covers what `check` and `audit` find now, and nothing later. On a pull request, someone else
    has to approve it.

    \b
    Example:
      gatebook waive ledger/row-edited logs/events.jsonl --reason "The row held an API key."
    """
    rule = rule_named(rule_name).id
    gate = rule.partition("/")[0]
    if not reason.strip():
        raise click.UsageError("--reason is blank. Say why the exception is right.")
    if gate == "policy":
        raise click.UsageError(
            "The policy gate cannot be waived. Correct the policy, or ask for an approval."
        )
    with Repository.require(Path.cwd()) as repo:
        path = places.within(repo.root, argument)
        checks = [(change, reporting.judge(change, [gate])) for change in _changes(repo, base, gate)]
        covered = waiving.uncovered(checks, rule, path)
        if not covered:
            cure = "Copy the rule and the path from the report. For a pull request's findings, add --base."
            raise CannotCheck(f"`{path}` has no `{rule}` finding that is not waived already", cure)
        if not checks[0][0].head.is_tracked(waivers.FILE) and patterns.ignoring_line(
            checks[0][0].head, waivers.FILE
        ):
            raise CannotCheck(
                f"git ignores {waivers.FILE}", "Take it out of .gitignore: a waiver has to be committed."
            )
        rows = waiving.rows(rule, covered, reason.strip(), repo.user())
        with Project(repo.root, repo).writing() as writer:
            writer.append(waivers.FILE, rows)
    console.say(
        f"Waived {rule} in {printable(', '.join(sorted(covered)))}. Commit {waivers.FILE} with the change.\n"
    )


def _changes(repo: Repository, base: str | None, gate: str) -> Iterator[Change]:
    """Yield each view of the work, since the waiver has to hold after a merge, a rebase and a squash."""
    # A shallow clone cannot be audited, but its uncommitted findings can still be waived.
    has_history = gate == "ledger" and repo.find_commit("HEAD") and not repo.shallow_commits
    if base is not None:
        yield changes.between(repo, base, "HEAD")
    else:
        yield changes.working_tree(repo, (repo.shared_commits() or None) if has_history else None)
    if has_history:
        yield changes.whole_history(repo, base)
