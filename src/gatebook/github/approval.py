"""The approval of a pull request's exceptions: reading its reviews, and running the check again after one."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from urllib.parse import quote

from gatebook.engine.approval import settle
from gatebook.formats.errors import Unreadable
from gatebook.gates import GATES
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.git.tree import Tree
from gatebook.github.api import Api, ApiError, dig, retrying
from gatebook.github.event import PullRequest
from gatebook.github.runner import Runner
from gatebook.init import workflow_file
from gatebook.ledger import sync
from gatebook.model import Approval, CannotCheck, Report

_REVIEWS_CURE = "Run the job again. Its token needs `pull-requests: read` to see who has approved."
# A comment, or a review not yet submitted, leaves its author's earlier decision in force.
_UNDECIDED = ("COMMENTED", "COMMENT", "PENDING", "REQUEST_REVIEW")
_WRITE_PERMISSIONS = ("admin", "owner", "maintain", "write")
_USES = re.compile(r"""\buses["']?\s*:\s*(?:[>|][+-]?\s*)?["']?([^\s"',}@]+)""")
_COMMAND = re.compile(r"\bgatebook\s+github\b")
_CONCLUSIONS_BY_VERDICT = {True: ("success",), False: ("failure", "timed_out", "cancelled")}


@dataclass(frozen=True)
class Decision:
    is_approved: bool
    why: str


@dataclass(frozen=True)
class _Review:
    login: str
    is_bot: bool
    approves: bool
    commit: str


def settled(report: Report, runner: Runner, pull: PullRequest, repo: Repository, change: Change) -> Report:
    """Return the report with its approval granted, missing or not required."""
    if report.approval is not Approval.AWAITING:
        return report
    # A branch cut before gatebook was adopted is no way round the review.
    bases = [change.trusted, *(repo.tree(tip) for tip in [repo.default_branch()] if tip)]
    if _first_adds_workflow(runner, change.head, bases):
        return settle(report, Approval.NOT_REQUIRED, "this pull request first adds gatebook's workflow")

    @cache
    def is_only_synced_since(commit: str) -> bool:
        assert change.base_id
        return sync.is_only_synced_since(GATES, repo, commit, pull.head, change.base_id)

    try:
        decision = retrying(lambda: decide(runner.api(), runner.repository, pull, is_only_synced_since))
    except ApiError as error:
        cause = f"this pull request's exceptions need approval, and its reviews cannot be read: {error}"
        if not report.blocked:
            raise CannotCheck(cause, _REVIEWS_CURE) from None
        # The verdict is known without them, and its findings are worth showing.
        return settle(report, Approval.MISSING, cause)
    return settle(report, Approval.GRANTED if decision.is_approved else Approval.MISSING, decision.why)


def decide(
    api: Api, repository: str, pull: PullRequest, is_only_synced_since: Callable[[str], bool]
) -> Decision:
    """Decide whether someone with write access, other than the author, has approved the present head.

    An approval of an earlier commit counts if head has only been synced since.
    Raises ApiError where what could not be read might have changed the answer.
    """
    address = f"/repos/{repository}/pulls/{pull.number}"
    author = pull.author or dig(api.call("GET", address), "user.login")
    if not author:
        raise ApiError("the pull request's author is not known")
    latest = {review.login.lower(): review for review in _decisive_reviews(api.pages(f"{address}/reviews"))}
    objections, unreadable = [], None
    for review in (review for review in latest.values() if review.approves):
        try:
            objection = _objection(review, author, pull.head, is_only_synced_since)
            objection = objection or _lack_of_access(api, repository, review)
        except ApiError as error:
            unreadable = error
            continue
        if not objection:
            since = "" if review.commit == pull.head else ", and only recomputed merges of base follow it"
            return Decision(True, f"`{review.login}` approved commit `{review.commit[:7]}`{since}")
        objections.append(f"`{review.login}` {objection}")
    if unreadable:
        raise unreadable
    lead = f"nobody with write access, other than `{author}`, has approved commit `{pull.head[:7]}`"
    return Decision(False, f"{lead} ({'; '.join(objections[:5])})" if objections else lead)


def rerun_check(api: Api, repository: str, review_run: str, head: str, *, passed: bool) -> bool:
    """Run the `pull_request` check again if a review has outdated it, and return whether it did.

    GitHub keeps a job's check apart for each event, so a green `pull_request_review` run leaves the red
    `pull_request` one in place. Only running that one again replaces it, and it then reads the reviews
    itself. Raises ApiError.
    """
    root = f"/repos/{repository}/actions"
    own = api.call("GET", f"{root}/runs/{review_run}")
    listing = f"{root}/workflows/{dig(own, 'workflow_id')}/runs?event=pull_request&head_sha={head}"
    match api.call("GET", listing):
        case {"workflow_runs": [*runs]}:
            # Newest first. Another branch may be at the same commit.
            latest = next((run for run in runs if dig(run, "head_branch") == dig(own, "head_branch")), None)
        case _:
            latest = None
    if dig(latest, "status") != "completed" or dig(latest, "conclusion") in _CONCLUSIONS_BY_VERDICT[passed]:
        return False
    # A run that waits for a maintainer's consent is not ours to start.
    if dig(latest, "conclusion") not in (*_CONCLUSIONS_BY_VERDICT[True], *_CONCLUSIONS_BY_VERDICT[False]):
        return False
    api.call("POST", f"{root}/runs/{dig(latest, 'id')}/rerun")
    return True


def _decisive_reviews(items: Iterable[object]) -> Iterator[_Review]:
    for item in items:
        if not (isinstance(item, dict) and (state := dig(item, "state").upper())):
            raise ApiError("the API's answer is not a review")
        # A deleted account leaves `user` null.
        if (login := dig(item, "user.login")) and state not in _UNDECIDED:
            is_bot = dig(item, "user.type") == "Bot" or login.lower().endswith("[bot]")
            # Gitea keeps the state of a dismissed review, and flags it.
            approves = state == "APPROVED" and not item.get("dismissed")
            yield _Review(login, is_bot, approves, dig(item, "commit_id"))


def _objection(
    review: _Review, author: str, head: str, is_only_synced_since: Callable[[str], bool]
) -> str | None:
    if review.is_bot:
        return "is a bot"
    if review.login.lower() == author.lower():
        return "is the author"
    return None if review.commit == head or is_only_synced_since(review.commit) else "approved another commit"


def _lack_of_access(api: Api, repository: str, review: _Review) -> str | None:
    try:
        answer = api.call(
            "GET", f"/repos/{repository}/collaborators/{quote(review.login, safe='')}/permission"
        )
    except ApiError as error:
        if error.status != 404:
            raise
        answer = None
    return None if dig(answer, "permission") in _WRITE_PERMISSIONS else "has no write access"


def _first_adds_workflow(runner: Runner, head: Tree, bases: Iterable[Tree]) -> bool:
    """Return whether this pull request first adds gatebook's workflow, which needs no approval.

    In doubt it returns False, which costs one review.
    """
    action = runner.variable("GATEBOOK_ACTION_REPOSITORY") or runner.variable("GITHUB_ACTION_REPOSITORY")
    names = {"gatebook", action.lower()} - {""}
    for base in bases:
        # A workflow that goes may have run gatebook by a name that is not known here.
        known = workflow_file.paths(base)
        if any(head.kind(path) is None or _runs_gatebook(base, path, names) is not False for path in known):
            return False
    added = [path for path in workflow_file.paths(head) if _runs_gatebook(head, path, names)]
    # An organisation's required workflow is running already, whatever file the pull request adds.
    running = runner.variable("GITHUB_WORKFLOW_REF")
    return any(not running or running.startswith(f"{runner.repository}/{path}@") for path in added)


def _runs_gatebook(tree: Tree, path: str, names: set[str]) -> bool | None:
    """Return whether a workflow runs gatebook, or None where the file cannot be read."""
    try:
        text = workflow_file.without_comments(tree.text(path).lower())
    except Unreadable:
        return None
    places = [path.lower(), *_USES.findall(text)]
    return bool(_COMMAND.search(text)) or any(name in place for name in names for place in places)
