"""Committing a finished set of evals."""

import os

from gatebook.git import committing, paths
from gatebook.git.repository import Repository
from gatebook.intent import folders
from gatebook.intent.authoring.session import Outcome
from gatebook.intent.authoring.target import Reading


def commit(repo: Repository, reading: Reading, outcome: Outcome) -> committing.CommitResult:
    """Everything that the scorecard's digest covers goes in, or it would be stale from the start."""
    before = folders.look(reading.job.change.base, reading.folder.path)
    gone = (path for path in (*before.evals, *before.markers) if not os.path.lexists(repo.root / path))
    scored = (reading.job.change.head.resolve(path) or path for path in (reading.spec.path, outcome.path))
    every = sorted({*scored, *reading.folder.evals, *gone, *outcome.markers})
    verdict = f"{outcome.overall}/10{', overridden' if outcome.is_overridden else ''}"
    name = paths.name(reading.folder.path)
    return committing.commit(repo, every, f"chore(evals): score the evals of {name} ({verdict})")
