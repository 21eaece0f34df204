"""A git repository: where it is, what its names stand for, and what its index would commit."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from gatebook.git import diffs
from gatebook.git.objects import Objects, ObjectTree
from gatebook.git.process import Git, GitFailed, decode, for_foreign_checkout
from gatebook.model import CannotCheck

UNSHALLOW = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`."
_OTHER_OWNER = re.compile("dubious ownership|unsafe repository")
_DEFAULT_BRANCHES = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)
_WRITE_TREE = ("write-tree", "--missing-ok")
_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"
# A CI job has no identity of its own.
_OWN_IDENTITY = {
    f"GIT_{role}_{part}": "gatebook" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


class Repository:
    def __init__(self, git: Git, is_foreign: bool = False) -> None:
        folder = git.folder
        asked = ("--absolute-git-dir", "--git-common-dir", "--show-object-format", "--is-inside-work-tree")
        git_dir, common_dir, algorithm, inside, *rest = git.run("rev-parse", *asked, "--show-cdup").split(
            "\n"
        )
        self.git_dir = Path(git_dir)
        self.common_dir = folder / common_dir
        self.has_work_tree = inside == "true"
        self.root = (folder / rest[0]).resolve() if self.has_work_tree else folder
        self.git = git.at(self.root)
        self.objects = Objects(self.git, algorithm, self.common_dir / "objects")
        self.is_foreign = is_foreign
        self._cleanup = ExitStack()
        self._trees: dict[str, ObjectTree] = {}
        self._changes: dict[tuple[str, str], list[diffs.FileChange]] = {}

    @classmethod
    def find(cls, folder: Path, safe: Path | None = None) -> Self | None:
        """Return the repository that holds `folder`, or None in a plain folder.

        Anyone may own one at `safe`.
        """
        try:
            return cls._open(Git(folder), safe)
        except GitFailed as error:
            if error.reason.startswith("not a git repository (or any"):
                return None
            cure = "Make `git status` work here first."
            if _OTHER_OWNER.search(error.reason):
                cure = "If you trust it, set GATEBOOK_SAFE_DIRECTORY to that path (git 2.38 or newer)."
            raise CannotCheck(f"git cannot open this repository: {error.reason}", cure) from None

    @classmethod
    def _open(cls, git: Git, safe: Path | None) -> Self:
        try:
            return cls(git)
        except GitFailed as error:
            if _OTHER_OWNER.search(error.reason) and (foreign := for_foreign_checkout(git, safe)):
                return cls(foreign, is_foreign=True)
            raise

    @classmethod
    def require(cls, folder: Path, safe: Path | None = None) -> Self:
        repo = cls.find(folder, safe)
        if repo is None:
            cure = "Run this inside a repository. On a plain folder, a bare `gatebook check` works."
            raise CannotCheck(f"{folder} is not in a git repository", cure)
        return repo

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.objects.close()
        self._cleanup.close()

    def find_commit(self, revision: str) -> str | None:
        verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        found = self.git.run(*verify, allowed=(0, 1, 128)).strip()
        return found if found.isalnum() else None

    def commit(self, revision: str) -> str:
        found = self.find_commit(revision)
        if found is None:
            cure = "Check the name, or fetch it; a branch that is only on the remote is `origin/NAME`."
            if self.shallow_commits:
                raise CannotCheck(f"`{revision}` names no commit in this shallow clone", UNSHALLOW)
            raise CannotCheck(f"`{revision}` names no commit", cure)
        return found

    def default_branch(self) -> str | None:
        return next(iter(self.default_branches()), None)

    def default_branches(self) -> list[str]:
        """Return the default branch's tip on the remote, and then in this clone, where there are such."""
        fields = "--format=%(refname) %(objectname) %(symref:lstrip=3)"
        lines = self.git.run("for-each-ref", fields, *_DEFAULT_BRANCHES).splitlines()
        refs = {ref: rest for ref, *rest in map(str.split, lines)}
        present = [ref for ref in _DEFAULT_BRANCHES if ref in refs]
        remote = [refs[ref] for ref in present if ref.startswith("refs/remotes/")][:1]
        local: Sequence[str | None] = [refs[ref][0] for ref in present if ref.startswith("refs/heads/")][:1]
        if remote and remote[0][1:] not in ([], ["main"], ["master"]):
            local = [self.find_commit(f"refs/heads/{remote[0][1]}")]
        return list(dict.fromkeys(filter(None, [*(tip[0] for tip in remote), *local])))

    def shared_commits(self) -> list[str]:
        """Return where the user's work starts: the default branch, unless they are on it with no remote."""
        default = self.default_branch()
        is_alone_on_it = default == self.find_commit("HEAD") and not self.git.run("remote")
        on_default = self.git.run("branch", "--show-current").strip() in ("main", "master")
        return [] if default is None or (is_alone_on_it and on_default) else [default]

    def user(self) -> str | None:
        """Return the name of the author of a commit made now."""
        return self.git.run("var", "GIT_AUTHOR_IDENT", allowed=(0, 128)).partition(" <")[0] or None

    def parents(self, commit: str) -> tuple[str, ...]:
        """Return the true parents, which git's own walk hides at the edge of a shallow clone."""
        return tuple(re.findall(r"^parent (\w+)$", self._header(commit), re.MULTILINE))

    def time(self, commit: str) -> str:
        stamp = re.search(r"^committer .* (\d{1,11}) \S+$", self._header(commit), re.MULTILINE)
        return datetime.fromtimestamp(int(stamp[1]) if stamp else 0, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def tree(self, commit: str | None) -> ObjectTree:
        """Return the files of a commit, or no files for None."""
        tree_id = self._header(commit).split(maxsplit=2)[1] if commit else self.objects.empty_tree
        if tree_id not in self._trees:
            self._trees[tree_id] = ObjectTree(self.objects, tree_id)
        return self._trees[tree_id]

    def changes(self, old: ObjectTree, new: ObjectTree) -> Sequence[diffs.FileChange]:
        """Return the files that differ between two trees, about which several gates ask."""
        if (old.id, new.id) not in self._changes:
            self._changes[old.id, new.id] = diffs.between_trees(self.git, old, new)
        return self._changes[old.id, new.id]

    def index(self) -> ObjectTree:
        """Return what `git commit` would record, whichever index file it is using."""
        try:
            return ObjectTree(self.objects, self._write_tree())
        except GitFailed as error:
            if self.unmerged():
                cure = "Resolve the conflicts and `git add` the files. `gatebook fix` does both for ledgers."
                raise CannotCheck("the index has unresolved merge conflicts", cure) from None
            cure = "Make `git status` work here first."
            raise CannotCheck(f"cannot read the index: {error.reason}", cure) from None
        except OSError as error:
            cure = "Make the index readable, and set TMPDIR to a folder that can be written to."
            raise CannotCheck(f"cannot make a scratch copy of the index: {error}", cure) from None

    def _write_tree(self) -> str:
        # Files left in another user's git directory could lock that user out of it.
        if not self.is_foreign:
            with suppress(GitFailed):  # read-only, or locked by another command
                return self.git.run(*_WRITE_TREE).strip()
        import tempfile

        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gatebook-"))
        self.objects.close()  # running readers would not look there
        return _write_tree_in(self.git, Path(folder))

    @cached_property
    def scratch_folder(self) -> Path:
        """Return a temporary folder. While this is open, git also finds the objects under its `objects`."""
        import tempfile

        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gatebook-")))
        (folder / "objects").mkdir()
        self.objects.close()  # running readers would not look there
        self.git.environment[_ALTERNATES] = _alternates(self.git, folder / "objects")
        return folder

    def object_folders(self) -> list[Path]:
        """Return the folders that git reads objects from, apart from the scratch folder."""
        listing = self.git.configured([("core.quotePath", "false")]).run("count-objects", "--verbose")
        alternates = (
            line.removeprefix("alternate: ")
            for line in listing.splitlines()
            if line.startswith("alternate: ")
        )
        own = (self.scratch_folder / "objects").resolve()
        return [
            _git_path(self.git, "objects"),
            *(Path(folder) for folder in alternates if Path(folder) != own),
        ]

    def scratch_commit(self, tree_id: str, parents: Sequence[str]) -> str:
        """Make a commit in the scratch folder. The same tree and parents always give the same id."""
        fields = {"NAME": "gatebook", "EMAIL": "", "DATE": self.time(parents[-1])}
        aside = self.git.configured(
            (),
            GIT_OBJECT_DIRECTORY=str(self.scratch_folder / "objects"),
            **{_ALTERNATES: _alternates(self.git, _git_path(self.git, "objects"))},
            **{
                f"GIT_{role}_{name}": value
                for role in ("AUTHOR", "COMMITTER")
                for name, value in fields.items()
            },
        )
        options = (option for parent in parents for option in ("-p", parent))
        return aside.run("commit-tree", "--no-gpg-sign", *options, "-m", "Not committed", tree_id).strip()

    def commit_merge(self, tree_id: str, parents: Sequence[str], message: str) -> str:
        """Copy a tree from the scratch folder, and commit it on no branch, as the user if there is one."""
        wanted = [tree_id, *(f"^{self.tree(parent).id}" for parent in parents)]
        pack = self.git.run("pack-objects", "--quiet", "--revs", "--stdout", stdin="\n".join([*wanted, ""]))
        # git writes no object that it finds in an alternate.
        self.git.configured((), **{_ALTERNATES: ""}).run("unpack-objects", "-q", stdin=pack)
        git = self.git.configured([("user.useConfigOnly", "true")])
        if not all(git.run("var", f"GIT_{role}_IDENT", allowed=(0, 128)) for role in ("AUTHOR", "COMMITTER")):
            git = git.configured((), **_OWN_IDENTITY)
        options = [option for parent in parents for option in ("-p", parent)]
        # commit-tree does not read this setting.
        if git.run("config", "--type=bool", "commit.gpgSign", allowed=(0, 1)).strip() == "true":
            options.append("--gpg-sign")
        return git.run("commit-tree", *options, tree_id, stdin=message).strip()

    def unmerged(self) -> dict[str, list[str | None]]:
        """Return the files in conflict, each with the blob ids of its ancestor, ours and theirs."""
        found: dict[str, list[str | None]] = {}
        for record in self.git.records("ls-files", "-z", "--unmerged"):
            about, _, path = record.partition("\t")
            _, blob, stage = about.split(" ")
            found.setdefault(path, [None] * 3)[int(stage) - 1] = blob
        return found

    def merge_heads(self) -> tuple[str, ...]:
        """Return the other parents of the merge that is being committed, if one is."""
        try:
            return tuple((self.git_dir / "MERGE_HEAD").read_text().split())
        except FileNotFoundError:
            # A clean merge runs its hook before MERGE_HEAD is written, and names its heads only here.
            return tuple(sorted(name[8:].lower() for name in os.environ if name.startswith("GITHEAD_")))

    def merge_bases(self, *commits: str) -> list[str]:
        return self.git.run("merge-base", "--all", *commits, allowed=(0, 1)).split()

    def forks(self, base: str, head: str, base_name: str, head_name: str) -> list[str]:
        """Return the merge bases of two commits, or raise CannotCheck if they have none."""
        if forks := self.merge_bases(base, head):
            return forks
        if self.shallow_commits:
            raise CannotCheck(f"this shallow clone lacks the commit where head left `{base_name}`", UNSHALLOW)
        cure = "Name the branch that this one is to be merged into."
        raise CannotCheck(f"`{base_name}` and `{head_name}` have no history in common", cure)

    @cached_property
    def shallow_commits(self) -> frozenset[str]:
        """Return the commits whose parents were left out of this clone."""
        try:
            return frozenset(filter(self.parents, (self.common_dir / "shallow").read_text().split()))
        except FileNotFoundError:
            return frozenset()

    def _header(self, commit: str) -> str:
        return decode(self.objects.read(commit).partition(b"\n\n")[0])


def commit_tracked_files(git: Git, parent: str) -> str | None:
    """Return a commit, on no branch, of the tracked files as they are on disk. None if none is changed."""
    if not git.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules"):
        return None
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gatebook-") as folder:
        aside = _with_copied_index(git, Path(folder))
        aside.run("add", "--update")
        tree_id = aside.run(*_WRITE_TREE).strip()
    return (
        git.configured((), **_OWN_IDENTITY)
        .run("commit-tree", "-p", parent, "-m", "Not committed", tree_id)
        .strip()
    )


def _write_tree_in(git: Git, scratch: Path) -> str:
    """Write the tree of a copy of the index, and return its id.

    New objects go under `scratch`, where `git` finds them from now on.
    """
    (scratch / "objects").mkdir()
    aside = _with_copied_index(git, scratch).configured(
        (),
        GIT_OBJECT_DIRECTORY=str(scratch / "objects"),
        **{_ALTERNATES: _alternates(git, _git_path(git, "objects"))},
    )
    tree_id = aside.run(*_WRITE_TREE).strip()
    git.environment[_ALTERNATES] = _alternates(git, scratch / "objects")
    return tree_id


def _with_copied_index(git: Git, scratch: Path) -> Git:
    with suppress(FileNotFoundError):  # nothing was ever staged
        # With its time, by which git tells the files that it has to read again.
        shutil.copy2(_git_path(git, "index"), scratch / "index")
    return git.configured([("core.splitIndex", "false")], GIT_INDEX_FILE=str(scratch / "index"))


def _git_path(git: Git, name: str) -> Path:
    return git.folder / git.run("rev-parse", "--git-path", name).removesuffix("\n")


def _alternates(git: Git, folder: Path) -> str:
    quoted = '"' + str(folder).replace("\\", "\\\\").replace('"', '\\"') + '"'
    return os.pathsep.join(filter(None, (quoted, git.environment.get(_ALTERNATES))))
