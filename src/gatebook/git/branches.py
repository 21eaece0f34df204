"""A branch's changes against the default branch: those of the checkout, and those of a merge in progress."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gatebook.git import changes, repository
from gatebook.git.change import Change
from gatebook.git.repository import UNSHALLOW, Repository
from gatebook.model import CannotCheck

_PUBLISHED = tuple(f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master"))


class UnmergedWork(NamedTuple):
    change: Change
    # What is compared with what, in words.
    scope: str


def unmerged_work(repo: Repository) -> UnmergedWork:
    """Return the change that a pull request of the tracked files would be.

    On the default branch itself that would be empty, so there it is the commit that landed last.
    """
    here = repo.commit("HEAD")
    default = _default_branch(repo, here)
    name = default.split("/", 2)[2]
    if pending := repository.commit_tracked_files(repo.git, here):
        scope = f"Comparing with {name}. Changes that are not committed count as commit {pending[:10]}."
        return UnmergedWork(changes.between(repo, default, pending), scope)
    branch = repo.git.run("branch", "--show-current").strip()
    is_default = not branch or branch == (name.partition("/")[2] or name)
    if not (is_default and here in repo.merge_bases(default, here)):
        return UnmergedWork(changes.between(repo, default, here), f"Comparing with {name}.")
    if here in repo.shallow_commits:
        raise CannotCheck(f"this shallow clone lacks what {name} held before its last commit", UNSHALLOW)
    parents = repo.parents(here)
    last = changes.between(repo, parents[0], here) if parents else changes.from_root(repo, here)
    return UnmergedWork(replace(last, landed=True), f"{name} has this commit already. Checking it alone.")


def being_merged(repo: Repository) -> Iterator[Change]:
    """Yield each unpublished branch that is being merged into the default branch, as a pull request.

    Checking the merge commit alone would take whatever a parent holds for old debt.
    """
    here = repo.find_commit("HEAD")
    if here is None or not _is_on_default_branch(repo):
        return
    # The branch may have started from commits that were fetched and are not yet merged here.
    fetched = repo.default_branch()
    base = fetched if fetched and here in repo.merge_bases(here, fetched) else here
    for head in repo.merge_heads():
        is_published = repo.git.run("for-each-ref", "--count=1", f"--contains={head}", *_PUBLISHED)
        if not is_published and repo.merge_bases(base, head):
            yield changes.between(repo, base, head)


def _default_branch(repo: Repository, here: str) -> str:
    """Return the full ref name of the default branch. Raises CannotCheck if there is none."""
    remotes = repo.git.run("remote").split()
    remote = remotes[0] if len(remotes) == 1 else "origin"
    fetched = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", "main", "master")]
    if ref := next(filter(repo.find_commit, fetched), None):
        return repo.git.run("rev-parse", "--symbolic-full-name", ref).strip()
    for ref in filter(repo.find_commit, ("refs/heads/main", "refs/heads/master")):
        # A CI job may have given that name to whatever it checked out.
        if not (remotes and here in repo.merge_bases(ref, here)):
            return ref
    cure = (
        "Fetch it with its history; in GitHub Actions, give actions/checkout `fetch-depth: 0`. "
        f"If it is not called main or master, also run `git remote set-head {remote} --auto`."
    )
    kind = "shallow clone" if repo.shallow_commits else "clone"
    raise CannotCheck(f"this {kind} has no default branch to compare with", cure)


def _is_on_default_branch(repo: Repository) -> bool:
    current, named = (
        repo.git.run("symbolic-ref", "--quiet", ref, allowed=(0, 1, 128)).strip()
        for ref in ("HEAD", "refs/remotes/origin/HEAD")
    )
    defaults = [named.removeprefix("refs/remotes/origin/")] if named else ["main", "master"]
    return current.removeprefix("refs/heads/") in defaults
