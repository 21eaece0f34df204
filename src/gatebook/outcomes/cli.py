"""The command `record`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from gatebook.outcomes.record import Recorded, ledger_line, record_outcome
from gatebook.outcomes.row import shortened
from gatebook.terminal import console, places

_ROWS_SHOWN = 5


@click.command()
@click.option("--agent", required=True, metavar="NAME", help="The agent's stable name.")
@click.option("--task", required=True, metavar="TEXT", help="What it was asked to do.")
@click.option("--confidence", required=True, metavar="N", help="Its own score, from 0 to 10.")
@click.option(
    "--verification", multiple=True, metavar="CMD", help="A command that checked the work. Repeatable."
)
@click.option("--read-only", is_flag=True, help="The task changed nothing, so there was nothing to verify.")
@click.option("--corrections", default="0", metavar="N", help="How often the user corrected it. Default: 0.")
@click.option("--polish-only", is_flag=True, help="The corrections were optional. Needs --notes.")
@click.option("--iterations", default="1", metavar="N", help="How many rounds the work took. Default: 1.")
@click.option(
    "--blocker",
    "blockers",
    multiple=True,
    metavar="TAG",
    help="What stood in the way, such as stale-context, missing-skill or wrong-approach. Repeatable.",
)
@click.option("--abandoned", is_flag=True, help="The task was given up.")
@click.option("--skipped-context", is_flag=True, help="It did not read the memory or docs that it had to.")
@click.option("--no-confidence-footer", is_flag=True, help="Its answer did not state its confidence.")
@click.option("--notes", metavar="TEXT", help="What the next agent should know.")
@console.format_option
def record(format_name: str, **facts: Any) -> None:
    """Log how an agent's task went.

    The outcome follows from the facts: failed when abandoned or under 7; success at 9 or more, when
    verified or read-only, with no corrections but polish; else partial. No command is run.

    \b
    Examples:
      gatebook record --agent reviewer --task "Review the parser" --confidence 9 --verification pytest
      gatebook record --agent dba --task "Add the index" --confidence 4 --blocker missing-skill
    """
    with places.project() as project:
        recorded = record_outcome(project, **facts)
    console.show(format_name, recorded, _lines(recorded), recorded.warnings)


def _lines(recorded: Recorded) -> Iterator[str]:
    row, recent = recorded.row, recorded.recent
    because = f": {'; '.join(recorded.reasons)}" if recorded.reasons else ""
    yield f"Recorded {row['outcome']} in {recorded.ledger}{because}."
    yield f"  {ledger_line(row).decode()}"
    if recorded.agent_file:
        yield f"Updated {recorded.agent_file}."
    counts = Counter(entry.outcome for entry in recent)
    totals = ", ".join(f"{counts[kind]} {kind}" for kind in ("success", "partial", "failed") if counts[kind])
    yield ""
    yield f"Recent outcomes of {shortened(row['agent'])}: {totals}"
    for entry in recent[-_ROWS_SHOWN:]:
        tags = f" [{shortened(', '.join(entry.blockers))}]" if entry.blockers else ""
        yield f"  {entry.ts[:10]:10}  {shortened(entry.outcome):7}  {shortened(entry.task)}{tags}"
    yield ""
    for pattern in recorded.patterns:
        yield f"Pattern: {pattern.message}."
        yield f"  advice: {pattern.advice}"
    if not recorded.patterns:
        yield "No failure pattern."
