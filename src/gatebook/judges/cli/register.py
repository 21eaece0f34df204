"""`gatebook judge register`"""

from collections.abc import Iterator

import click

from gatebook.judges.cli import completers
from gatebook.judges.registry import LOW
from gatebook.judges.stages import registering
from gatebook.judges.stages.workspace import Workspace
from gatebook.terminal import console, places
from gatebook.wording import shell_word


@click.command()
@click.argument("name", shell_complete=completers.judges)
@console.format_option
def register(name: str, format_name: str) -> None:
    """Stage 6: write the trust that a judge earned into the registry.

    It may go down as well as up. Nothing else in the registry changes. report.md is written afresh.

    \b
    Example:
      gatebook judge register support
    """
    with places.project() as project:
        done = registering.register(Workspace.open(project, name))
    console.show(format_name, done, _lines(done), ())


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
