"""`gatebook hook` for pre-push and pre-receive, where one run may check several refs."""

import os
import stat
import sys
from collections.abc import Callable, Collection

from gatebook.git import hook_scripts, pushes
from gatebook.git.change import Change
from gatebook.git.process import decode
from gatebook.git.pushes import Push
from gatebook.git.repository import Repository
from gatebook.model import CannotCheck, Report
from gatebook.terminal import console, reporting


def read_push(repo: Repository, stage: str | None, remote: str | None) -> Push:
    """Return the push that git or pre-commit describes, or else that of the current branch."""
    if stage != "pre-receive" and (ref := os.getenv("PRE_COMMIT_REMOTE_BRANCH")):
        # pre-commit has used up git's input. On a first push it gives no range.
        end = os.getenv("PRE_COMMIT_TO_REF") or os.getenv("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        remote = os.getenv("PRE_COMMIT_REMOTE_NAME") or remote or "origin"
        return pushes.sent_through_pre_commit(
            repo, remote, ref, os.getenv("PRE_COMMIT_FROM_REF") or None, end
        )
    lines = "" if sys.stdin is None or sys.stdin.isatty() else decode(sys.stdin.buffer.read())
    if stage == "pre-receive":
        return _require_checkable(pushes.received(repo, lines))
    if lines.strip() or _is_input_from_git(repo):
        return pushes.sent(repo, remote or "origin", lines)
    console.complain(
        "the hook was given no refs, so it checks the current branch",
        "To check exactly what is pushed, pass git's standard input on. In lefthook, set `use_stdin: true`.",
    )
    return pushes.of_current_branch(repo, remote)


def check_refs(
    repo: Repository, push: Push, only: Collection[str], keep: Callable[[str, Report, Change], None]
) -> dict[str, Report]:
    reports = {}
    for ref, change in pushes.changes_by_ref(repo, push):
        try:
            reports[ref] = reporting.run_gates(change, only)
        except CannotCheck as error:
            raise CannotCheck(f"{ref}: {error.cause}", error.cure) from error
        keep(ref, reports[ref], change)
    return reports


def _is_input_from_git(repo: Repository) -> bool:
    """Return whether an empty input is git's own, which means that there is nothing to push.

    lefthook gives an empty pipe too, and `git lfs pre-push` leaves one. Only the hook's script can tell.
    """
    is_in_hook = "GIT_EXEC_PATH" in os.environ
    if not (is_in_hook and sys.stdin and stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)):
        return False
    return hook_scripts.hands_input_to_gatebook(hook_scripts.read(hook_scripts.folder(repo) / "pre-push"))


def _require_checkable(push: Push) -> Push:
    if not push.updates:
        cure = "Pass on the hook's standard input. If another command reads it first, save it for both."
        raise CannotCheck("the pre-receive hook was given no refs", cure)
    # The next push would count as the first, and could bring any history.
    if any(update.ref == push.default and update.new is None for update in push.updates):
        cure = "First make another branch the default, with `git symbolic-ref HEAD` on the server."
        raise CannotCheck(f"without `{push.default}` there would be nothing to hold later pushes to", cure)
    return push
