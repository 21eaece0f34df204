"""Where a skill's references lead, and which of them lead nowhere."""

from collections.abc import Iterable, Iterator

from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.skills.references import Reference, references, rough_references
from gatebook.skills.skill import Skill

# The folders that the format names. A path under one of them means a bundled file.
_BUNDLE_FOLDERS = frozenset({"scripts", "references", "assets"})


def missing(skill: Skill) -> Iterator[tuple[str, Reference]]:
    """Each bundled path that is named but not there, with the first reference to it."""
    page = skill.source.page
    if page is None:
        return
    # Most skills name nothing that is missing, and that shows without parsing their Markdown.
    rough = rough_references(page.body)
    if rough is None or any(_missing_among(skill, rough)):
        yield from _missing_among(skill, references(page.body, page.body_line))


def _missing_among(skill: Skill, found: Iterable[Reference]) -> Iterator[tuple[str, Reference]]:
    settled = set()
    for reference in found:
        target = _bundled_path(skill, reference)
        if target is None or target in settled:
            continue
        if _exists(skill.tree, target):
            settled.add(target)
        elif not _belongs_to_the_project(skill, reference):
            settled.add(target)
            yield target, reference


def _bundled_path(skill: Skill, reference: Reference) -> str | None:
    """Where in the skill the reference points, or None if it is about some other place."""
    written = paths.join(reference.path)
    if not reference.is_rooted and written.startswith(skill.folder + "/"):
        return written
    target = paths.join(skill.folder, written)
    if not paths.is_within(target, skill.folder) or target.partition("/")[0] == "..":
        return None
    first, slash, _ = written.partition("/")
    if reference.is_rooted or (slash and skill.tree.kind(paths.join(skill.folder, first)) is Kind.FOLDER):
        return target
    # `python manage.py` and a link to `.github/ci.yml` are about the user's project.
    if reference.is_link:
        return None if slash and first.startswith(".") else target
    return target if first in _BUNDLE_FOLDERS else None


def _belongs_to_the_project(skill: Skill, reference: Reference) -> bool:
    """Whether it names a file of the repository or plugin around the skill."""
    if reference.is_rooted:
        return False
    if not reference.is_link:
        return any(
            _exists(skill.tree, paths.join(up, reference.path)) for up in paths.ancestors(skill.folder)
        )
    first, slash, _ = paths.join(reference.path).partition("/")
    return bool(slash) and first not in _BUNDLE_FOLDERS and _exists(skill.tree, paths.join(reference.path))


def _exists(tree: Tree, path: str) -> bool:
    if tree.resolve(path) is not None:
        return True
    return any(tree.kind(folder) is Kind.SUBMODULE for folder in paths.ancestors(path))
