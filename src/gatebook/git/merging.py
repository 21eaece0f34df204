"""Merging two commits in memory, with no checkout, no merge driver and no hook."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gatebook.git import diffs
from gatebook.git.objects import ObjectTree
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck

if TYPE_CHECKING:
    import pygit2

# One file's index entries: the ancestor's, ours and theirs.
_Entries = Sequence["pygit2.IndexEntry | None"]
_FILE_MODES = {0o100644, 0o100755}


class Resolver(Protocol):
    """Merges some files in another way than as text."""

    def handles(self, path: str) -> bool: ...

    def resolve(self, path: str, ancestor: bytes, ours: bytes, theirs: bytes) -> bytes | str:
        """Return the merged content, or else the reason for the conflict."""


class Merge(NamedTuple):
    # None where a conflict of text is left. Its new objects are in the repository's scratch folder.
    tree: str | None
    # The files that conflict as text and were resolved.
    resolved: list[str]
    # The reason for each conflict, by path. The resolver may find one in a file whose text merges.
    conflicts: dict[str, str]


def merge(repo: Repository, ours: str, theirs: str, resolver: Resolver) -> Merge:
    """Merge as a forge does. If that conflicts, `resolver` merges each of its files that both changed."""
    if repo.objects.algorithm != "sha1":
        cure = "Merge with `git merge`, after `gatebook install` has set up the merge driver."
        raise CannotCheck("pygit2 cannot merge in a SHA-256 repository", cure)
    import pygit2

    forks = repo.merge_bases(ours, theirs)
    changed = diffs.between_commits(
        repo.git, [(side, fork) for fork in forks for side in (ours, theirs)], ["*"]
    )
    if repo.objects.promisor:
        # pygit2 cannot fetch what a partial clone lacks, and asking for the sizes does.
        entries = (entry for files in changed for file in files for entry in (file.old, file.new))
        repo.objects.sizes(entry.id for entry in entries if entry and entry.kind is not Kind.SUBMODULE)
    trees = [repo.tree(commit) for commit in (next(iter(forks), None), ours, theirs)]
    try:
        scratch = _scratch_repository(repo)
        if len(forks) == 1:
            # Given trees, it walks no history, which a shallow clone may lack.
            index = scratch.merge_trees(trees[0].id, trees[1].id, trees[2].id)
        else:
            index = scratch.merge_commits(ours, theirs)
        on_both_sides = _changed_by_both(*changed) if len(forks) == 1 else []
        return _Resolution(repo, scratch, index, trees, resolver).finish(on_both_sides)
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        cure = "Fetch what is missing, or run `git fsck` to see whether the repository is damaged."
        raise CannotCheck(f"the commits cannot be merged in memory: {error}", cure) from None


def _scratch_repository(repo: Repository) -> "pygit2.Repository":
    """Return an empty repository that reads this one's objects. pygit2 cannot open every kind itself."""
    import pygit2

    scratch = pygit2.init_repository(repo.scratch_folder, bare=True)
    # The user's own attributes and settings could choose another way to merge than a forge's.
    scratch.config["core.attributesFile"] = str(repo.scratch_folder / "no-attributes")
    scratch.config["merge.default"] = "text"
    for folder in repo.object_folders():
        scratch.odb.add_disk_alternate(str(folder))
    return scratch


def _changed_by_both(ours: Sequence[diffs.FileChange], theirs: Sequence[diffs.FileChange]) -> list[str]:
    """Return the files whose content each side changed in a way of its own."""
    own, other = (
        {path: new for path, old, new in side if old and new and old != new} for side in (ours, theirs)
    )
    return [path for path in own if other.get(path, own[path]) != own[path]]


