"""Telling GitHub the outcome: outputs, summary, statuses and comment. No failure here changes the verdict."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from gatebook.github import comment, reruns, statuses
from gatebook.github.api import ApiError
from gatebook.github.checking import Checked
from gatebook.github.event import Event, PullRequest
from gatebook.github.retry import retrying
from gatebook.github.runner import MAX_SUMMARY_BYTES, Runner
from gatebook.model import CannotCheck, Report
from gatebook.render import annotations, markdown
from gatebook.render.markdown_links import Links

_SEE_SUMMARY = "The job summary has the same report."
_RELAYED = "\n<sub>Relayed from a fork's run. The required check decides, not this comment.</sub>\n"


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
        said, present = (outcome.report, outcome.present) if isinstance(outcome, Checked) else (outcome, None)
        with self._writing():
            self.runner.add_summary(self._markdown(said, pull, MAX_SUMMARY_BYTES, present))
        # The API comes last, since it may make us wait.
        if event and self.statuses:
            with self._calling("the commit statuses are missing or out of date", "statuses", _SEE_SUMMARY):
                statuses.post(self.runner, event, said, self.gates)
        if pull:
            self.comment(said, pull, present)
        is_review = self.runner.variable("GITHUB_EVENT_NAME") == "pull_request_review"
        if pull and is_review and isinstance(said, Report) and said.approval:
            self.refresh(pull, passed=not said.blocked)

    def set_outputs(self, verdict: str, evidence: str = "", sarif: str = "") -> None:
        outputs = {"verdict": verdict, "evidence-path": evidence}
        with self._writing():
            self.runner.set_outputs(outputs | ({"sarif-path": sarif} if sarif else {}))

    def comment(
        self, outcome: Report | CannotCheck, pull: PullRequest, present: frozenset[str] | None = None
    ) -> None:
        if not self.comments:
            return
        text = self._markdown(outcome, pull, comment.MAX_BYTES, present) + (_RELAYED if self.is_relay else "")
        worth_saying = isinstance(outcome, CannotCheck) or bool(outcome.results)
        with self._calling("the comment is missing or out of date", "pull-requests", _SEE_SUMMARY):
            marker = comment.marker(self.gates)
            sticky = comment.StickyComment(
                self.runner.api(), self.runner.repository, pull, marker, self.author
            )
            self.log(sticky.publish(text, create=worth_saying))

    def refresh(self, pull: PullRequest, *, passed: bool) -> None:
        repository, run = self.runner.repository, self.runner.variable("GITHUB_RUN_ID")
        by_hand = "If that check is out of date, choose Re-run on it."
        with self._calling("the `pull_request` check was not run again", "actions", by_hand):
            if retrying(lambda: reruns.refresh(self.runner.api(), repository, run, pull.head, passed=passed)):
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
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._warn(f"cannot write {error.filename}: {error.strerror}", "Check the runner's disk.")

    @contextmanager
    def _calling(self, loss: str, permission: str, hint: str) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            grant = f"Give the job `{permission}: write`; a fork's token is read-only even so. "
            self._warn(f"{loss}: {error}", grant + hint if error.is_refusal else hint)
        except Exception as error:  # whatever the server sent, the verdict stands
            self._warn(f"{loss}: {type(error).__name__}", hint)

    def _warn(self, message: str, hint: str) -> None:
        self.log(annotations.command("warning", message, hint, title="gatebook"))
