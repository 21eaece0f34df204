"""What the Actions runner tells a step, and the files through which the step answers."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gatebook.git.repository import Repository
from gatebook.github.api import Api
from gatebook.model import CannotCheck

# The runner drops a step summary of more than 1 MiB.
MAX_SUMMARY_BYTES = 1_000_000
_NO_CHECKOUT = (
    "Run actions/checkout before this step. If it has a `path`, give the same as `working-directory` here."
)


@dataclass(frozen=True)
class Runner:
    environ: Mapping[str, str] = field(repr=False)

    def variable(self, name: str) -> str:
        return self.environ.get(name, "").strip()

    def api(self) -> Api:
        """Return the client. Raises ApiError without an address or a token."""
        return Api(self.variable("GITHUB_API_URL"), self.variable("GITHUB_TOKEN"))

    def checkout(self) -> Repository:
        workspace = self.variable("GITHUB_WORKSPACE")
        # In a container job, the workspace belongs to the runner's user.
        repo = Repository.find(Path.cwd(), Path(workspace) if workspace else None)
        if repo is None:
            raise CannotCheck("the working directory is not a git checkout", _NO_CHECKOUT)
        return repo

    @property
    def repository(self) -> str:
        return self.variable("GITHUB_REPOSITORY")

    @property
    def repository_url(self) -> str:
        server = self.variable("GITHUB_SERVER_URL").rstrip("/")
        return f"{server}/{self.repository}" if server and self.repository else ""

    @property
    def run_url(self) -> str:
        run = self.variable("GITHUB_RUN_ID")
        return f"{self.repository_url}/actions/runs/{run}" if run and self.repository_url else ""

    def set_outputs(self, outputs: Mapping[str, str]) -> None:
        end = secrets.token_hex(16)
        lines = (f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
        self._append("GITHUB_OUTPUT", "".join(lines))

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def _append(self, variable: str, text: str) -> None:
        if path := self.variable(variable):
            with open(path, "ab") as file:
                file.write(text.encode(errors="surrogateescape"))
