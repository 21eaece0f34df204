"""`gatebook fix`"""

from dataclasses import replace

import click

from gatebook.authoring import fixes
from gatebook.cli import console, places
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.render.printable import printable


@click.command()
@click.argument("arguments", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--base", metavar="REV", help="Undo losses since REV.  [default: the default branch]")
@click.option("--history", is_flag=True, help="Undo losses from the whole history.")
@click.option("--diff", is_flag=True, help="Show the repairs and write nothing. Exits 1 if there are any.")
def fix(arguments: tuple[str, ...], base: str | None, history: bool, diff: bool) -> int:
    """Put lost ledger rows back in the working tree, and keep the new ones.

    \b
    Example:
      gatebook fix --diff logs/events.jsonl
    """
    if base is not None and history:
        raise click.UsageError("--base and --history cannot be used together.")
    with Repository.require(places.starting_folder(arguments)) as repo:
        since = [] if history else [repo.commit(base)] if base is not None else repo.shared_commits()
        change = changes.working_tree(repo, since)
        change = replace(change, named=places.named(change, repo.root, arguments))
        with console.progress() as progress:
            planned = list(fixes.plan(change, progress))
        backups = repo.git_dir / "gatebook" / "before-fix"
        for repair in planned:
            if diff:
                console.say("".join(f"{printable(line)}\n" for line in repair.diff().split("\n")[:-1]))
            else:
                fixes.apply(repair, change, repo.root, backups)
                console.say(f"{printable(repair.path)}: {repair.summary}\n")
    if not planned:
        console.say("Nothing to fix." + (" Older losses need --history.\n" if since else "\n"))
    elif not diff:
        console.say(
            f"Review and commit the result. The files as they were are in {printable(str(backups))}.\n"
        )
    return int(diff and bool(planned))
