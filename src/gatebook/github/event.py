"""The event that started the workflow."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gatebook.github.runner import Runner
from gatebook.model import CannotCheck

_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PAYLOAD_CURE = "Leave GITHUB_EVENT_PATH as the runner sets it, and run the job again."


@dataclass(frozen=True)
class PullRequest:
    number: int
    base: str
    head: str


def read(runner: Runner) -> PullRequest:
    name = runner.variable("GITHUB_EVENT_NAME")
    if not name:
        raise CannotCheck(
            "GITHUB_EVENT_NAME is not set, so this is not a GitHub Actions job",
            "Use `gatebook check --base REV` to check a branch anywhere else.",
        )
    if name != "pull_request":
        raise CannotCheck(
            f"the `{name}` event is not supported",
            "Run this step only on `pull_request`. Use `gatebook check --base REV` for other events.",
        )
    return _pull_request(_payload(runner.variable("GITHUB_EVENT_PATH")))


def _payload(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        raise CannotCheck(f"the event payload `{path}` is not a readable JSON file", _PAYLOAD_CURE) from None


def _pull_request(payload: Any) -> PullRequest:
    match payload:
        case {
            "pull_request": {"number": int(number), "base": {"sha": str(base)}, "head": {"sha": str(head)}}
        }:
            if _COMMIT_ID.fullmatch(base) and _COMMIT_ID.fullmatch(head):
                return PullRequest(number, base, head)
    raise CannotCheck("the event payload lacks the pull request's number, base or head", _PAYLOAD_CURE)
