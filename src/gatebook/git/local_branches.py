"""Moving a branch of this clone forward, together with the files of the worktree that has it checked out."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gatebook.git import diffs, paths
from gatebook.git.process import Git, GitFailed, decode
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck

_HEADS = "refs/heads/"
# HEAD is detached during these, so only such a file in a worktree's git directory names their branches.
_NAMES_A_BRANCH = {
    "rebase-merge/head-name": "a rebase",
    "rebase-merge/update-refs": "a rebase",
    "rebase-apply/head-name": "a rebase",
    "BISECT_START": "a bisection",
}
_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or a revert",
    "rebase-apply": "`git am`",
}
_FINISH = "Finish or abort it, and sync again."


class Branch(NamedTuple):
    name: str
    tip: str

    @property
    def ref(self) -> str:
        return _HEADS + self.name


class BranchBusy(CannotCheck):
    """Somebody is working on the branch, so it stays where it is."""


class BranchMoved(BranchBusy):
    def __init__(self) -> None:
        super().__init__("it moved while it was being merged", "Sync it again.")


def find(repo: Repository, names: Sequence[str]) -> list[Branch]:
    """Return each named branch once. `HEAD` names the current one. Raises CannotCheck for any other name."""
    listing = repo.git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)", _HEADS)
    rows = (line.split(" ") for line in listing.split("\n")[:-1])
    known = {ref: Branch((target or ref).removeprefix(_HEADS), tip) for ref, tip, target in rows}
    found = []
    for name in names:
        ref = _current_ref(repo.git) if name == "HEAD" else _HEADS + name.removeprefix(_HEADS)
        if ref not in known:
            cure = "Check the name. For one that is only on the remote, run `git branch NAME origin/NAME`."
            raise CannotCheck(f"`{name}` is not a branch of this clone", cure)
        found.append(known[ref])
    return list(dict.fromkeys(found))


def advance(repo: Repository, branch: Branch, commit: str) -> None:
    """Move the branch from its tip to `commit`, or else raise CannotCheck and leave everything as it was."""
    # A relative `core.hooksPath` would run the hooks that the branch supplies.
    git = repo.git.configured([("core.hooksPath", os.devnull)])
    _require_no_rebase(repo, branch)
    folder = _worktree_of(repo, branch)
    if folder is None:
        _swap(git, branch, commit)
        return
    git = git if folder == repo.root else git.in_worktree(folder)
    _require_clean(git, branch)
    changed = diffs.between_trees(repo.git, repo.tree(branch.tip), repo.tree(commit))
    _require_room(git, {file.path for file in changed if not file.old})
    git.run("update-index", "-q", "--ignore-submodules", "--refresh", allowed=(0, 128))
    try:
        _switch_files(git, branch.tip, commit, "--dry-run")
    except GitFailed as error:
        cause = f"its files in {folder} cannot be updated: {error.reason}"
        raise BranchBusy(cause, "Make `git merge` work there, and sync again.") from None
    try:
        _switch_files(git, branch.tip, commit)
    except BaseException:
        _undo_partial_switch(git, commit, changed)
        raise
    try:
        _swap(git, branch, commit)
    finally:
        # Whether the swap failed or somebody committed or switched meanwhile, the files follow HEAD.
        if git.run("rev-parse", "HEAD").strip() != commit:
            _switch_files(git, commit, "HEAD")


def _swap(git: Git, branch: Branch, commit: str) -> None:
    try:
        git.run("update-ref", "-m", "gatebook sync", branch.ref, commit, branch.tip)
    except GitFailed as error:
        if git.run("rev-parse", "--quiet", "--verify", branch.ref, allowed=(0, 1)).strip() != branch.tip:
            raise BranchMoved from None
        raise BranchBusy(f"git cannot move it: {error.reason}", "Sync it again.") from None


def _current_ref(git: Git) -> str:
    return git.run("symbolic-ref", "--quiet", "HEAD", allowed=(0, 1, 128)).removesuffix("\n")


def _require_no_rebase(repo: Repository, branch: Branch) -> None:
    for git_dir in repo.common_dir, *repo.common_dir.glob("worktrees/*"):
        for name, operation in _NAMES_A_BRANCH.items():
            with suppress(FileNotFoundError, NotADirectoryError):
                if {branch.ref, branch.name} & set(decode((git_dir / name).read_bytes()).split("\n")):
                    raise BranchBusy(f"{operation} of it is under way", _FINISH)


def _worktree_of(repo: Repository, branch: Branch) -> Path | None:
    entries = repo.git.run("worktree", "list", "--porcelain").split("\n\n")
    folders = [
        Path(entry.removeprefix("worktree ").partition("\nHEAD ")[0])
        for entry in entries
        if f"branch {branch.ref}" in entry.split("\n")
    ]
    if len(folders) > 1:
        raise BranchBusy("it is checked out in several worktrees", "Switch all but one to another branch.")
    # git lists a main worktree whose git directory is elsewhere by that directory.
    if repo.has_work_tree and _current_ref(repo.git) == branch.ref:
        return repo.root
    if folders and not (folders[0] / ".git").exists():
        cure = "Sync from inside that worktree. If it is gone for good, run `git worktree prune`."
        raise BranchBusy(f"it is checked out in a worktree that is not at {folders[0]}", cure)
    return folders[0] if folders else None


def _require_clean(git: Git, branch: Branch) -> None:
    git_dir = Path(git.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
    for name, operation in _UNFINISHED.items():
        # With reftable, some of these are refs and not files.
        is_ref = name.isupper() and git.run("rev-parse", "--quiet", "--verify", name, allowed=(0, 1))
        if is_ref or (git_dir / name).exists():
            raise BranchBusy(f"{operation} is under way in {git.folder}", _FINISH)
    if git.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules"):
        cure = "Commit or stash them, and sync again."
        raise BranchBusy(f"it has changes in {git.folder} that are not committed", cure)
    if (_current_ref(git), git.run("rev-parse", "HEAD").strip()) != (branch.ref, branch.tip):
        raise BranchMoved


def _require_room(git: Git, added: set[str]) -> None:
    """Raise BranchBusy if an untracked file is in the way. git itself would overwrite an ignored one."""
    folders = {folder for path in added for folder in paths.ancestors(path)}
    for file in git.records("ls-files", "-z", "--others") if added else ():
        if file in folders or not added.isdisjoint((file, *paths.ancestors(file))):
            cause = f"the merge would overwrite the untracked file `{file}` in {git.folder}"
            raise BranchBusy(cause, "Move it away, and sync again.")


def _switch_files(git: Git, old: str, new: str, *options: str) -> None:
    git.run("read-tree", "-m", "-u", "--no-recurse-submodules", *options, old, new)


def _undo_partial_switch(git: Git, commit: str, changed: Sequence[diffs.FileChange]) -> None:
    """Take back the files that git wrote before it failed, as it does when a filter or the disk does."""
    with tempfile.TemporaryDirectory(prefix="gatebook-") as folder:
        aside = git.configured([("core.splitIndex", "false")], GIT_INDEX_FILE=str(Path(folder, "index")))
        aside.run("read-tree", commit)
        aside.run("update-index", "-q", "--refresh")
        differing = set(aside.records("diff-files", "-z", "--name-only"))
    for file in changed:
        if file.new and file.path not in differing:
            with suppress(OSError):
                (git.folder / file.path).unlink()
    # Without --force it writes only what is missing.
    former = "".join(f"{file.path}\0" for file in changed if file.old)
    git.run("checkout-index", "--quiet", "-z", "--stdin", stdin=former, allowed=(0, 1, 128))
