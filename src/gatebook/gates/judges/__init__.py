"""The judges gate: is the trust that the registry claims backed by evidence?"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatebook.gates.base import Job
from gatebook.gates.judges import discovery
from gatebook.gates.judges.settings import JudgesSettings
from gatebook.gates.ledger.settings import LedgerEntry
from gatebook.model import Result, Rule


class Terms(NamedTuple):
    own: JudgesSettings
    # They say where old runs are archived.
    ledgers: Sequence[LedgerEntry]


class JudgesGate:
    name = "judges"
    reads_history = False

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.judges import panel, parity, rules, target

        return (*rules.RULES, *parity.RULES, *target.RULES, *panel.RULES)

    def subjects(self, job: Job[Terms]) -> Iterable[str]:
        return discovery.subjects(job.change, job.settings.ledgers)

    def check(self, job: Job[Terms], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.gates.judges.check import check

        return check(job, subjects)


GATE = JudgesGate()
