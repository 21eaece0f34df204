"""`gatebook judge init`"""

import click

from gatebook.judges.layout import REGISTRY
from gatebook.judges.stages import starting
from gatebook.terminal import console, places
from gatebook.wording import shell_word


@click.command()
@click.argument("name")
@click.option("--agent-model", metavar="MODEL", help="The model whose outputs are judged.")
@click.option("--judge-model", metavar="MODEL", help="The model that judges. `high` needs another family.")
@console.format_option
def init(name: str, agent_model: str | None, judge_model: str | None, format_name: str) -> None:
    """Stage 1: lay out a judge, with templates to fill in.

    It enters the registry with the trust `low`. Nothing is overwritten: a second run adds only what is
    missing.

    \b
    Example:
      gatebook judge init support --agent-model gpt-4o --judge-model claude-sonnet-4-5
    """
    with places.project() as project:
        started = starting.start(project, name, agent_model, judge_model)
    lines = [f"Created {path}" for path in started.created]
    if started.registry_changed:
        lines.append(f"Entered {started.judge} in {REGISTRY}")
    lines = lines or [f"{started.judge} has all of its files. Nothing was changed."]
    lines.append(
        "Next: fill in target.md, then capture a run of the agent with "
        f"`gatebook judge capture {shell_word(started.judge)} ID -- COMMAND`."
    )
    console.show(format_name, started, lines, started.warnings)
