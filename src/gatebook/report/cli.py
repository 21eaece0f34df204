"""`gatebook report`"""

from contextlib import nullcontext
from pathlib import Path

import click

from gatebook.files import writing
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.policy.reader import plain_root
from gatebook.render.printable import inert, printable
from gatebook.render.summary import closing_line
from gatebook.terminal import console


@click.command()
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    metavar="FILE",
    help="Write the page here. `-` is standard output.",
)
@click.option("--base", metavar="REV", help="Give the verdict on the commits that REV lacks.")
@click.option("--head", metavar="REV", help="Where the commits of --base end.  [default: HEAD]")
def report(output: str, base: str | None, head: str | None) -> int:
    """Write the whole picture as one HTML page.

    It checks the working tree and audits the ledgers' history. The page is written even when the
    verdict is blocked (exit code 1) or history is missing (exit code 2).

    \b
    Examples:
      gatebook report -o report.html
      gatebook report -o report.html --base origin/main
    """
    from gatebook.report import html
    from gatebook.report.overview import gather

    if head is not None and base is None:
        raise click.UsageError("--head needs --base.")
    if output != "-" and Path(output).suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--output must end in .html, or be `-` for standard output.")
    repo = Repository.find(Path.cwd()) if base is None else Repository.require(Path.cwd())
    with repo or nullcontext(), console.progress() as progress:
        if repo is None:
            change = changes.folder(plain_root(Path.cwd()))
        elif base is None:
            change = changes.working_tree(repo)
        else:
            change = changes.between(repo, base, "HEAD" if head is None else head)
        overview = gather(change, repo, progress)
    page, blocked = html.render(overview), overview.report.blocked
    if output == "-":
        console.say(page)
    else:
        writing.write(Path(output), page.encode())
        verdict = f" {closing_line(overview.report)}" if blocked or overview.is_complete else ""
        console.say(inert(f"Wrote {printable(output)}.{verdict}\n"))
    if overview.gap:
        if not (blocked or overview.is_complete):
            raise overview.gap
        console.complain(f"the ledgers' history was not audited: {overview.gap.cause}", overview.gap.cure)
    return int(blocked)
