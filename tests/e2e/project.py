"""A private repository on Gitea whose main branch is protected by gatebook's statuses."""

import re
import shutil
from dataclasses import dataclass

from tests.e2e.act import ROOT
from tests.e2e.gitea import HOST, User, eventually

REQUIRED = ["gatebook/ledger", "gatebook/policy"]


@dataclass(frozen=True)
class Team:
    owner: User
    author: User
    reviewer: User
    reader: User
    bot: User
    syncer: User


class Project:
    """`repo` is the author's clone, on the branch `topic`."""

    def __init__(self, team, act, repo, name):
        self.team, self.act, self.repo = team, act, repo
        owner = team.owner
        self.path = f"/repos/{owner.name}/{name}"
        owner.call("POST", "/user/repos", name=name, private=True, default_branch="main")
        # Unlike GitHub, Gitea tells only an admin what access a reviewer has.
        access = {team.author: "write", team.reviewer: "write", team.reader: "read", team.bot: "admin"}
        for user, permission in (access | {team.syncer: "write"}).items():
            owner.call("PUT", f"{self.path}/collaborators/{user.name}", permission=permission)

        shutil.copytree(ROOT / "examples", repo.path, dirs_exist_ok=True)
        repo.fork()
        login = f"{team.author.name}:{team.author.token}"
        repo.git("remote", "add", "origin", f"http://{login}@{HOST}/{owner.name}/{name}")
        self.push("main")
        rule = {"rule_name": "main", "enable_status_check": True, "status_check_contexts": REQUIRED}
        owner.call("POST", f"{self.path}/branch_protections", **rule)

    def get(self, path):
        return self.team.owner.call("GET", self.path + path)

    def push(self, branch):
        self.repo.git("push", "--quiet", "origin", branch)
        sha = self.repo.git("rev-parse", branch)
        eventually(f"the push to {branch}", lambda: self.tips().get(branch) == sha)

    def tips(self):
        return {branch["name"]: branch["commit"]["id"] for branch in self.get("/branches") or []}

    def read(self, name):
        """A file as main has it on the server."""
        return self.team.owner.request("GET", f"{self.path}/raw/main/{name}").text

    def open_pull(self, branch="topic"):
        self.push(branch)
        pull = self.team.author.call("POST", f"{self.path}/pulls", base="main", head=branch, title="Work")
        return Pull(self, pull["number"], branch)

    def run_on_main(self, mode="check"):
        """Run the workflow for the push that a merge made."""
        before, after = self.repo.git("rev-parse", "main"), self.tips()["main"]
        assert before != after
        payload = {"ref": "refs/heads/main", "before": before, "after": after}
        return self.run_workflow("push", payload, payload["ref"], after, mode)

    def run_workflow(self, event, payload, ref, sha, mode="check"):
        """The Action's `verdict` output, which the job's own result must agree with."""
        run = self.act.run(event, {**payload, "repository": self.get("")}, ref=ref, sha=sha, mode=mode)
        (verdict,) = re.findall(r"\| The verdict is (\w+)\.", run.out)
        assert (run.code == 0) == (verdict in ("pass", "none"))
        return verdict


class Pull:
    def __init__(self, project, number, branch):
        self._branch = branch
        self._project = project
        self._number = number
        self._path = f"/pulls/{number}"

    @property
    def head(self):
        return self._project.tips()[self._branch]

    def _current(self):
        pull = self._project.get(self._path)
        return pull if pull["head"]["sha"] == self.head and pull["mergeable"] else None

    def conflicts(self):
        """Ask git, since Gitea answers the same for a conflict as while it is finding out."""
        repo = self._project.repo
        repo.git("fetch", "--quiet", "origin")
        return repo.try_git("merge-tree", "--write-tree", "origin/main", self.head).code == 1

    def check(self, event="pull_request", **payload):
        """Gitea has no test merge, so the job starts from the head."""
        payload["pull_request"] = eventually("the pull request to catch up", self._current)
        return self._project.run_workflow(event, payload, f"refs/pull/{self._number}/head", self.head)

    def approve(self, user):
        path = f"{self._project.path}{self._path}/reviews"
        return user.call("POST", path, event="APPROVED", commit_id=self.head)

    def dismiss(self, review):
        path = f"{self._project.path}{self._path}/reviews/{review['id']}/dismissals"
        return self._project.team.owner.call("POST", path, message="Withdrawn.")

    def comments(self):
        return self._project.get(f"/issues/{self._number}/comments")

    def statuses(self):
        statuses = self._project.get(f"/commits/{self.head}/status")["statuses"] or []
        return {status["context"]: status["status"] for status in statuses}

    def merge(self, style="merge"):
        """`merged`, or Gitea's reason for refusing the author."""

        def attempt():
            path = f"{self._project.path}{self._path}/merge"
            response = self._project.team.author.request("POST", path, Do=style)
            answer = "merged" if response.ok else response.json()["message"]
            return None if answer == "Please try again later" else answer

        return eventually("an answer to the merge", attempt)
