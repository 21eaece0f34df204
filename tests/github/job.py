"""A pull request's job: a real repository with the runner's variables and files around it."""

import json
import re
import tempfile

from tests.support.fake_github import NUMBER, REPOSITORY, TOKEN
from tests.support.repo import Repo

LEDGER = "logs/events.jsonl"
AUTHOR = "writer"
NO_COMMIT = "0" * 40
ROWS = '{"id": 1, "outcome": "success"}\n{"id": 2, "outcome": "failed"}\n'
APPENDED = {LEDGER: ROWS + '{"id": 3}\n'}
EDITED = {LEDGER: ROWS.replace("failed", "success")}


class Job:
    def __init__(self, repo, github, folder, monkeypatch):
        self.repo, self.github, self.folder = repo, github, folder
        self.setenv = monkeypatch.setenv
        self.base = repo.fork({".gatebook.yml": "ledgers: [logs/*.jsonl]\n", LEDGER: ROWS})
        folder.mkdir()
        for name, value in {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": github.url,
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": folder / "event.json",
            "GITHUB_OUTPUT": folder / "output",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": 42,
            "GITHUB_SERVER_URL": "https://forge.example",
            "GITHUB_STEP_SUMMARY": folder / "summary",
            "GITHUB_TOKEN": TOKEN,
            "RUNNER_TEMP": folder,
        }.items():
            monkeypatch.setenv(name, str(value))

    def push(self, files):
        """Commit to the pull request, and check out its test merge as actions/checkout does."""
        self.repo.switch("topic")
        self.repo.commit(files)
        return self.propose()

    def propose(self):
        """Start a job for the pull request's branch as it is."""
        head = self.github.head = self.repo.git("rev-parse", "topic")
        base = {"sha": self.base, "ref": "main"}
        pull = {"number": NUMBER, "base": base, "head": {"sha": head}, "user": {"login": AUTHOR}}
        self.event("pull_request", pull_request=pull)
        self.repo.git("switch", "--quiet", "--detach", "main")
        self.repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
        return head

    def event(self, name, default_branch="main", **payload):
        self.setenv("GITHUB_EVENT_NAME", name)
        payload["repository"] = {"default_branch": default_branch}
        (self.folder / "event.json").write_text(json.dumps(payload))

    def checkout(self, revision="HEAD", *options, url=None):
        """Make the checkout that actions/checkout leaves by default: one commit, and no branch."""
        clone = Repo.init(tempfile.mkdtemp(dir=self.folder))
        clone.git("remote", "add", "origin", self.repo.path.as_uri())
        clone.git(
            "fetch",
            "--quiet",
            "--no-tags",
            "--depth=1",
            *options,
            "origin",
            self.repo.git("rev-parse", revision),
        )
        clone.git("switch", "--quiet", "--detach", "FETCH_HEAD")
        if url:
            clone.git("remote", "set-url", "origin", url)
        return clone

    def run(self, *args, checkout=None):
        for name in "output", "summary":
            (self.folder / name).write_text("")
        run = (checkout or self.repo).gatebook("github", *args)
        assert TOKEN not in run.out + run.err + self.summary
        return run

    @property
    def summary(self):
        return (self.folder / "summary").read_text(encoding="utf-8")

    @property
    def outputs(self):
        pairs = re.findall(r"(.+)<<(.+)\n(.*)\n\2\n", (self.folder / "output").read_text())
        return {name: value for name, _, value in pairs}

    @property
    def headlines(self):
        return [body.splitlines()[1].partition("gatebook: ")[2] for body in self.github.bodies]
