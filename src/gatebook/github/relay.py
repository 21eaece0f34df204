"""The `workflow_run` companion: a fork's own job may not comment, so this one does it for that job."""

from dataclasses import replace
from pathlib import Path

from gatebook.github import artifact
from gatebook.github.api import ApiError, dig
from gatebook.github.event import COMMIT_ID, FinishedRun, PullRequest
from gatebook.github.publish import Publisher
from gatebook.github.retry import retrying
from gatebook.github.runner import Runner
from gatebook.model import CannotCheck, Report

_REVIEW = "pull_request_review"


def relay(publisher: Publisher, run: FinishedRun, evidence: Path | None) -> None:
    """It never sets a status, since nothing that protection rests on may come from the artifact."""
    if evidence is None:
        cure = "Download the run's artifact, and give its folder as this step's `evidence-path`."
        raise CannotCheck("on `workflow_run` there is no evidence to comment from", cure)
    has_verdict = run.trigger in ("pull_request", _REVIEW) and run.conclusion in ("success", "failure")
    pulls = _pull_requests(publisher.runner, run) if has_verdict else []
    outcome: Report | CannotCheck
    try:
        outcome = artifact.read(evidence)
    except CannotCheck as error:
        outcome = error
    if len(pulls) > 1:  # one branch, proposed for several
        pulls = [pull for pull in pulls if isinstance(outcome, Report) and pull.base == outcome.base]
    if len(pulls) != 1:
        publisher.log("No comment is needed: the run has no verdict on the head of one fork's pull request.")
        publisher.set_outputs("none")
        return
    # The comment links to the run that did the checking.
    runner = Runner({**publisher.runner.environ, "GITHUB_RUN_ID": str(run.id)})
    publisher = replace(publisher, runner=runner, is_relay=True)
    publisher.set_outputs(outcome.verdict if isinstance(outcome, Report) else "error")
    publisher.comment(outcome, pulls[0])
    if run.trigger == _REVIEW:
        publisher.refresh(pulls[0], passed=run.conclusion == "success")


def _pull_requests(runner: Runner, run: FinishedRun) -> list[PullRequest]:
    """The payload lists none for a fork, and the artifact could name anyone's."""
    try:
        listed = retrying(lambda: list(runner.api().pages(f"/repos/{runner.repository}/pulls")))
    except ApiError as error:
        cure = "Give the job `pull-requests: write`, and run it again."
        raise CannotCheck(f"the open pull requests cannot be listed: {error}", cure) from None
    return [
        PullRequest(int(dig(pull, "number")), dig(pull, "base.sha"), run.head)
        for pull in listed
        if _is_from_a_fork_and_ran(pull, run, runner.repository)
        and dig(pull, "number").isdecimal()
        and COMMIT_ID.fullmatch(dig(pull, "base.sha"))
    ]


def _is_from_a_fork_and_ran(pull: object, run: FinishedRun, repository: str) -> bool:
    source = dig(pull, "head.repo.full_name")
    # Anyone can push someone else's commit to a fork of their own. A review's run may name no fork.
    is_its_source = source == run.head_repository or (run.trigger, run.head_repository) == (
        _REVIEW,
        repository,
    )
    is_its_head = (dig(pull, "head.sha"), dig(pull, "head.ref")) == (run.head, run.head_branch)
    return source != repository and is_its_source and is_its_head
