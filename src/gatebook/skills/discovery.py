"""Which folders are skills, and which of them a change touches."""

import re
from collections.abc import Iterable, Sequence

from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree

SKILL_FILE = "SKILL.md"
STANDARDS_MAP = "standards-map.yaml"


def skill_file(tree: Tree, folder: str, place: str | None = None) -> str | None:
    """Return the path of the folder's SKILL.md, in whatever letter case, or None if it is no skill.

    `place` is the folder's path through a symlink, if a host finds it there.
    """
    # Listing the folder gives the true case on a file system that ignores it.
    names = [name for name in tree.children(folder) if name.lower() == "skill.md"]
    for name in sorted(names, key=lambda name: name != SKILL_FILE):
        path = paths.join(folder, name)
        is_file = tree.kind(path) in (Kind.FILE, Kind.SYMLINK)
        if is_file and (name == SKILL_FILE or _looks_like_a_skill(tree, path, place or folder)):
            return path
    return None


def candidate_folders(tree: Tree) -> list[str]:
    """The folders with a file called skill.md in any case. Reads no file."""
    return sorted(set(map(paths.parent, tree.files_named("skill.md"))))


def all_skills(tree: Tree) -> list[str]:
    return [folder for folder in candidate_folders(tree) if skill_file(tree, folder)]


def touched_skills(tree: Tree, changed: Sequence[str]) -> list[str]:
    touched, seen = set(), set()
    for path in changed:
        for folder in paths.ancestors(path):
            if folder in seen:
                break
            seen.add(folder)
            if skill_file(tree, folder):
                touched.add(folder)
                break
    if STANDARDS_MAP in changed:
        touched.update(_citing_standards(tree))
    return sorted(touched)


def _citing_standards(tree: Tree) -> Iterable[str]:
    for folder in candidate_folders(tree):
        if (path := skill_file(tree, folder)) and "standards" in _frontmatter(tree, path):
            yield folder


def _looks_like_a_skill(tree: Tree, path: str, folder: str) -> bool:
    """Tell a misnamed skill from a page, a command or a template that happens to be called skill.md."""
    if paths.name(paths.parent(folder)).lower() == "skills":
        return True
    block = _frontmatter(tree, path)
    name = re.search(r"""^name:[ \t]*+["']?([^\s"']*)""", block, re.MULTILINE)
    if not name or not re.search("^description:", block, re.MULTILINE):
        return False
    if name[1] == paths.name(folder):
        return True
    is_bundled = any(SKILL_FILE in tree.children(outer) for outer in paths.ancestors(folder))
    return name[1].lower() != "skill" and not is_bundled


def _frontmatter(tree: Tree, path: str) -> str:
    from gatebook.formats.frontmatter import split

    try:
        return split(tree.text(path)).frontmatter or ""
    except Unreadable:
        return ""
