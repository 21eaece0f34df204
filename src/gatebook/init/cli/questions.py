"""What `init` asks, and the answers that it takes when it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

import click

from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.init import workflow_file
from gatebook.init.cli import named, telling
from gatebook.init.plan import Plan
from gatebook.model import CannotCheck
from gatebook.policy.settings import Policy
from gatebook.terminal import console


@dataclass(frozen=True)
class Questions:
    plan: Plan
    policy: Policy
    # Whether somebody is there to answer.
    is_live: bool

    def accepted(self, repo: Repository, proposed: Sequence[str]) -> Sequence[str]:
        # A policy that exists is somebody's decision, so only a yes of their own adds to it.
        if not proposed or self._agrees("Protect the proposed files as ledgers?", self.policy.path is None):
            return proposed
        if not self.is_live:
            advice = f"{self.policy.path} is kept as it is. To add the proposed ledgers:"
            self.plan.leave(advice, named.command(repo, proposed))
        return []

    def wants_union(self) -> bool:
        return self._agrees("Have merges keep both sides' rows (merge=union)?", True)

    def is_alone(self, work: Change, solo: bool | None) -> bool:
        if self.policy.settings.overrides.approval == "none":
            if solo is False:
                self.plan.leave(f"In {self.policy.path}, set:", "overrides: {approval: required}")
            return True
        # Only the pull request that adds the workflow can drop approval without getting one.
        if solo is None and not (self.policy.path and workflow_file.existing(work.head)):
            solo = self._agrees("Do you work alone here, with nobody to approve a waiver?", False)
        if solo and workflow_file.existing(work.base):
            self.plan.leave("gatebook runs here already, so `approval: none` itself needs an approval.")
        return bool(solo)

    def may_write(self) -> bool:
        telling.edits(self.plan, "To write:")
        if not self.is_live:
            cure = "Add --yes to write these files, or --dry-run to see the diff."
            raise CannotCheck("there is no terminal to ask in, so nothing was written", cure)
        if self._agrees("See the diff first?", False):
            telling.diff(self.plan)
        return self._agrees("Write them?", True)

    def _agrees(self, question: str, safe_answer: bool) -> bool:
        if not self.is_live:
            return safe_answer
        answer = click.confirm(question, default=safe_answer)
        console.say("\n")
        return answer
