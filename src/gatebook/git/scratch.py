"""Turning the index into a tree where the git directory cannot or should not be written to."""

import contextlib
import os
import shutil
from pathlib import Path

from gatebook.git.process import Git

WRITE_TREE = ("write-tree", "--missing-ok")
_ALTERNATES = "GIT_ALTERNATE_OBJECT_DIRECTORIES"


def write_tree(git: Git, scratch: Path) -> str:
    """Works on a copy of the index. New objects go under `scratch`, where `git` finds them from now on."""
    index, objects = (
        git.folder / git.run("rev-parse", "--git-path", name).removesuffix("\n")
        for name in ("index", "objects")
    )
    with contextlib.suppress(FileNotFoundError):  # nothing was ever staged
        shutil.copyfile(index, scratch / "index")
    (scratch / "objects").mkdir()
    aside = git.configured(
        [("core.splitIndex", "false")],
        GIT_INDEX_FILE=str(scratch / "index"),
        GIT_OBJECT_DIRECTORY=str(scratch / "objects"),
        **{_ALTERNATES: _alternates(git, objects)},
    )
    tree_id = aside.run(*WRITE_TREE).strip()
    git.environment[_ALTERNATES] = _alternates(git, scratch / "objects")
    return tree_id


def _alternates(git: Git, folder: Path) -> str:
    quoted = '"' + str(folder).replace("\\", "\\\\").replace('"', '\\"') + '"'
    return os.pathsep.join(filter(None, (quoted, git.environment.get(_ALTERNATES))))
