"""`gatebook sync`"""

from collections.abc import Iterator
from pathlib import Path

import click

from gatebook.gates import GATES
from gatebook.git import local_branches
from gatebook.git.repository import Repository
from gatebook.ledger.sync import Status, Sync, SyncResult
from gatebook.terminal import console


@click.command()
@click.argument("names", metavar="BRANCH...", nargs=-1, required=True)
@click.option("--base", metavar="REV", required=True, help="What to merge in. Its policy names the ledgers.")
@console.format_option
def sync(names: tuple[str, ...], base: str, format_name: str) -> int:
    """Merge base into branches that conflict only in ledgers.

    Each such branch gets one merge commit on top of its tip, and needs no checkout. A branch that
    merges cleanly is left alone. Exits 1 if a branch has another conflict, or is being worked on.

    \b
    Examples:
      gatebook sync --base origin/main HEAD
      gatebook sync --base main agent/login agent/search
    """
    with Repository.require(Path.cwd()) as repo, console.progress() as progress:
        syncing = Sync(GATES, repo, repo.commit(base), base)
        branches, done = local_branches.find(repo, names), []
        for branch in branches:
            done.append(syncing.run(branch, local_branches.advance))
            progress("Syncing", len(done), len(branches))
    result = SyncResult(syncing.base, tuple(done))
    console.show(format_name, result, _lines(result), ())
    for failed in (branch for branch in done if branch.status is Status.ERROR):
        console.complain(f"could not sync {failed.branch}: {failed.reason}", failed.hint or "")
    return 2 if result.has(Status.ERROR) else int(result.has(Status.CONFLICT, Status.BUSY))


def _lines(result: SyncResult) -> Iterator[str]:
    for branch in result.branches:
        if branch.status is not Status.ERROR:
            yield f"{branch.branch}: {branch.sentence}"
            yield from [f"  hint: {branch.hint}"] if branch.hint else ()
