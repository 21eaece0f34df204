"""Settling a pull request's exceptions by its reviews."""

from gatebook.engine.approval import settle
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.github import adoption, reviews
from gatebook.github.api import ApiError
from gatebook.github.event import PullRequest
from gatebook.github.retry import retrying
from gatebook.github.runner import Runner
from gatebook.model import Approval, CannotCheck, Report

_CURE = "Run the job again. Its token needs `pull-requests: read` to see who has approved."


def settled(report: Report, runner: Runner, pull: PullRequest, repo: Repository, change: Change) -> Report:
    if report.approval is not Approval.AWAITING:
        return report
    # A branch cut before gatebook was adopted is no way round the review.
    bases = [change.trusted, *(repo.tree(tip) for tip in [repo.default_branch()] if tip)]
    if adoption.is_first(runner, change.head, bases):
        return settle(report, Approval.NOT_REQUIRED, "this pull request first adds gatebook's workflow")
    try:
        decision = retrying(lambda: reviews.decide(runner.api(), runner.repository, pull))
    except ApiError as error:
        cause = f"this pull request's exceptions need approval, and its reviews cannot be read: {error}"
        if not report.blocked:
            raise CannotCheck(cause, _CURE) from None
        # The verdict is known without them, and its findings are worth showing.
        return settle(report, Approval.MISSING, cause)
    return settle(report, Approval.GRANTED if decision.is_approved else Approval.MISSING, decision.why)
