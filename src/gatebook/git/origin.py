"""A CI checkout's dealings with its `origin`: completing the history, and pushing a branch."""

import base64
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gatebook import secrets
from gatebook.git.local_branches import Branch, BranchMoved
from gatebook.git.process import Git, GitFailed, decode
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_MAY_PUSH = "Let the token write contents and workflows, and see whether a rule protects this branch."
_SETTINGS = (
    # An earlier step may have pointed git at hooks that the change under test supplies.
    ("core.hooksPath", os.devnull),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
)


def tracking(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


@contextmanager
def signed_in(repo: Repository, server: str, token: str, *, replace: bool = False) -> Iterator[None]:
    """Let a repository opened meanwhile send `token` to `server`, and to no other host.

    It travels in the environment, so it is in no argument or file, and a partial clone's own fetches have it.
    Credentials that the checkout kept are sent in its place, unless they are to be replaced.
    """
    settings = list(_SETTINGS)
    is_usable = token and server.startswith(("https://", "http://"))
    if is_usable and (replace or not _has_credentials(repo.git, server)):
        secret = base64.b64encode(f"x-access-token:{token}".encode(errors="replace")).decode()
        scope = f"http.{server.rstrip('/')}/"
        # An empty header drops those before it.
        settings += [(f"{scope}.extraHeader", "")] if replace else []
        # After a redirect, git would send the header to the new host too.
        settings += [
            (f"{scope}.extraHeader", f"Authorization: Basic {secret}"),
            (f"{scope}.followRedirects", "false"),
        ]
    environment = Git(repo.root).configured(settings).environment
    variables = {name: value for name, value in environment.items() if name.startswith("GIT_CONFIG_")}
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


def complete(repo: Repository, commits: Sequence[str], branches: Mapping[str, str | None]) -> str | None:
    """Fetch the whole history of these commits and branches, unless it is here. Returns why that failed.

    `branches` gives each one's expected tip, if any: a branch that is here with another is fetched anew.
    What `repo` has read may be out of date afterwards, so open it again.
    """
    lacking = [commit for commit in dict.fromkeys(commits) if not repo.find_commit(commit)]
    is_shallow = bool(repo.shallow_commits)
    tips = {name: repo.find_commit(tracking(name)) for name in branches}
    stale = [name for name, tip in tips.items() if is_shallow or not tip or branches[name] not in (None, tip)]
    wanted = [*(f"+refs/heads/{name}:{tracking(name)}" for name in stale), *lacking]
    if not wanted and is_shallow:
        wanted = list(commits) or ["HEAD"]
    failure = _fetch(repo.git, wanted) if wanted else None
    if failure and len(wanted) > 1:
        # One commit or branch that the server no longer has must not cost the others.
        failures = [_fetch(repo.git, [one]) for one in wanted]
        return next(filter(None, reversed(failures)), None)
    return failure


def set_default_branch(repo: Repository, branch: str) -> None:
    """Record the default branch as a clone does, since it need not be called main or master."""
    if repo.find_commit(tracking(branch)):
        repo.git.run("symbolic-ref", tracking("HEAD"), tracking(branch), allowed=(0, 1, 128))


def remote_tips(repo: Repository) -> dict[str, str]:
    """Return the tip of each branch that `origin` has now."""
    try:
        listing = repo.git.run("ls-remote", "--heads", "origin")
    except GitFailed as error:
        cure = "Let the token read this repository's contents, and run the job again."
        raise CannotCheck(f"the branches of `origin` cannot be listed: {error.reason}", cure) from None
    rows = (line.split("\t") for line in listing.split("\n")[:-1])
    return {ref.removeprefix("refs/heads/"): tip for tip, ref in rows}


def push(repo: Repository, branch: Branch, commit: str) -> None:
    """Move a branch of `origin` to `commit` if it still has its tip, or else raise CannotCheck."""
    lease = f"--force-with-lease={branch.ref}:{branch.tip}"
    with repo.git.start(*_PUSH, lease, "origin", f"{commit}:{branch.ref}") as process:
        output, errors = process.communicate()
    if process.returncode == 0:
        return
    # A lost lease has several wordings, by the moment at which it was lost.
    now = remote_tips(repo).get(branch.name)
    if now == commit:
        return
    if now != branch.tip:
        raise BranchMoved
    refusal = re.search(r"^!\t\S+\t(.*)", decode(output), re.MULTILINE)
    reason = secrets.quoted(refusal[1]) if refusal else GitFailed("push", errors).reason
    raise CannotCheck(f"the push failed: {reason}", _MAY_PUSH)


def _fetch(git: Git, refspecs: Sequence[str]) -> str | None:
    is_shallow = git.run("rev-parse", "--is-shallow-repository").strip() == "true"
    try:
        git.run(*_FETCH, *(["--unshallow"] if is_shallow else []), "--end-of-options", "origin", *refspecs)
    except GitFailed as error:
        return error.reason
    return None


def _has_credentials(git: Git, server: str) -> bool:
    """Return whether the checkout kept credentials of its own, which may reach further.

    A server refuses a request that has two.
    """
    asked = ("config", "--get-urlmatch", "http.extraHeader", server)
    return git.run(*asked, allowed=(0, 1, 128)).lower().startswith("authorization:")
