"""A commit status for each gate."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from gatebook.engine.policy.rules import NEEDS_APPROVAL
from gatebook.engine.registry import GATE_NAMES
from gatebook.github.event import Event, MergeGroup, PullRequest, Push
from gatebook.github.retry import retrying
from gatebook.github.runner import Runner
from gatebook.model import Approval, CannotCheck, Report, State
from gatebook.wording import counted

_LONGEST_BRANCH = 100


@dataclass(frozen=True)
class _Status:
    gate: str
    state: str
    # Never users' text: GitHub refuses a long description, and some characters.
    description: str


def post(runner: Runner, event: Event, outcome: Report | CannotCheck, only: Sequence[str]) -> None:
    """The newest status of a name wins, so a run that judges by other rules must not use that name."""
    if not isinstance(event, PullRequest | MergeGroup | Push):
        return
    suffix = _suffix(event)
    api, address = runner.api(), f"/repos/{runner.repository}/statuses/{event.head}"
    link = {"target_url": runner.run_url} if runner.run_url else {}
    # Should the server stop answering halfway, it has heard the bad news.
    for status in sorted(_statuses(outcome, only), key=lambda status: status.state == "success"):
        context = f"gatebook/{status.gate}{suffix}"
        body = {"context": context, "state": status.state, "description": status.description, **link}
        retrying(partial(api.call, "POST", address, body))


def _suffix(event: PullRequest | MergeGroup | Push) -> str:
    """Return what sets a run's statuses apart from those of a change to the default branch.

    A status belongs to a commit, and one commit can be the head of pull requests into several branches.
    """
    if isinstance(event, Push):
        return "" if event.lands else " (push)"
    branch = event.base_branch
    if not (branch and event.default_branch) or branch == event.default_branch:
        return ""
    # GitHub ignores the case of a status's name, and refuses a long one and some characters.
    name = re.sub(r"[^!-~]", "?", branch.lower())[:_LONGEST_BRANCH]
    if name != branch:
        name += f" {hashlib.sha256(branch.encode(errors='surrogatepass')).hexdigest()[:12]}"
    return f" (into {name})"


def _statuses(outcome: Report | CannotCheck, only: Sequence[str]) -> Iterator[_Status]:
    if isinstance(outcome, Report):
        return (_status(outcome, gate) for gate in outcome.gates)
    gates = (gate for gate in GATE_NAMES if gate in only or not only)
    return (_Status(gate, "error", "Could not check. The job's log says why.") for gate in gates)


def _status(report: Report, gate: str) -> _Status:
    results = [result for result in report.results if result.gate == gate]
    findings = [finding for result in results for finding in result.findings]
    if errors := sum(finding.blocks and finding.rule != NEEDS_APPROVAL.id for finding in findings):
        return _Status(gate, "failure", f"Blocked by {counted(errors, 'error')}")
    # A team may require this gate's status alone.
    if report.approval is Approval.MISSING and any(
        f.needs_approval or f.state is State.WAIVED for f in findings
    ):
        return _Status(gate, "failure", "An exception needs approval")
    said = f"Passed: {counted(len(results), 'subject')} checked" if results else "Nothing to check"
    return _Status(gate, "success", said)
