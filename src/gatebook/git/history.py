"""The commits that a change consists of, and those before them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gatebook.git import diffs, patterns
from gatebook.git.diffs import FileChange
from gatebook.git.object_tree import ObjectTree
from gatebook.git.repository import UNSHALLOW, Repository
from gatebook.git.tree import Tree
from gatebook.model import CannotCheck

# Stands in for the id of the commit that the index or the working tree would make.
UNCOMMITTED = "uncommitted"


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    # Not a commit but a force push, whose one parent is the tip that it discards.
    is_forced: bool = False


@dataclass(frozen=True, eq=False)
class Step:
    """What one commit did to one of its parents. A root commit has one step, from no parent."""

    commit: Commit
    parent: str | None
    changes: tuple[FileChange, ...]

    @property
    def is_merge(self) -> bool:
        return len(self.commit.parents) > 1


class History:
    """The commits that `tip` reaches and `settled` does not. `pending` is a commit yet to be made."""

    def __init__(
        self,
        repo: Repository,
        tip: Commit | str,
        settled: Sequence[str],
        pending: Tree | None = None,
        published: Sequence[str] | None = None,
        discarded: str | None = None,
    ) -> None:
        self._repo = repo
        self._tip = tip
        self._pending = pending
        self._published = published
        self._discarded = discarded
        self.settled = tuple(settled)
        self.tip = tip if isinstance(tip, str) else tip.id
        self.blob_id = repo.objects.blob_id
        self._steps: dict[tuple[str, ...], list[Step]] = {}
        self._pending_files: dict[str, str] = {}
        self._merge_bases: dict[frozenset[str], list[str]] = {}
        self._renames: dict[tuple[str, str], Mapping[str, str]] = {}

    @cached_property
    def commits(self) -> list[Commit]:
        """Those already made, parents before children."""
        tips = set(self._tip.parents if isinstance(self._tip, Commit) else [self._tip]).difference(
            self.settled
        )
        commits = self._walk(*sorted(tips), "--not", *self.settled) if tips else []
        if any(commit.id in self._repo.shallow_commits for commit in commits):
            raise self.too_shallow()
        return commits

    def steps(self, wanted: Sequence[str]) -> list[Step]:
        """The steps that change a file which matches the patterns, parents before children."""
        key = tuple(wanted)
        if key not in self._steps:
            pending = self._pending_steps(self._tip, key) if isinstance(self._tip, Commit) else []
            forced = [Commit(self.tip, (self._discarded,), is_forced=True)] if self._discarded else []
            self._steps[key] = self._steps_of(self.commits, key) + self._steps_of(forced, key) + pending
        return self._steps[key]

    def earlier_steps(self, wanted: Sequence[str]) -> list[Step]:
        """The same for the settled commits, as far back as this clone has them."""
        return self._steps_of(self._walk(*self.settled), wanted) if self.settled else []

    def last_settled_step(self, path: str) -> Step | None:
        found = (
            self._walk("--max-count=1", *self.settled, "--", f":(top,literal){path}") if self.settled else []
        )
        # A walk that is limited to a path rewrites parents.
        commits = [
            Commit(c.id, self._repo.parents(c.id)) for c in found if c.id not in self._repo.shallow_commits
        ]
        steps = self._steps_of(commits, [patterns.literal(path)])
        return steps[0] if steps else None

    def tree_that_wrote(self, path: str, blob_id: str) -> Tree | None:
        """That of the latest commit to give the file this content, as far back as this clone goes."""
        tips = self._tip.parents if isinstance(self._tip, Commit) else (self._tip,)
        # It is nearly always the last commit to touch the file, and finding that one is quick.
        for limit in ("--max-count=1", "--max-count=-1") if tips else ():
            for commit in self._repo.git.run("rev-list", limit, *tips, "--", f":(top,literal){path}").split():
                tree = self._repo.tree(commit)
                if tree.kind(path) and tree.blob_id(path) == blob_id:
                    return tree
        return None

    @property
    def is_shallow(self) -> bool:
        return bool(self._repo.shallow_commits)

    def too_shallow(self) -> CannotCheck:
        return CannotCheck("this is a shallow clone, and the history to check is not in it", UNSHALLOW)

    def tree(self, commit: str | None) -> Tree:
        return self._pending if commit == UNCOMMITTED and self._pending else self._repo.tree(commit)

    def read(self, blob_id: str) -> bytes:
        if self._pending and blob_id in self._pending_files:
            return self._pending.read(self._pending_files[blob_id])
        return self._repo.objects.read(blob_id)

    def sizes(self, blob_ids: Sequence[str]) -> dict[str, int]:
        stored = [blob_id for blob_id in blob_ids if blob_id not in self._pending_files]
        sizes = dict(zip(stored, self._repo.objects.sizes(stored), strict=True))
        on_disk = filter(self._pending_files.__contains__, blob_ids)
        return sizes | {blob: self.tree(UNCOMMITTED).size(self._pending_files[blob]) for blob in on_disk}

    def merge_bases(self, one: str, other: str) -> list[str]:
        pair = frozenset((one, other))
        if pair not in self._merge_bases:
            self._merge_bases[pair] = self._repo.merge_bases(one, other)
            if not self._merge_bases[pair] and self.is_shallow:
                raise self.too_shallow()
        return self._merge_bases[pair]

    def precedes(self, earlier: str, later: str) -> bool:
        """Whether `earlier` is an ancestor of `later`, and not the same commit."""
        if earlier in (later, UNCOMMITTED):
            return False
        if isinstance(self._tip, Commit) and later == UNCOMMITTED:
            return any(earlier == parent or self.precedes(earlier, parent) for parent in self._tip.parents)
        return earlier in self.merge_bases(earlier, later)

    @cached_property
    def published(self) -> Sequence[str]:
        """Commits whose content has reached the default branch."""
        if self._published is not None:
            return self._published
        default = self._repo.default_branch()
        if default is None:
            return self.settled
        return [
            default,
            *(fork for commit in self.settled for fork in self._repo.merge_bases(default, commit)),
        ]

    def landing(self, commit: str) -> str | None:
        """The commit with which `commit` reached the default branch, itself or a merge, if it has."""
        if commit in self._mainline:
            return commit
        tip = next(iter(self._mainline))
        later = self._repo.git.run("rev-list", "--ancestry-path", f"{commit}..{tip}", "--").split()
        return max(filter(self._mainline.__contains__, later), key=self._mainline.__getitem__, default=None)

    @cached_property
    def _mainline(self) -> dict[str, int]:
        """The default branch's first-parent chain, each commit with its distance from the tip."""
        chain = self._repo.git.run(
            "rev-list", "--first-parent", self._repo.default_branch() or self.tip, "--"
        )
        return {commit: distance for distance, commit in enumerate(chain.split())}

    def renames(self, old: Tree, new: Tree) -> Mapping[str, str]:
        if not (isinstance(old, ObjectTree) and isinstance(new, ObjectTree)):
            return {}
        if (old.id, new.id) not in self._renames:
            self._renames[old.id, new.id] = diffs.renames(self._repo.git, old, new)
        return self._renames[old.id, new.id]

    def _walk(self, *selection: str) -> list[Commit]:
        ending = () if "--" in selection else ("--",)
        listing = self._repo.git.run(
            "rev-list", "--topo-order", "--reverse", "--parents", *selection, *ending
        )
        return [Commit(ids[0], tuple(ids[1:])) for ids in map(str.split, listing.splitlines())]

    def _steps_of(self, commits: Sequence[Commit], wanted: Sequence[str]) -> list[Step]:
        pairs = [(commit, parent) for commit in commits for parent in commit.parents or (None,)]
        changes = diffs.between_commits(
            self._repo.git, [(commit.id, parent) for commit, parent in pairs], wanted
        )
        return [Step(*pair, tuple(found)) for pair, found in zip(pairs, changes, strict=True) if found]

    def _pending_steps(self, commit: Commit, wanted: Sequence[str]) -> list[Step]:
        new, steps = self.tree(UNCOMMITTED), []
        for parent in commit.parents or (None,):
            old = self._repo.tree(parent)
            if isinstance(new, ObjectTree):
                changes = tuple(diffs.between_trees(self._repo.git, old, new))
            else:
                changes = tuple(diffs.by_listing(old, new, wanted))
                self._pending_files |= {change.new.id: change.path for change in changes if change.new}
            steps.append(Step(commit, parent, changes))
        return steps
