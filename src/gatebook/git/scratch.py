"""Trees and commits that are made from a copy of the index, so that the index itself is not written to."""

import contextlib
import os
import shutil
from pathlib import Path

from gatebook.git.process import Git

WRITE_TREE = ("write-tree", "--missing-ok")
_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"


def write_tree(git: Git, scratch: Path) -> str:
    """Works on a copy of the index. New objects go under `scratch`, where `git` finds them from now on."""
    (scratch / "objects").mkdir()
    aside = _with_copied_index(git, scratch).configured(
        (),
        GIT_OBJECT_DIRECTORY=str(scratch / "objects"),
        **{_ALTERNATES: _alternates(git, _git_path(git, "objects"))},
    )
    tree_id = aside.run(*WRITE_TREE).strip()
    git.environment[_ALTERNATES] = _alternates(git, scratch / "objects")
    return tree_id


def commit_tracked_files(git: Git, parent: str) -> str | None:
    """Return a commit, on no branch, of the tracked files as they are on disk. None if none is changed."""
    if not git.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules"):
        return None
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gatebook-") as folder:
        aside = _with_copied_index(git, Path(folder))
        aside.run("add", "--update")
        tree_id = aside.run(*WRITE_TREE).strip()
    # A CI job has no identity of its own.
    identity = {
        f"GIT_{role}_{part}": "gatebook" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    return (
        git.configured((), **identity)
        .run("commit-tree", "-p", parent, "-m", "Not committed", tree_id)
        .strip()
    )


def _with_copied_index(git: Git, scratch: Path) -> Git:
    with contextlib.suppress(FileNotFoundError):  # nothing was ever staged
        # With its time, by which git tells the files that it has to read again.
        shutil.copy2(_git_path(git, "index"), scratch / "index")
    return git.configured([("core.splitIndex", "false")], GIT_INDEX_FILE=str(scratch / "index"))


def _git_path(git: Git, name: str) -> Path:
    return git.folder / git.run("rev-parse", "--git-path", name).removesuffix("\n")


def _alternates(git: Git, folder: Path) -> str:
    quoted = '"' + str(folder).replace("\\", "\\\\").replace('"', '\\"') + '"'
    return os.pathsep.join(filter(None, (quoted, git.environment.get(_ALTERNATES))))