class _Resolution:
    """Resolves what it can of a merged index. `trees` are the ancestor's, ours and theirs."""

    def __init__(
        self,
        repo: Repository,
        scratch: "pygit2.Repository",
        index: "pygit2.Index",
        trees: Sequence[ObjectTree],
        resolver: Resolver,
    ) -> None:
        self._repo, self._scratch, self._index = repo, scratch, index
        self._trees, self._resolver = trees, resolver

    def finish(self, changed_by_both: Sequence[str]) -> Merge:
        self._undo_false_renames()
        unmerged = {_names(entries)[0]: entries for entries in self._index.conflicts or ()}
        resolved, conflicts = [], {}
        for entries in self._with_renames_joined(unmerged):
            path = _names(entries)[-1]
            data = self._obstacle(entries) or self._resolve(path, entries)
            if isinstance(data, str):
                conflicts[path] = data
                continue
            for name in _names(entries):
                del self._index.conflicts[name]
            self._add(path, data, _merged_mode(entries))
            resolved.append(path)
        has_text_conflict = bool(conflicts)
        for path in changed_by_both:
            if path not in unmerged and self._resolver.handles(path):
                versions = (tree.read(path) for tree in self._trees)
                if isinstance(data := self._resolver.resolve(path, *versions), str):
                    conflicts[path] = data
                elif resolved:
                    self._add(path, data, self._index[path].mode)
        tree = None if has_text_conflict else str(self._index.write_tree(self._scratch))
        return Merge(tree, resolved, conflicts)

    def _undo_false_renames(self) -> None:
        """Merge, as git does, where both sides added one file and one of them deleted a similar one.

        libgit2 takes that for a rename to a name that is taken. Records are all much alike.
        """
        added, deleted = [], []
        for ancestor, *sides in list(self._index.conflicts or ()):
            versions = [(entry.id, entry.mode) if entry else None for entry in sides]
            if ancestor and set(versions) == {None, (ancestor.id, ancestor.mode)}:
                deleted.append(ancestor)
            elif not ancestor and sides[0] and versions[0] == versions[1]:
                added.append(sides[0])
        if len(added) == len(deleted):
            for entry in *added, *deleted:
                del self._index.conflicts[entry.path]
            for entry in added:
                self._index.add(entry)

    def _with_renames_joined(self, unmerged: Mapping[str, _Entries]) -> Iterator[_Entries]:
        """Yield each file's entries. libgit2 lists those of a renamed file apart, under each of its names."""
        left = {path: list(entries) for path, entries in unmerged.items()}
        for side in 1, 2:
            if any(entries[0] and not entries[side] for entries in left.values()):
                for new, old in diffs.renames(self._repo.git, self._trees[0], self._trees[side]).items():
                    if old in left and new in left:
                        left[old][side], left[new][side] = left[new][side], None
        return filter(any, left.values())

    def _obstacle(self, entries: _Entries) -> str | None:
        """Return why no merge of the file's content would resolve its conflict."""
        ancestor, ours, theirs = entries
        names = _names(entries)
        if ancestor and len(names) > 2:
            return "each side gave it another name"
        if not (ours and theirs) and (len(names) > 1 or not (ancestor and (ours or theirs))):
            return "the sides disagree on what has this name"
        if len(names) > 1 and any(tree.kind(names[0]) and tree.kind(names[1]) for tree in self._trees):
            return "one side renamed a file to a name that the other took"
        is_folder = any(tree.kind(name) is Kind.FOLDER for tree in self._trees[1:] for name in names)
        if is_folder or not all(entry.mode in _FILE_MODES for entry in entries if entry):
            return "it is not a plain file on both sides"
        if all(map(self._resolver.handles, names)):
            return None
        return "both sides changed it" if ours and theirs else "one side deleted it, and the other changed it"

    def _resolve(self, path: str, entries: _Entries) -> bytes | str:
        return self._resolver.resolve(
            path, *(self._scratch[entry.id].read_raw() if entry else b"" for entry in entries)
        )

    def _add(self, path: str, data: bytes, mode: "pygit2.enums.FileMode") -> None:
        import pygit2

        self._index.add(pygit2.IndexEntry(path, self._scratch.create_blob(data), mode))


def _names(entries: _Entries) -> list[str]:
    """Return a file's names, the ancestor's first."""
    return list(dict.fromkeys(str(entry.path) for entry in entries if entry))


def _merged_mode(entries: _Entries) -> "pygit2.enums.FileMode":
    """Return the mode that a side gave the file, or else the one that it had."""
    return list(dict.fromkeys(entry.mode for entry in entries if entry))[-1]
