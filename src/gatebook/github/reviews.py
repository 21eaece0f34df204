"""Whether someone who may has approved a pull request's present head."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from gatebook.github.api import Api, ApiError, dig
from gatebook.github.event import PullRequest

# A comment, or a review not yet submitted, leaves its author's earlier decision standing.
_UNDECIDED = ("COMMENTED", "COMMENT", "PENDING", "REQUEST_REVIEW")
_WRITERS = ("admin", "owner", "maintain", "write")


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


def decide(api: Api, repository: str, pull: PullRequest) -> Decision:
    """Raises ApiError where what could not be read might have changed the answer."""
    address = f"/repos/{repository}/pulls/{pull.number}"
    author = pull.author or dig(api.call("GET", address), "user.login")
    if not author:
        raise ApiError("the pull request's author is not known")
    latest = {review.login.lower(): review for review in _deciding(api.pages(f"{address}/reviews"))}
    objections, unreadable = [], None
    for review in (review for review in latest.values() if review.approves):
        try:
            objection = _objection(review, author, pull.head) or _lack_of_access(api, repository, review)
        except ApiError as error:
            unreadable = error
            continue
        if not objection:
            return Decision(True, f"`{review.login}` approved commit `{pull.head[:7]}`")
        objections.append(f"`{review.login}` {objection}")
    if unreadable:
        raise unreadable
    lead = f"nobody with write access, other than `{author}`, has approved commit `{pull.head[:7]}`"
    return Decision(False, f"{lead} ({'; '.join(objections[:5])})" if objections else lead)


def _deciding(items: Iterable[object]) -> Iterator[_Review]:
    for item in items:
        if not (isinstance(item, dict) and (state := dig(item, "state").upper())):
            raise ApiError("the API's answer is not a review")
        # A deleted account leaves `user` null.
        if (login := dig(item, "user.login")) and state not in _UNDECIDED:
            is_bot = dig(item, "user.type") == "Bot" or login.lower().endswith("[bot]")
            # Gitea keeps the state of a dismissed review, and flags it.
            approves = state == "APPROVED" and not item.get("dismissed")
            yield _Review(login, is_bot, approves, dig(item, "commit_id"))


def _objection(review: _Review, author: str, head: str) -> str | None:
    if review.is_bot:
        return "is a bot"
    if review.login.lower() == author.lower():
        return "is the author"
    return None if review.commit == head else "approved another commit"


def _lack_of_access(api: Api, repository: str, review: _Review) -> str | None:
    try:
        answer = api.call(
            "GET", f"/repos/{repository}/collaborators/{quote(review.login, safe='')}/permission"
        )
    except ApiError as error:
        if error.status != 404:
            raise
        answer = None
    return None if dig(answer, "permission") in _WRITERS else "has no write access"
