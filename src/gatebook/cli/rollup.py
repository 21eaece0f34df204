"""`gatebook rollup`"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import click

from gatebook.engine.project import Project
from gatebook.ledger import rollup as ledgers
from gatebook.outcomes.rollup import update_agent_files
from gatebook.predictions import notes
from gatebook.rows import records
from gatebook.terminal import console, places
from gatebook.wording import counted

_DAYS_KEPT = 30


@dataclass(frozen=True)
class RolledUp:
    # The agents' files, the learnings and the events, where they changed.
    updated: list[str]
    # By ledger, how many record files went.
    folded: dict[str, int]
    kept: int
    warnings: list[str]


@click.command()
@click.option("--all", "everything", is_flag=True, help="Fold every record, whatever its age.")
@console.format_option
def rollup(everything: bool, format_name: str) -> None:
    """Update the shared files, and fold old records.

    For `records: {layout: split}`. It brings the agents' frontmatter, the learnings and the events up
    to date, and moves records that are over 30 days old into their JSONL file. Run it on one branch at
    a time, fresh from the default branch. It commits nothing, and is safe to run again.

    \b
    Examples:
      gatebook rollup
      gatebook rollup --all
    """
    before = None if everything else datetime.now(UTC) - timedelta(days=_DAYS_KEPT)
    with places.project() as project:
        result = _roll_up(project, before)
    console.show(format_name, result, _lines(result), result.warnings)


def _roll_up(project: Project, before: datetime | None) -> RolledUp:
    with project.writing() as writer:
        foldings = [ledgers.plan(project, path, before) for path in records.LEDGERS]
        # Only its file shows that a record has yet to reach the shared files, so folding comes last.
        noted, warnings = notes.catch_up(project, writer)
        agent_files, refusals = update_agent_files(project)
        for folding in foldings:
            ledgers.fold(project, writer, folding)
        notes.forget_folded(project)
    return RolledUp(
        [*agent_files, *noted],
        {folding.ledger: len(folding.files) for folding in foldings if folding.files},
        sum(folding.kept for folding in foldings),
        [*refusals, *warnings, *(warning for folding in foldings for warning in folding.warnings)],
    )


def _lines(result: RolledUp) -> Iterator[str]:
    yield from (f"Updated {path}." for path in result.updated)
    yield from (f"Folded {counted(count, 'record')} into {path}." for path, count in result.folded.items())
    if result.kept:
        yield f"Left {counted(result.kept, 'record')} in the split layout."
    is_changed = result.updated or result.folded
    yield "Commit the result with `git add --all`." if is_changed else "Nothing to roll up."
