"""The `gatebook skills` commands."""

import json
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import click

from gatebook.formats import text
from gatebook.git.repository import Repository
from gatebook.model import Finding
from gatebook.skills import manifest as listing
from gatebook.skills.discovery import SKILL_FILE
from gatebook.terminal import console


@click.group()
def skills() -> None:
    """Tools for the authors of skills.

    \b
    Example:
      gatebook skills manifest skills/refunds
    """


@skills.command()
@click.argument("folder", metavar="SKILL_DIR", type=click.Path(exists=True, path_type=Path))
@click.option("--prefix", metavar="PATH", default="", help="Goes before the skill's name in each URI.")
def manifest(folder: Path, prefix: str) -> int:
    """Print a skill's SEP-2640 entry as JSON.

    That is its frontmatter, and each file's SHA-256 and size. Exits 1, with no entry, if the skill
    breaks the Agent Skills format or JSON cannot carry its frontmatter.

    \b
    Example:
      gatebook skills manifest skills/refunds --prefix acme/billing
    """
    segments = [segment for segment in prefix.split("/") if segment]
    if {".", ".."} & set(segments) or "://" in prefix:
        raise click.BadParameter("give plain segments, such as acme/billing.", param_hint="--prefix")
    location = text.real(folder.parent if folder.name == SKILL_FILE else folder)
    repo = Repository.find(location) if location.is_dir() else None
    with repo or nullcontext():
        root, skill = listing.find_skill(location, repo)
        if errors := listing.blocking_findings(skill):
            _report(errors, "cannot list the skill")
            return 1
        entry = listing.entry(skill, root, segments)
        _report(listing.warning_findings(skill), "warning")
    console.say(json.dumps(entry, indent=2) + "\n")
    return 0


def _report(findings: Iterable[Finding], lead: str) -> None:
    for finding in findings:
        location = f"{finding.path}:{finding.line}" if finding.line else finding.path
        console.complain(f"{lead}: {location}: {finding.message}", finding.hint)
