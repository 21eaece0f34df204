"""Posting and updating the one comment on a pull request. Its text comes from `render/markdown.py`.

Racing runs agree without a lock: the oldest comment is the one that stays, anyone may delete the others,
and only a run for the pull request's present head and base writes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gatebook.github.api import Api, ApiError, dig, retrying
from gatebook.github.event import PullRequest

# GitHub allows 65,536 characters. Counting bytes is safe whichever way it counts those.
MAX_BYTES = 65_000
ACTIONS_BOT = "github-actions[bot]"


class Done(StrEnum):
    POSTED = "Posted the comment."
    UPDATED = "Updated the comment."
    UNCHANGED = "The comment is up to date."
    NOT_NEEDED = "No comment is needed."
    OUTDATED = "Left the comment alone: the pull request has a newer commit or another base."


def marker(gates: Sequence[str] = ()) -> str:
    """Return the hidden line that identifies the comment.

    Jobs that run different gates keep a comment each, or one's pass would hide another's block.
    """
    return f"<!-- {' '.join(['gatebook', *sorted(filter(str.isalnum, set(gates)))])} -->"


@dataclass(frozen=True)
class _Comment:
    id: int
    author: str
    body: str

    @classmethod
    def read(cls, data: Any) -> "_Comment":
        try:
            # A deleted account leaves `user` null.
            return cls(int(data["id"]), str((data["user"] or {}).get("login")), str(data.get("body")))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ApiError("the API's answer is not a comment") from None


class StickyComment:
    def __init__(self, api: Api, repository: str, pull: PullRequest, marker: str, author: str = "") -> None:
        self._api = api
        self._root = f"/repos/{repository}"
        self._pull = pull
        self._marker = marker
        self._author = author
        self._posted: int | None = None

    def publish(self, text: str, *, create: bool = True) -> Done:
        """Make the comment say `text`; without `create`, only if there is one. Raises ApiError."""
        return retrying(lambda: self._reconcile(f"{self._marker}\n{text}", create))

    def _reconcile(self, body: str, create: bool) -> Done:
        self._author = self._author or self._token_owner()
        ours = self._own_comments()
        if not ours:
            if not create:
                return Done.NOT_NEEDED
            if self._is_outdated():
                return Done.OUTDATED
            posted = _Comment.read(self._api.call("POST", self._thread, {"body": body}))
            self._author, self._posted = posted.author, posted.id
            # Another run may have posted meanwhile, and a list may lag behind a write.
            ours = self._own_comments() or [posted]
        done = self._rewrite(ours[0], body)
        for duplicate in ours[1:]:
            self._delete(duplicate)
        return done

    def _rewrite(self, comment: _Comment, body: str) -> Done:
        if comment.body.strip() == body.strip():
            return Done.POSTED if comment.id == self._posted else Done.UNCHANGED
        if self._is_outdated():
            return Done.OUTDATED
        try:
            self._api.call("PATCH", f"{self._root}/issues/comments/{comment.id}", {"body": body})
        except ApiError as error:
            if error.status == 404:  # deleted since it was listed
                error.wait = 0
            raise
        return Done.UPDATED

    def _delete(self, comment: _Comment) -> None:
        try:
            self._api.call("DELETE", f"{self._root}/issues/comments/{comment.id}")
        except ApiError as error:
            if error.status != 404:
                raise

    @property
    def _thread(self) -> str:
        return f"{self._root}/issues/{self._pull.number}/comments"

    def _own_comments(self) -> list[_Comment]:
        """Return gatebook's comments, oldest first.

        Anyone can type the marker, so the author must match too.
        """
        ours = {
            comment.id: comment
            for comment in map(_Comment.read, self._api.pages(self._thread))
            if comment.author.lower() == self._author.lower() and comment.body.startswith(self._marker)
        }
        return [ours[number] for number in sorted(ours)]

    def _token_owner(self) -> str:
        # An app's token, as GITHUB_TOKEN is, may not ask who it is.
        return dig(self._look_up("/user"), "login") or ACTIONS_BOT

    def _is_outdated(self) -> bool:
        now = self._look_up(f"{self._root}/pulls/{self._pull.number}")
        checked = {"head.sha": self._pull.head, "base.ref": self._pull.base_branch}
        return any(value and dig(now, field) not in ("", value) for field, value in checked.items())

    def _look_up(self, path: str) -> object:
        """Return a resource, or None where this token may not read it."""
        try:
            return self._api.call("GET", path)
        except ApiError as error:
            if error.is_refusal:
                return None
            raise
