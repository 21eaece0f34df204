"""Committing some files as the user would: with their hooks and signing key, and nothing else of theirs."""

import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from gatebook.git.process import GitFailed, decode
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck

_STILL_THERE = "The files are saved."


class CommitResult(NamedTuple):
    # None if HEAD has the paths as they are.
    commit: str | None
    # What the hooks printed.
    output: str


class CommitRefused(CannotCheck):
    def __init__(self, output: str) -> None:
        cure = f"{_STILL_THERE} Mend what git or its hook reports above, and run the command again."
        super().__init__("git did not make the commit", cure)
        self.output = output


def commit(repo: Repository, paths: Sequence[str], message: str) -> CommitResult:
    """Commit the paths, one that is gone as a deletion. Whatever else is staged stays staged."""
    indexed = set(repo.git.records("ls-files", "-z", "--", *_literal(paths)))
    known = [path for path in paths if path in indexed or os.path.lexists(repo.root / path)]
    if ignored := repo.git.run("check-ignore", "-z", "--stdin", stdin="\0".join(known), allowed=(0, 1)):
        cure = f"{_STILL_THERE} Take it out of .gitignore, and run the command again."
        raise CannotCheck(f"git ignores {ignored.split(chr(0))[0]}", cure)
    try:
        repo.git.run(
            "update-index", "--add", "--remove", "-z", "--stdin", stdin="".join(f"{p}\0" for p in known)
        )
    except GitFailed as error:
        cure = f"{_STILL_THERE} Make `git add` work here, and run the command again."
        raise CannotCheck(f"cannot stage the files: {error.reason}", cure) from None
    head = repo.find_commit("HEAD") or repo.objects.empty_tree
    changed = repo.git.records("diff-index", "--cached", "--name-only", "-z", head, "--", *_literal(paths))
    if not changed:
        return CommitResult(None, "")
    # Hooks and signing programs get the user's own environment, not the one fixed for plumbing.
    done = subprocess.run(
        ["git", "commit", "--quiet", "--only", "--message", message, "--", *_literal(changed)],
        cwd=repo.root,
        env={name: value for name, value in os.environ.items() if not name.endswith("_PATHSPECS")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode:
        raise CommitRefused(decode(done.stdout))
    return CommitResult(repo.commit("HEAD"), decode(done.stdout))


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
