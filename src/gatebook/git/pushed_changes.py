"""The change by which each ref of a push is judged."""

from collections.abc import Iterator
from dataclasses import replace

from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.pushes import BRANCHES, DETACHED, TAGS, Push, Update
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck


def of(repo: Repository, push: Push) -> Iterator[tuple[str, Change]]:
    """Each ref that brings something to check, the default branch first. No commit is a head twice."""
    default = push.default
    base = push.tips.get(default or "")
    seen: set[str | None] = {None}
    for update in sorted(push.updates, key=lambda update: update.ref != default):
        if not (update.new and update.ref.startswith((BRANCHES, TAGS, DETACHED))):
            continue
        head = repo.find_commit(update.new)
        if head is None and update.ref.startswith(BRANCHES):
            raise CannotCheck(f"the commit pushed to `{update.ref}` cannot be read", "Run `git fsck`.")
        if head is None or head in seen:  # a tag may name a blob or a tree
            continue
        seen.add(head)
        if update.ref == default:
            yield update.ref, replace(_landing(repo, update, head), landed=True)
            base = head  # if that is refused, so is the whole push
        elif change := _proposal(repo, base or _stand_in(repo, push, update, head), head):
            yield update.ref, change


def _landing(repo: Repository, update: Update, head: str) -> Change:
    if update.old is None:
        return changes.from_root(repo, head)
    old = _fetched(repo, update.old)
    forks = repo.merge_bases(old, head)
    is_forced = old not in forks and bool(forks or not repo.shallow_commits)
    return changes.rewritten(repo, old, head) if is_forced else changes.between(repo, old, head)


def _proposal(repo: Repository, base: str | None, head: str) -> Change | None:
    """As a pull request would be judged. The ref's own old tip has no say."""
    if base is None:
        return changes.from_root(repo, head)
    forks = repo.merge_bases(_fetched(repo, base), head)
    if head in forks:
        return None
    if forks or repo.shallow_commits:
        return changes.between(repo, base, head)
    return replace(changes.from_root(repo, head), trusted=repo.tree(base))  # such as gh-pages


def _stand_in(repo: Repository, push: Push, update: Update, head: str) -> str | None:
    """With no default branch to go by, the last commit that the receiver already has."""
    known = push.tips.get(update.ref)
    others = [known] if known else sorted(set(push.tips.values()))
    return next(iter(repo.merge_bases(head, *others)), None) if others else None


def _fetched(repo: Repository, tip: str) -> str:
    if repo.find_commit(tip) is None:
        cure = "Run `git fetch`, bring your branch up to date, and push again."
        raise CannotCheck(f"the remote's default branch is at {tip[:12]}, which this clone lacks", cure)
    return tip
