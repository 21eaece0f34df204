"""`gatebook judge register`"""

from collections.abc import Iterator
from pathlib import Path

import click

from gatebook.authoring.judges import registering
from gatebook.authoring.judges.workspace import Workspace
from gatebook.authoring.project import Project
from gatebook.cli import completers, results
from gatebook.gates.judges.registry import LOW
from gatebook.wording import shell_word


@click.command()
@click.argument("name", shell_complete=completers.judges)
@results.format_option
def register(name: str, format_name: str) -> None:
    """Stage 6: write the trust that a judge earned into the registry.

    It may go down as well as up. Nothing else in the registry changes. report.md is written afresh.

    \b
    Example:
      gatebook judge register support
    """
    with Project.find(Path.cwd()) as project:
        done = registering.register(Workspace.open(project, name))
    results.show(format_name, done, _lines(done), ())


def _lines(done: registering.Registered) -> Iterator[str]:
    before = f" (it was {done.claimed})" if done.claimed not in (None, done.trust) else ""
    yield f"{done.judge} is registered as {done.trust}{before}."
    yield from (f"Wrote {path}" for path in done.written)
    if done.needs:
        yield f"What {done.next_level} needs:"
        yield from (f"  - {each.reason}: {each.need}" for each in done.needs)
    if done.trust == LOW:
        yield "Next: meet those needs and register again, before you optimise an agent against this judge."
    else:
        yield (
            "Next: run `gatebook check` and commit. While you optimise the agent, check the judge again with "
            f"`gatebook judge calibrate {shell_word(done.judge)} --held-out`."
        )
