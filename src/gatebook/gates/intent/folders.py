"""Where specs and their evals lie in a tree."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree

MARKER = ".eval-session-partial"
_SPEC_NAMES = ("spec.md", "requirements.md")
_EVALS = "evals"
# spec-kit keeps a `requirements.md` here that reviews the spec, and is not one.
_CHECKLISTS = "checklists"
_NOT_EVALS = ("readme.md", "index.md", "template.md")
# Where spec-kit, Kiro and OpenSpec keep their specs.
_TOOL_ROOTS = ("specs", ".kiro/specs", "openspec")


@dataclass(frozen=True)
class SpecFolder:
    path: str
    spec: str | None = None
    # Where the evals are or would be.
    evals_path: str = ""
    # True with any file in `evals/`, an eval or not.
    has_evals: bool = False
    evals: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()

    @property
    def is_spec(self) -> bool:
        """Other things have an `evals/` too, so without a spec its files must be named as ours are."""
        return bool(self.spec) or any(re.match(r"(?i)ac[-_]?\d", paths.name(path)) for path in self.evals)


def look(tree: Tree, folder: str) -> SpecFolder:
    names = {name.lower(): paths.join(folder, name) for name in reversed(tree.children(folder))}
    spec = next((names[name] for name in _SPEC_NAMES if name in names), None)
    evals_path = names.get(_EVALS, paths.join(folder, _EVALS))
    if paths.name(folder) == _CHECKLISTS:
        spec = None
    target = tree.resolve(evals_path) if _EVALS in names else None
    files = tree.files(target) if target and tree.kind(target) is Kind.FOLDER else ()
    places = (paths.join(folder, place, MARKER) for place in ("evidence", paths.name(evals_path), "."))
    markers = tuple(path for path in places if tree.kind(path) and tree.is_tracked(path))
    return SpecFolder(folder, spec, evals_path, bool(files), tuple(filter(_is_eval, files)), markers)


def is_spec_file(path: str) -> bool:
    return paths.name(path).lower() in _SPEC_NAMES


def _is_eval(path: str) -> bool:
    name = paths.name(path).lower()
    return name.endswith((".md", ".markdown")) and not name.startswith((".", "_")) and name not in _NOT_EVALS


def roots(spec_dir: str) -> Sequence[str]:
    """Every place where specs are looked for."""
    return (spec_dir, *(root for root in _TOOL_ROOTS if not paths.is_within(root, spec_dir)))


def subjects(change: Change, spec_dir: str) -> list[str]:
    """Spec folders of head or base: one that the change empties must still answer for it."""
    trees = (change.head,) if change.base is change.head else (change.head, change.base)
    if not change.checks_everything and not change.changed:
        return []
    places = {spec_dir, *filter(None, (tree.resolve(spec_dir) for tree in trees))}
    if change.checks_everything:
        touched = {path for tree in trees for root in places for path in tree.files(root)}
    else:
        touched = {path for path in change.changed if any(paths.is_within(path, root) for root in places)}
    owners = {
        owner for path in touched for owner in _owners(path) if any(paths.is_within(owner, r) for r in places)
    }
    return sorted(folder for folder in owners if any(look(tree, folder).is_spec for tree in trees))


def _owners(path: str) -> list[str]:
    """The folders whose verdict this file could bear on."""
    owners = [paths.parent(path)] if paths.name(path).lower() in (*_SPEC_NAMES, MARKER, _EVALS) else []
    inner = (folder for folder in paths.ancestors(path) if paths.name(folder).lower() in (_EVALS, "evidence"))
    return owners + [paths.parent(folder) for folder in inner]
