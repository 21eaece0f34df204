"""Bringing the `pull_request` check into line after a review.

GitHub keeps a job's check apart for each event, so a green `pull_request_review` run leaves the red
`pull_request` one standing. Only running that one again replaces it, and it then reads the reviews itself.
"""

from gatebook.github.api import Api, dig

_AGREEING = {True: ("success",), False: ("failure", "timed_out", "cancelled")}


def refresh(api: Api, repository: str, review_run: str, head: str, *, passed: bool) -> bool:
    """Whether a run was started. Raises ApiError."""
    root = f"/repos/{repository}/actions"
    own = api.call("GET", f"{root}/runs/{review_run}")
    listing = f"{root}/workflows/{dig(own, 'workflow_id')}/runs?event=pull_request&head_sha={head}"
    match api.call("GET", listing):
        case {"workflow_runs": [*runs]}:
            # Newest first. Another branch may be at the same commit.
            latest = next((run for run in runs if dig(run, "head_branch") == dig(own, "head_branch")), None)
        case _:
            latest = None
    if dig(latest, "status") != "completed" or dig(latest, "conclusion") in _AGREEING[passed]:
        return False
    # A run that waits for a maintainer's consent is not ours to start.
    if dig(latest, "conclusion") not in (*_AGREEING[True], *_AGREEING[False]):
        return False
    api.call("POST", f"{root}/runs/{dig(latest, 'id')}/rerun")
    return True
