"""Skills that a symlink brings to where hosts load them, and that are not checked where they lie."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree
from gatebook.model import Finding, Mode, Rule, Severity, State
from gatebook.skills import discovery

_SKILLS = "skills"
_LINKS = (Kind.SYMLINK, Kind.SUBMODULE)
# A folder called `skills` may be anything. Only here is it sure that what cannot be read is a skill.
_HOSTS_OWN = re.compile(
    r"(?:^|/)(?:\.(?:agents|claude|codex|cursor|gemini)|\.[^/]+/skills(?:/[^/.][^/]*+(?<!\.md))?)\Z",
    re.IGNORECASE,
)

UNCHECKED = Rule(
    "skills/unchecked-link",
    Severity.APPROVE,
    "A symlink or submodule in a host's folder of skills leads to files that are not in the repository",
    "The host loads whatever skill is there, and gatebook cannot read it.",
    "Commit the skill's files, or remove the link. To keep it unchecked, get the pull request approved.",
)
RULES = (UNCHECKED,)


def subjects(change: Change, is_excluded: Callable[[str], bool]) -> Iterator[str]:
    """Yield each such skill, or link that cannot be followed, by the path under which a host finds it."""
    head = change.head
    touched = {folder for path in change.changed for folder in (path, *paths.ancestors(path))}
    for link in _links(change):
        for place in _behind(head, link):
            real = head.resolve(place)
            if real and discovery.skill_file(head, real) and not is_excluded(real):
                continue
            is_touched = not touched.isdisjoint(
                (link, real or _stored_at(head, place), discovery.STANDARDS_MAP)
            )
            if change.checks_everything or is_touched or change.base.resolve(place) != real:
                yield place


def unchecked(change: Change, place: str) -> Finding | None:
    """Return the finding for a place that leads out of the repository's own files."""
    head, link = change.head, _stored_at(change.head, place)
    if not _leads_out(head, place):
        return None
    if head.kind(link) is Kind.SUBMODULE:
        finding = UNCHECKED.finding(link, None, "this is a submodule, so its skills are not checked")
    else:
        target = head.read(link).decode(errors="surrogateescape")
        message = f"the link leads to {quoted(target)}, which is not among the repository's files"
        finding = UNCHECKED.finding(link, None, message, key=target)
    # A whole tree is compared with nothing, but a link that is committed awaits no one.
    is_committed = change.base.kind(link) in _LINKS and change.base.blob_id(link) == head.blob_id(link)
    return replace(finding, state=State.EXISTING) if change.checks_everything and is_committed else finding


def _links(change: Change) -> list[str]:
    """Return the links that are, hold or lie in a folder of skills."""
    head = change.head
    # A commit hook cannot afford to list the tree. It looks at what changed, and where hosts look first.
    files = {*change.changed, *_near_root(head)} if change.mode is Mode.STAGED else head.files()
    named = (path for path in files if f"/{_SKILLS}/" in f"/{path.lower()}/" or paths.name(path)[0] == ".")
    return sorted(path for path in named if head.kind(path) in _LINKS)


def _near_root(tree: Tree) -> Iterator[str]:
    hidden = [name for name in tree.children(paths.ROOT) if name.startswith(".")]
    yield from hidden
    for folder in _SKILLS, *(paths.join(name, _SKILLS) for name in hidden):
        yield from (folder, *(paths.join(folder, name) for name in tree.children(folder)))


def _behind(tree: Tree, link: str) -> Iterator[str]:
    """Yield the skills that a host finds through a link, and the places where the way leads out."""
    holds_skills = _SKILLS not in link.lower().split("/") and not _leads_out(tree, link)
    pending, seen = [paths.join(link, _SKILLS) if holds_skills else link], set()
    while pending:
        place = pending.pop()
        real = tree.resolve(place)
        if _leads_out(tree, place):
            yield place
        elif real and real not in seen and tree.kind(real) is Kind.FOLDER:
            seen.add(real)
            if is_skill := discovery.skill_file(tree, real, place):
                yield place
            # What lies inside a skill, such as its tests' fixtures, is not loaded as a skill.
            if not is_skill or paths.name(place).lower() == _SKILLS:
                pending += (paths.join(place, name) for name in tree.children(real))


def _leads_out(tree: Tree, place: str) -> bool:
    if not _HOSTS_OWN.search(place) or tree.kind(_stored_at(tree, place)) not in _LINKS:
        return False
    real = tree.resolve(place)
    return real is None or tree.kind(real) is Kind.SUBMODULE


def _stored_at(tree: Tree, place: str) -> str:
    """Return the path with the links among its folders followed, but not one at its end."""
    folder = paths.parent(place)
    return paths.join(tree.resolve(folder) or folder, paths.name(place))
