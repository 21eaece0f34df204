"""Where specs and their evals lie in a tree."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree

MARKER = ".eval-session-partial"
SYSTEM_FILE = re.compile(r"system-spec(?:-(?P<domain>.+))?\.md", re.IGNORECASE)
_SPEC_NAMES = ("spec.md", "requirements.md")
_EVALS = "evals"
_NUMBERED = re.compile(r"ac[-_]?\d", re.IGNORECASE)
# spec-kit keeps a `requirements.md` here that reviews the spec, and is not one.
_CHECKLISTS = "checklists"
_NOT_EVALS = ("readme.md", "index.md", "template.md")
# Where spec-kit, Kiro and OpenSpec keep their specs.
_TOOL_ROOTS = ("specs", ".kiro/specs", "openspec")
_ARCHIVE = "openspec/changes/archive"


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
        return bool(self.spec) or any(_NUMBERED.match(paths.name(path)) for path in self.evals)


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
    evals = tuple(filter(_is_eval, files))
    if spec and evals and (archived := _archived_evals(tree, folder)):
        from gatebook.intent import recognition

        evals += recognition.filling_gaps(tree, spec, evals, archived)
    return SpecFolder(folder, spec, evals_path, bool(files), evals, markers)


def _archived_evals(tree: Tree, folder: str) -> list[str]:
    """OpenSpec merges a change's scenarios into the main spec, and takes their evals to the archive."""
    if not folder.startswith("openspec/specs/"):
        return []
    inner = paths.relative(folder, "openspec")
    newest_first = reversed(tree.children(_ARCHIVE))
    places = (paths.join(_ARCHIVE, name, inner, _EVALS) for name in newest_first)
    return [path for place in places for path in tree.files(place) if _is_eval(path)]


def is_spec_file(path: str) -> bool:
    return paths.name(path).lower() in _SPEC_NAMES


def _is_eval(path: str) -> bool:
    name = paths.name(path).lower()
    return name.endswith((".md", ".markdown")) and not name.startswith((".", "_")) and name not in _NOT_EVALS


def roots(spec_dir: str) -> Sequence[str]:
    """Every place where specs are looked for."""
    return (spec_dir, *(root for root in _TOOL_ROOTS if not paths.is_within(root, spec_dir)))


def is_searched(tree: Tree, spec_dir: str, folder: str) -> bool:
    return _lies_in(folder, (tree.resolve(spec_dir) or spec_dir, *roots(spec_dir)))


def is_gated(tree: Tree, spec_dir: str, folder: str) -> bool:
    if paths.is_within(folder, tree.resolve(spec_dir) or spec_dir):
        return look(tree, folder).is_spec
    return is_searched(tree, spec_dir, folder) and _has_opted_in(tree, look(tree, folder))


def subjects(change: Change, spec_dir: str) -> list[str]:
    """Spec folders of head or base: one that the change empties must still answer for it."""
    trees = (change.head,) if change.base is change.head else (change.head, change.base)
    if not change.checks_everything and not change.changed:
        return []
    homes = {spec_dir, *filter(None, (tree.resolve(spec_dir) for tree in trees))}
    places = {*homes, *roots(spec_dir)}

    def gated(files: Iterable[str]) -> set[str]:
        owners = {owner for path in files if _lies_in(path, places) for owner in _owners(path)}
        return {each for each in owners if any(is_gated(tree, spec_dir, each) for tree in trees)}

    if change.checks_everything:
        return sorted(gated(path for tree in trees for place in places for path in tree.files(place)))
    # Where `spec_dir` is a symlink, pointing it elsewhere moves every spec into or out of the gate.
    targets = {tree.resolve(spec_dir) or spec_dir for tree in trees}
    swapped = (path for tree in trees for home in targets if len(targets) > 1 for path in tree.files(home))
    found = gated((*change.changed, *swapped))
    found |= {folder for folder in _destinations(change, found) if _lies_in(folder, places)}
    if any(_touches_system_spec(change, home) for home in homes):
        others = gated(path for place in places for path in change.head.files(place)) - found
        found |= {folder for folder in others if _is_in_progress(change.head, folder)}
    return sorted(found)


def _lies_in(path: str, places: Iterable[str]) -> bool:
    return any(paths.is_within(path, place) for place in places)


def _has_opted_in(tree: Tree, folder: SpecFolder) -> bool:
    """Outside `spec_dir`, an `evals/` may hold a model's data sets and reports."""
    if not (folder.spec and folder.evals):
        return False
    if any(_NUMBERED.match(paths.name(path)) for path in folder.evals):
        return True
    from gatebook.intent import recognition

    return recognition.has_intent_evals(tree, folder.spec, folder.evals)


def _destinations(change: Change, gated: Iterable[str]) -> list[str]:
    """Where specs with evals moved to: leaving the evals behind is no way out."""
    before = (look(change.base, folder) for folder in gated)
    gone = {each.spec for each in before if each.spec and each.has_evals and not change.head.kind(each.spec)}
    renames = change.renames(change.base) if gone else {}
    return [paths.parent(new) for new, old in renames.items() if old in gone and is_spec_file(new)]


def _touches_system_spec(change: Change, home: str) -> bool:
    pages = {path for path in change.changed if path.lower().endswith(".md")}
    if any(paths.parent(path) == home and SYSTEM_FILE.fullmatch(paths.name(path)) for path in pages):
        return True
    # The index may list files of any name. Outside `spec_dir` they are not worth every commit's time.
    others = {path for path in pages if paths.is_within(path, home) and not _owners(path)}
    if not others or not any(map(SYSTEM_FILE.fullmatch, change.head.children(home))):
        return False
    from gatebook.intent.system import layout

    return any(not others.isdisjoint(layout.read(tree, home).inputs) for tree in (change.head, change.base))


def _is_in_progress(tree: Tree, path: str) -> bool:
    """Only these can be blocked by a change to the system spec; finished ones may number hundreds."""
    from gatebook.intent import recognition

    folder = look(tree, path)
    return bool(folder.spec and folder.evals and not recognition.is_finished(tree, folder.spec))


def _owners(path: str) -> list[str]:
    """The folders whose verdict this file could bear on."""
    owners = [paths.parent(path)] if paths.name(path).lower() in (*_SPEC_NAMES, MARKER, _EVALS) else []
    inner = (folder for folder in paths.ancestors(path) if paths.name(folder).lower() in (_EVALS, "evidence"))
    return owners + [paths.parent(folder) for folder in inner]
