"""Merging two commits in memory, with no checkout, no merge driver and no hook."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatebook.git import diffs
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck

if TYPE_CHECKING:
    import pygit2

# Given a path and its content in the ancestor, ours and theirs: the merged content, or None for a conflict.
Resolve = Callable[[str, bytes, bytes, bytes], bytes | None]
# The index entries of a conflict: the ancestor's, ours and theirs.
_Entries = Sequence["pygit2.IndexEntry | None"]


class Merge(NamedTuple):
    # None where conflicts are left. Its objects are in the repository's scratch folder.
    tree: str | None
    # The files that conflict as text: those that were resolved, and those that were not.
    resolved: list[str]
    conflicts: list[str]


def merge(repo: Repository, ours: str, theirs: str, resolve: Resolve) -> Merge:
    """Merge as a forge does, and hand each conflict of content to `resolve`."""
    if repo.objects.algorithm != "sha1":
        cure = "Merge with `git merge`, after `gatebook install` has set up the merge driver."
        raise CannotCheck("pygit2 cannot merge in a SHA-256 repository", cure)
    import pygit2

    forks = repo.merge_bases(ours, theirs)
    if repo.objects.promisor:
        # pygit2 cannot fetch what a partial clone lacks, and asking for the sizes does.
        changed = diffs.between_commits(
            repo.git, [(side, fork) for fork in forks for side in (ours, theirs)], ["*"]
        )
        entries = (entry for files in changed for file in files for entry in (file.old, file.new))
        repo.objects.sizes(entry.id for entry in entries if entry and entry.kind is not Kind.SUBMODULE)
    try:
        scratch = _scratch_repository(repo)
        if len(forks) == 1:
            # Given trees, it walks no history, which a shallow clone may lack.
            index = scratch.merge_trees(repo.tree(forks[0]).id, repo.tree(ours).id, repo.tree(theirs).id)
        else:
            index = scratch.merge_commits(ours, theirs)
        resolved, conflicts = _resolve_conflicts(scratch, index, resolve)
        return Merge(None if conflicts else str(index.write_tree(scratch)), resolved, conflicts)
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        cure = "Fetch what is missing, or run `git fsck` to see whether the repository is damaged."
        raise CannotCheck(f"the commits cannot be merged in memory: {error}", cure) from None


def _scratch_repository(repo: Repository) -> "pygit2.Repository":
    """Return an empty repository that reads this one's objects. pygit2 cannot open every kind itself."""
    import pygit2

    scratch = pygit2.init_repository(repo.scratch_folder, bare=True)
    # The user's own attributes could choose another way to merge than a forge's.
    scratch.config["core.attributesFile"] = str(repo.scratch_folder / "no-attributes")
    for folder in repo.object_folders():
        scratch.odb.add_disk_alternate(str(folder))
    return scratch


def _resolve_conflicts(
    scratch: "pygit2.Repository", index: "pygit2.Index", resolve: Resolve
) -> tuple[list[str], list[str]]:
    import pygit2

    resolved, conflicts = [], []
    for entries in _with_renames_joined(list(index.conflicts or ())):
        ancestor, *sides = entries
        names = {str(entry.path) for entry in sides if entry}
        renamed = names - {str(ancestor.path)} if ancestor else names
        path = min(renamed or names or {str(ancestor.path) if ancestor else ""})
        modes = {entry.mode for entry in entries if entry}
        is_plain = names and len(renamed) < 2 and modes <= {0o100644, 0o100755}
        versions = (scratch[entry.id].read_raw() if entry else b"" for entry in entries)
        data = resolve(path, *versions) if is_plain else None
        if data is None:
            conflicts.append(path)
            continue
        for name in {str(entry.path) for entry in entries if entry}:
            del index.conflicts[name]
        index.add(pygit2.IndexEntry(path, scratch.create_blob(data), pygit2.enums.FileMode(max(modes))))
        resolved.append(path)
    return resolved, conflicts


def _with_renames_joined(conflicts: list[_Entries]) -> list[_Entries]:
    """Join the two conflicts that libgit2 makes of a file which one side renamed and the other changed."""
    for side in 1, 2:
        old = [entries for entries in conflicts if entries[0] and not entries[side] and entries[3 - side]]
        new = [entries for entries in conflicts if entries[side] and not (entries[0] or entries[3 - side])]
        if len(old) == len(new) == 1:
            joined = [new[0][side] if place == side else entry for place, entry in enumerate(old[0])]
            conflicts = [*(entries for entries in conflicts if entries not in (*old, *new)), joined]
    return conflicts
