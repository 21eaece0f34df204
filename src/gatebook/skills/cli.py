"""`gatebook skills`"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from gatebook.formats import text
from gatebook.git import changes, paths
from gatebook.git.repository import Repository
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck, Finding
from gatebook.skills import manifest as listing
from gatebook.skills.catalog import Catalog
from gatebook.skills.discovery import SKILL_FILE, skill_file
from gatebook.skills.skill import Skill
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
    place = text.real(folder.parent if folder.name == SKILL_FILE else folder)
    repo = Repository.find(place) if place.is_dir() else None
    with repo or nullcontext():
        root, skill = _find(place, repo)
        if obstacles := listing.obstacles(skill):
            _report(obstacles, "cannot list the skill")
            return 1
        entry = listing.entry(skill, partial(_measure, root, skill.tree), segments)
        _report(listing.doubts(skill), "warning")
    console.say(json.dumps(entry, indent=2) + "\n")
    return 0


def _find(place: Path, repo: Repository | None) -> tuple[Path, Skill]:
    if repo:
        tree = changes.working_tree(repo).head
        if skill := _skill(tree, place.relative_to(repo.root).as_posix()):
            return repo.root, skill
    # Also for a skill that git ignores, such as a build's output.
    if place.is_dir() and (skill := _skill(changes.folder(place).head, paths.ROOT)):
        return place, skill
    raise CannotCheck(f"{place} is not a folder with a {SKILL_FILE}", "Name the folder of one skill.")


def _skill(tree: Tree, folder: str) -> Skill | None:
    path = skill_file(tree, folder)
    if path is None:
        return None
    files = tree.files(folder)
    package = dict(zip(files, tree.sizes(files), strict=True))
    return Skill(Catalog(tree, lambda path: False), folder, path, package)


def _measure(root: Path, tree: Tree, path: str) -> tuple[str, int]:
    """The bytes on disk are what a server sends; under autocrlf, git stores others."""
    try:
        with (root / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    except FileNotFoundError:  # outside a sparse checkout
        data = tree.read(path)
        return hashlib.sha256(data).hexdigest(), len(data)
    except OSError as error:
        raise CannotCheck(
            f"cannot read {path}: {error.strerror}", "Make it readable and try again."
        ) from None


def _report(findings: Iterable[Finding], lead: str) -> None:
    for finding in findings:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        console.complain(f"{lead}: {place}: {finding.message}", finding.hint)
