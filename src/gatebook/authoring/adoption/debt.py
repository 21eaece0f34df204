"""The errors that a repository has on the day that it adopts the gate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatebook.engine import run
from gatebook.engine.policy.model import Policy
from gatebook.gates import ledger
from gatebook.gates.base import Job, Progress
from gatebook.gates.ledger import rules
from gatebook.gates.ledger.settings import LedgerEntry, LedgerSettings
from gatebook.git.change import Change
from gatebook.git.repository import Repository
from gatebook.model import BadPolicy, Finding, Result


class Debt(NamedTuple):
    # Errors in HEAD, by gate. They block no change.
    old: Counter[str]
    # The subjects whose uncommitted changes bring errors, which will block.
    blocked: list[str]


def measure(repo: Repository, work: Change, policy: Policy, added: Sequence[str], progress: Progress) -> Debt:
    """`added` are the ledger patterns that the policy is about to gain."""
    settings = LedgerSettings(tuple(map(LedgerEntry, added)))

    def errors(change: Change) -> Iterator[tuple[Result, Finding]]:
        job = Job(change, settings, policy.levels)
        paths = [path for path in change.head.files() if any(entry.covers(path) for entry in settings.named)]
        results = [*run.check(change, (), progress).results, *ledger.GATE.check(job, paths)]
        for result in {(result.gate, result.subject): result for result in reversed(results)}.values():
            yield from ((result, finding) for finding in job.graded(result.findings) if finding.blocks)

    try:
        old = list(errors(Change.at_rest(work.base)))
    except BadPolicy:  # the working tree has mended it
        old = []
    known = {(result.subject, finding.rule, finding.key) for result, finding in old}
    # An ignored ledger is told of on its own, and no commit holds it.
    now = errors(work) if repo.git.run("status", "--porcelain", "--untracked-files=normal") else ()
    new = {
        r.subject for r, f in now if (r.subject, f.rule, f.key) not in known and f.rule != rules.IGNORED.id
    }
    return Debt(Counter(result.gate for result, _ in old), sorted(new))
