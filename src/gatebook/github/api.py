"""A small client for GitHub's REST API, with retries. The token goes to the API's own host only."""

import re
import time
from collections.abc import Callable, Iterator
from time import sleep
from typing import Any, TypeVar
from urllib.parse import urljoin

import requests

from gatebook import __version__

_TIMEOUT_SECONDS = 15
_MAX_REDIRECTS = 3
_MAX_PAGES = 100
# What GitHub asks of a throttled client when it names no time.
_THROTTLED_SECONDS = 60.0
_Returned = TypeVar("_Returned")
_BACKOFF_SECONDS = (1, 3, 9)
_MAX_WAIT_SECONDS = 100


class ApiError(Exception):
    """A failed call. `wait` is the least number of seconds before another try, or None if none can help."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait

    @property
    def is_refusal(self) -> bool:
        """Return whether the token lacks a permission.

        GitHub hides some of what it may not see behind a 404.
        """
        return self.wait is None and self.status in (403, 404)


class Api:
    """The client. It tries each call once, because only the caller knows what is safe to repeat."""

    def __init__(self, url: str, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise ApiError("GITHUB_TOKEN is empty or is not a token")
        if not (origin := re.match(r"https?://[^/]+", url)):
            raise ApiError("GITHUB_API_URL is not set to an address")
        self._url = url.rstrip("/")
        self._origin = f"{origin[0]}/"
        self._token = token

    def call(self, method: str, path: str, body: object = None) -> Any:
        return _json(self._send(method, path, body))

    def pages(self, path: str) -> Iterator[Any]:
        """Yield every item of a list. The Link header says whether there is more, but never where."""
        for page in range(1, _MAX_PAGES + 1):
            response = self._send("GET", f"{path}?per_page=100&page={page}")
            if not isinstance(items := _json(response), list):
                raise ApiError(f"GET {path} did not answer with a list")
            yield from items
            if "next" not in response.links:
                return
        raise ApiError(f"GET {path} has more than {_MAX_PAGES} pages")

    def _send(self, method: str, path: str, body: object = None) -> requests.Response:
        url = self._url + path
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._request(method, url, body)
            if response.status_code < 300:
                return response
            if not response.is_redirect:
                raise self._refusal(f"{method} {path}", response)
            # A renamed repository answers with a redirect.
            url = urljoin(url, response.headers["location"])
            if not url.startswith(self._origin):
                raise ApiError(f"{method} {path} was redirected to another host")
        raise ApiError(f"{method} {path} was redirected too many times")

    def _request(self, method: str, url: str, body: object) -> requests.Response:
        headers = {"Accept": "application/vnd.github+json", "User-Agent": f"gatebook/{__version__}"}
        try:
            return requests.request(
                method,
                url,
                json=body,
                headers=headers,
                auth=self._sign,  # a plain header would give way to a .netrc entry
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except (OSError, ValueError) as error:
            # The exception's own text may quote the request.
            raise ApiError(f"the API did not answer ({type(error).__name__})", wait=0) from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _refusal(self, call: str, response: requests.Response) -> ApiError:
        try:
            reason = str(response.json()["message"])
        except (ValueError, KeyError, TypeError):
            reason = response.reason or ""
        reason = reason.replace(self._token, "***")[:200]
        status = response.status_code
        return ApiError(f"{call} answered {status} {reason}".rstrip(), status, _wait(response, reason))


def dig(data: object, path: str) -> str:
    """Return the text or whole number at a dotted path of an answer or a payload, or else empty text."""
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return str(data) if type(data) in (str, int) else ""


def retrying(operation: Callable[[], _Returned]) -> _Returned:
    """Run `operation`, and again after a server's fault or a rate limit, without holding the job for long.

    It starts afresh each time, and must read before it writes, because a failed write may have taken
    effect.
    """
    waited = 0.0
    for backoff in _BACKOFF_SECONDS:
        try:
            return operation()
        except ApiError as error:
            if error.wait is None:
                raise
            pause = max(error.wait, backoff)
            waited += pause
            if waited > _MAX_WAIT_SECONDS:
                raise
            sleep(pause)
    return operation()


def _json(response: requests.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise ApiError("the API's answer is not JSON", wait=0) from None


def _wait(response: requests.Response, reason: str) -> float | None:
    status, headers = response.status_code, response.headers
    if status < 500 and status not in (403, 429):
        return None
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    if status >= 500:
        return 0
    if headers.get("x-ratelimit-remaining") == "0":
        reset = headers.get("x-ratelimit-reset", "")
        return max(0, float(reset) - time.time()) + 1 if reset.isdecimal() else _THROTTLED_SECONDS
    return _THROTTLED_SECONDS if status == 429 or "rate limit" in reason.lower() else None
