"""A push as git describes it to its hooks, and the change by which each of its refs is checked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck

BRANCHES, TAGS = "refs/heads/", "refs/tags/"
# Stands for the ref that a detached HEAD is pushed to.
DETACHED = "HEAD"
USUAL_DEFAULTS = (f"{BRANCHES}main", f"{BRANCHES}master")
_ID = "[0-9a-f]{40}(?:[0-9a-f]{24})?"
# The local side is as the user typed it, spaces included.
_SENT = re.compile(rf".+ (?P<new>{_ID}) (?P<ref>\S+) (?P<old>{_ID})", re.ASCII)
_RECEIVED = re.compile(rf"(?P<old>{_ID}) (?P<new>{_ID}) (?P<ref>\S+)", re.ASCII)


class Update(NamedTuple):
    ref: str
    # None for a ref that is new.
    old: str | None
    # None for a deletion.
    new: str | None


class Push(NamedTuple):
    updates: list[Update]
    # The receiver's branches before the push, as far as they are known.
    tips: Mapping[str, str]
    # The branch that the receiver's HEAD names, which need not exist.
    head: str | None

    @property
    def default(self) -> str | None:
        """Return the default branch. `git init --bare` often leaves HEAD on a name that nobody pushes to."""
        names = [name for name in (self.head, *USUAL_DEFAULTS) if name]
        created = [update.ref for update in self.updates if update.new]
        return next((name for among in (self.tips, created) for name in names if name in among), None)


def received(repo: Repository, lines: str) -> Push:
    """Return the push that a pre-receive hook's input describes."""
    tips, aliases = _branches(repo, BRANCHES)
    # A push to a symbolic ref moves the branch behind it.
    updates = [
        u._replace(ref=aliases.get(u.ref, u.ref)) for u in _parse_updates(lines, _RECEIVED, "pre-receive")
    ]
    head = repo.git.run("symbolic-ref", "--quiet", "HEAD", allowed=(0, 1)).strip()
    # The pusher's word for the old tip is only verified after the hook.
    return Push([u._replace(old=tips.get(u.ref, u.old)) for u in updates], tips, head or None)


def sent(repo: Repository, remote: str, lines: str) -> Push:
    """Return the push that a pre-push hook's input describes."""
    return _push_to(repo, remote, list(_parse_updates(lines, _SENT, "pre-push")))


def sent_through_pre_commit(repo: Repository, remote: str, ref: str, start: str | None, end: str) -> Push:
    """Return the push that pre-commit's variables describe.

    `start` is the remote's tip where this clone has it, else the last commit that the remote knows.
    """
    tracked = _branches(repo, f"refs/remotes/{remote}/")[0].get(ref)
    old = start and repo.commit(start)
    if tracked and not (old and tracked in repo.merge_bases(tracked, old)):
        old = tracked
    return _push_to(repo, remote, [Update(ref, old, end)])


def of_current_branch(repo: Repository, remote: str | None) -> Push:
    """Return the push of the current branch under its own name; an empty one if its upstream has it all."""
    head = repo.find_commit("HEAD")
    if head is None:
        cure = "Pass git's standard input on to gatebook, or check out the branch that is pushed."
        raise CannotCheck("the hook was not told what is pushed, and this branch has no commits", cure)
    ref = repo.git.run("symbolic-ref", "--quiet", "HEAD", allowed=(0, 1)).strip() or DETACHED
    tracking = repo.git.run("for-each-ref", "--format=%(upstream)%00%(push:remotename)", ref).strip()
    upstream, _, own_remote = tracking.partition("\0")
    remote = remote or own_remote or "origin"
    push = _push_to(repo, remote, [])
    old = push.tips.get(ref)
    # The default branch may follow another, and has to be checked when it takes in that one's commits.
    follows = ref != push.default and upstream.startswith(f"refs/remotes/{remote}/")
    known = filter(None, (old, repo.find_commit(upstream) if follows else None))
    is_sent = any(head in repo.merge_bases(tip, head) for tip in known)
    return push if is_sent else push._replace(updates=[Update(ref, old, head)])


def changes_by_ref(repo: Repository, push: Push) -> Iterator[tuple[str, Change]]:
    """Yield each ref that brings something to check, the default branch first. No commit is a head twice."""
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
            yield update.ref, replace(_default_branch_change(repo, update, head), landed=True)
            base = head  # if that is refused, so is the whole push
        elif change := _other_ref_change(repo, base or _fallback_base(repo, push, update, head), head):
            yield update.ref, change


def _push_to(repo: Repository, remote: str, updates: list[Update]) -> Push:
    tips, aliases = _branches(repo, f"refs/remotes/{remote}/")
    if not tips:  # a URL, or a remote that was never fetched from
        tips, aliases = _branches(repo, "refs/remotes/origin/")
    tips |= {u.ref: u.old for u in updates if u.old and u.ref in (*USUAL_DEFAULTS, *aliases.values())}
    return Push(updates, tips, aliases.get(f"{BRANCHES}HEAD"))


def _branches(repo: Repository, prefix: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the tips and the symbolic refs under `prefix`, by the names that they have on the receiver."""
    tips, aliases = {}, {}
    listing = repo.git.run("for-each-ref", "--format=%(objectname) %(refname) %(symref)", prefix)
    for line in listing.split("\n")[:-1]:
        tip, ref, target = line.split(" ")
        name = BRANCHES + ref.removeprefix(prefix)
        if target:
            aliases[name] = BRANCHES + target.removeprefix(prefix)
        else:
            tips[name] = tip
    return tips, aliases


def _parse_updates(lines: str, shape: re.Pattern[str], hook: str) -> Iterator[Update]:
    for number, line in enumerate(lines.split("\n"), 1):
        if found := shape.fullmatch(line.strip(" \t\r")):
            old, new = (found[side] if found[side].strip("0") else None for side in ("old", "new"))
            yield Update(found["ref"], old, new)
        elif line.strip():
            cure = f"Pass on the hook's standard input unchanged, as hooks/{hook} does."
            raise CannotCheck(f"line {number} of the input is not what git gives to a {hook} hook", cure)


def _default_branch_change(repo: Repository, update: Update, head: str) -> Change:
    if update.old is None:
        return changes.from_root(repo, head)
    old = _require_fetched(repo, update.old)
    forks = repo.merge_bases(old, head)
    is_forced = old not in forks and bool(forks or not repo.shallow_commits)
    return changes.rewritten(repo, old, head) if is_forced else changes.between(repo, old, head)


def _other_ref_change(repo: Repository, base: str | None, head: str) -> Change | None:
    """Return the change that a pull request of `head` would be. The ref's own old tip is ignored."""
    if base is None:
        return changes.from_root(repo, head)
    forks = repo.merge_bases(_require_fetched(repo, base), head)
    if head in forks:
        return None
    if forks or repo.shallow_commits:
        return changes.between(repo, base, head)
    return replace(changes.from_root(repo, head), trusted=repo.tree(base))  # such as gh-pages


def _fallback_base(repo: Repository, push: Push, update: Update, head: str) -> str | None:
    """Return the last commit that the receiver already has, for a push with no default branch."""
    known = push.tips.get(update.ref)
    others = [known] if known else sorted(set(push.tips.values()))
    return next(iter(repo.merge_bases(head, *others)), None) if others else None


def _require_fetched(repo: Repository, tip: str) -> str:
    if repo.find_commit(tip) is None:
        cure = "Run `git fetch`, bring your branch up to date, and push again."
        raise CannotCheck(f"the remote's default branch is at {tip[:12]}, which this clone lacks", cure)
    return tip
