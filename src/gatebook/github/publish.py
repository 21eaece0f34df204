"""Publishing the outcome: outputs, summary, statuses and comment. No failure here changes the verdict."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from gatebook.engine.policy_rules import NEEDS_APPROVAL
from gatebook.gates import GATES
from gatebook.github import approval, comment
from gatebook.github.api import ApiError, retrying
from gatebook.github.check import Checked
from gatebook.github.event import Event, MergeGroup, PullRequest, Push
from gatebook.github.runner import MAX_SUMMARY_BYTES, Runner
from gatebook.model import Approval, CannotCheck, Report, State
from gatebook.render import annotations, markdown
from gatebook.render.markdown_text import Links
from gatebook.wording import counted

_SEE_SUMMARY = "The job summary has the same report."
_RELAYED = "\n<sub>Relayed from a fork's run. The required check decides, not this comment.</sub>\n"
_LONGEST_BRANCH = 100


@dataclass(frozen=True)
class Publisher:
    runner: Runner
    log: Callable[[str], None]
    comments: bool
    author: str
    gates: Sequence[str]
    statuses: bool = False
    is_relay: bool = False

    def publish(self, outcome: Checked | CannotCheck, event: Event | None) -> None:
        pull = event if isinstance(event, PullRequest) else None
        if isinstance(outcome, Checked):
            self.set_outputs(outcome.report.verdict, str(outcome.evidence or ""), str(outcome.sarif or ""))
        else:
            self.set_outputs("error")
        result, present = (
            (outcome.report, outcome.present) if isinstance(outcome, Checked) else (outcome, None)
        )
        self.add_summary(self._markdown(result, pull, MAX_SUMMARY_BYTES, present))
        # The API comes last, since it may make us wait.
        if event and self.statuses:
            with self._warn_on_api_error(
                "the commit statuses are missing or out of date", "statuses", _SEE_SUMMARY
            ):
                _post_statuses(self.runner, event, result, self.gates)
        if pull:
            self.comment(result, pull, present)
        is_review = self.runner.variable("GITHUB_EVENT_NAME") == "pull_request_review"
        if pull and is_review and isinstance(result, Report) and result.approval:
            self.rerun_check(pull, passed=not result.blocked)

    def set_outputs(self, verdict: str, evidence: str = "", sarif: str = "") -> None:
        outputs = {"verdict": verdict, "evidence-path": evidence}
        with self._warn_on_write_error():
            self.runner.set_outputs(outputs | ({"sarif-path": sarif} if sarif else {}))

    def add_summary(self, text: str) -> None:
        with self._warn_on_write_error():
            self.runner.add_summary(text)

    def comment(
        self, outcome: Report | CannotCheck, pull: PullRequest, present: frozenset[str] | None = None
    ) -> None:
        if not self.comments:
            return
        text = self._markdown(outcome, pull, comment.MAX_BYTES, present) + (_RELAYED if self.is_relay else "")
        has_content = isinstance(outcome, CannotCheck) or bool(outcome.results)
        with self._warn_on_api_error("the comment is missing or out of date", "pull-requests", _SEE_SUMMARY):
            marker = comment.marker(self.gates)
            sticky = comment.StickyComment(
                self.runner.api(), self.runner.repository, pull, marker, self.author
            )
            self.log(sticky.publish(text, create=has_content))

    def rerun_check(self, pull: PullRequest, *, passed: bool) -> None:
        repository, run = self.runner.repository, self.runner.variable("GITHUB_RUN_ID")
        by_hand = "If that check is out of date, choose Re-run on it."
        with self._warn_on_api_error("the `pull_request` check was not run again", "actions", by_hand):
            if retrying(
                lambda: approval.rerun_check(self.runner.api(), repository, run, pull.head, passed=passed)
            ):
                self.log("Started the `pull_request` check again, so that it sees this review.")

    def _markdown(
        self,
        outcome: Report | CannotCheck,
        pull: PullRequest | None,
        limit: int,
        present: frozenset[str] | None,
    ) -> str:
        revision = outcome.head if isinstance(outcome, Report) else None
        links = Links(self.runner.repository_url, self.runner.run_url, revision or "", present or frozenset())
        return markdown.render_within(outcome, limit, links, pull.head if pull else revision)

    @contextmanager
    def _warn_on_write_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._warn(f"cannot write {error.filename}: {error.strerror}", "Check the runner's disk.")

    @contextmanager
    def _warn_on_api_error(self, loss: str, permission: str, hint: str) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            grant = f"Give the job `{permission}: write`; a fork's token is read-only even so. "
            self._warn(f"{loss}: {error}", grant + hint if error.is_refusal else hint)
        except Exception as error:  # whatever the server sent, the verdict stands
            self._warn(f"{loss}: {type(error).__name__}", hint)

    def _warn(self, message: str, hint: str) -> None:
        self.log(annotations.command("warning", message, hint, title="gatebook"))


@dataclass(frozen=True)
class _Status:
    gate: str
    state: str
    # Never users' text: GitHub refuses a long description, and some characters.
    description: str


def _post_statuses(runner: Runner, event: Event, outcome: Report | CannotCheck, only: Sequence[str]) -> None:
    """Set a commit status for each gate.

    The newest status of a name wins, so a run that checks by other rules must not use that name.
    """
    if not isinstance(event, PullRequest | MergeGroup | Push):
        return
    suffix = _status_suffix(event)
    api, address = runner.api(), f"/repos/{runner.repository}/statuses/{event.head}"
    link = {"target_url": runner.run_url} if runner.run_url else {}
    # Should the server stop answering halfway, it has the failures.
    for status in sorted(_statuses(outcome, only), key=lambda status: status.state == "success"):
        context = f"gatebook/{status.gate}{suffix}"
        body = {"context": context, "state": status.state, "description": status.description, **link}
        retrying(partial(api.call, "POST", address, body))


def _status_suffix(event: PullRequest | MergeGroup | Push) -> str:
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
    gates = (gate for gate in GATES.names if gate in only or not only)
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
    description = f"Passed: {counted(len(results), 'subject')} checked" if results else "Nothing to check"
    return _Status(gate, "success", description)
