"""Telling GitHub the outcome: outputs, step summary and comment. No failure here changes the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gatebook.github import comment
from gatebook.github.api import Api, ApiError
from gatebook.github.checking import Checked
from gatebook.github.event import PullRequest
from gatebook.github.runner import MAX_SUMMARY_BYTES, Runner
from gatebook.model import CannotCheck
from gatebook.render import annotations, markdown
from gatebook.render.markdown_links import Links

_NO_COMMENT = "the comment is missing or out of date"
_SEE_SUMMARY = "The job summary has the same report."
_NO_ACCESS = f"Give the job `pull-requests: write`; a fork's token is read-only even so. {_SEE_SUMMARY}"


@dataclass(frozen=True)
class Publisher:
    runner: Runner
    log: Callable[[str], None]
    comments: bool
    author: str
    gates: Sequence[str]

    def publish(self, outcome: Checked | CannotCheck, pull: PullRequest | None) -> None:
        # The comment comes last, since it may have to wait.
        self._write_files(outcome, pull)
        if pull and self.comments:
            self._comment(outcome, pull)

    def _write_files(self, outcome: Checked | CannotCheck, pull: PullRequest | None) -> None:
        outputs = {"verdict": "error", "evidence-path": ""}
        if isinstance(outcome, Checked):
            outputs = {"verdict": outcome.report.verdict, "evidence-path": str(outcome.evidence or "")}
        try:
            self.runner.set_outputs(outputs)
            self.runner.add_summary(self._markdown(outcome, pull, MAX_SUMMARY_BYTES))
        except OSError as error:
            self._warn(f"cannot write {error.filename}: {error.strerror}", "Check the runner's disk.")

    def _comment(self, outcome: Checked | CannotCheck, pull: PullRequest) -> None:
        text = self._markdown(outcome, pull, comment.MAX_BYTES)
        worth_saying = isinstance(outcome, CannotCheck) or bool(outcome.report.results)
        try:
            api = Api(self.runner.variable("GITHUB_API_URL"), self.runner.variable("GITHUB_TOKEN"))
            marker = comment.marker(self.gates)
            sticky = comment.StickyComment(api, self.runner.repository, pull, marker, self.author)
            self.log(sticky.publish(text, create=worth_saying))
        except ApiError as error:
            refused = error.wait is None and error.status in (403, 404)
            self._warn(f"{_NO_COMMENT}: {error}", _NO_ACCESS if refused else _SEE_SUMMARY)
        except Exception as error:  # whatever the server sent, the verdict stands
            self._warn(f"{_NO_COMMENT}: {type(error).__name__}", _SEE_SUMMARY)

    def _markdown(self, outcome: Checked | CannotCheck, pull: PullRequest | None, max_bytes: int) -> str:
        addresses, head = (self.runner.repository_url, self.runner.run_url), pull.head if pull else None
        if isinstance(outcome, CannotCheck):
            return markdown.render_within(outcome, max_bytes, Links(*addresses), head)
        links = Links(*addresses, outcome.report.head or "", outcome.present)
        return markdown.render_within(outcome.report, max_bytes, links, head)

    def _warn(self, message: str, hint: str) -> None:
        self.log(annotations.command("warning", message, hint, title="gatebook"))
