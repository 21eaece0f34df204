"""The ledgers that the user names."""

import os
from collections.abc import Sequence
from pathlib import Path

from gatebook.engine.project import Project
from gatebook.gates import GATES
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.init.survey import Survey, pattern_for
from gatebook.model import CannotCheck
from gatebook.policy.settings import Policy
from gatebook.rows.settings import LedgerSettings
from gatebook.terminal import places
from gatebook.wording import shell_word


def ledgers(repo: Repository, work: Change, survey: Survey, arguments: Sequence[str]) -> list[str]:
    """Refuses a file that would block the next commit."""
    paths = {places.within(repo.root, argument): argument for argument in arguments}
    for path, argument in paths.items():
        if Project(GATES, repo.root, repo).ignore_warnings([path]):
            cure = f"Run `git add --force {shell_word(argument)}`, or take it out of .gitignore."
            raise CannotCheck(f"git ignores `{argument}`, so nothing could protect its rows", cure)
        if not work.head.kind(path):
            cure = (
                "Correct the path. For a pattern, or a file that is yet to come, edit the policy's `ledgers`."
            )
            raise CannotCheck(f"`{argument}` does not exist", cure)
        if fault := survey.obstacle(path) or survey.pending_fault(path):
            raise CannotCheck(
                f"`{argument}` cannot become a ledger: {fault}", "Mend that, and run this again."
            )
    return list(paths)


def new_patterns(policy: Policy, paths: Sequence[str]) -> list[str]:
    known = LedgerSettings(policy.settings.ledgers)
    return [pattern_for(path) or path for path in sorted(paths) if not known.covering(path)]


def typed(repo: Repository, path: str) -> str:
    """As a shell takes it, from the user's folder."""
    relative = Path(os.path.relpath(repo.root / path)).as_posix()
    return shell_word(f"./{relative}" if relative.startswith("-") else relative)


def command(repo: Repository, paths: Sequence[str]) -> str:
    return " ".join(["gatebook init", *(f"--ledger {typed(repo, path)}" for path in paths)])
