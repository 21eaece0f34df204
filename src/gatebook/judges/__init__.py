"""The judges gate: is the trust that the registry claims backed by evidence?"""

from collections.abc import Iterable, Sequence

from gatebook.engine.gate import Gate, Job
from gatebook.judges import discovery
from gatebook.judges.layout import REGISTRY
from gatebook.judges.settings import JudgesSettings
from gatebook.model import Result, Rule


class JudgesGate(Gate[JudgesSettings]):
    name = "judges"
    subject_noun = "judge"
    section = JudgesSettings
    commands = ("judge",)
    named_files = (REGISTRY,)

    def rules(self) -> Sequence[Rule]:
        from gatebook.judges import rules

        return rules.RULES

    def subjects(self, job: Job[JudgesSettings]) -> Iterable[str]:
        return discovery.subjects(job.change, job.ledgers.named)

    def check(self, job: Job[JudgesSettings], subjects: Sequence[str]) -> Iterable[Result]:
        from gatebook.judges.gate import check

        return check(job, subjects)


GATE = JudgesGate()
