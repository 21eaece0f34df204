"""The branches that a merge is bringing into the default branch."""

from collections.abc import Iterator

from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository

_PUBLISHED = tuple(f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master"))


def branches(repo: Repository) -> Iterator[Change]:
    """Each as a pull request. The merge itself takes whatever a parent holds for old debt."""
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


def _is_on_default_branch(repo: Repository) -> bool:
    current, named = (
        repo.git.run("symbolic-ref", "--quiet", ref, allowed=(0, 1, 128)).strip()
        for ref in ("HEAD", "refs/remotes/origin/HEAD")
    )
    defaults = [named.removeprefix("refs/remotes/origin/")] if named else ["main", "master"]
    return current.removeprefix("refs/heads/") in defaults
