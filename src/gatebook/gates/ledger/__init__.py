"""The ledger gate: does every committed row still stand?"""

from collections.abc import Iterable, Sequence

from gatebook.gates.base import Job
from gatebook.gates.ledger import discovery
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.model import Result, Rule


class LedgerGate:
    name = "ledger"
    reads_history = True

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.ledger.rules import RULES

        return RULES

    def subjects(self, job: Job[LedgerSettings]) -> Iterable[str]:
        return discovery.find(discovery.with_named_ledgers(job))

    def check(self, job: Job[LedgerSettings], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.gates.ledger.check import check

        return check(discovery.with_named_ledgers(job), subjects)


GATE = LedgerGate()
