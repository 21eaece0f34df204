"""The policy gate: does this change break or weaken the gate itself?"""

from collections.abc import Iterable, Iterator, Sequence

from gatebook.engine.policy import rules
from gatebook.engine.policy.effective import SETTINGS_FILES, Policies
from gatebook.engine.policy.model import POLICY_FILES, Policy
from gatebook.engine.policy.reader import Source
from gatebook.gates.base import Job
from gatebook.git.tree import Tree
from gatebook.model import BadPolicy, Finding, Result, Rule


class PolicyGate:
    name = "policy"
    reads_history = True

    def rules(self) -> Sequence[Rule]:
        return rules.RULES

    def subjects(self, job: Job[Policies]) -> Iterable[str]:
        proposed, former = job.settings.proposed, job.settings.former
        if proposed is None:
            return []
        named = [policy.path for policy in (proposed, former) if policy and policy.path in POLICY_FILES]
        return named[:1] if named or proposed == former else POLICY_FILES[:1]

    def check(self, job: Job[Policies], subjects: Sequence[str]) -> Iterable[Result]:
        head, proposed = job.change.head, job.settings.proposed
        files = [*SETTINGS_FILES, *(proposed.schemas if isinstance(proposed, Policy) else ())]
        for subject in subjects:
            findings = job.graded(_findings(job.settings, head))
            yield Result(self.name, subject, findings, inputs=tuple(filter(head.kind, files)))


def _findings(policies: Policies, head: Tree) -> Iterator[Finding]:
    proposed, former = policies.proposed, policies.former
    if isinstance(proposed, BadPolicy):
        yield rules.INVALID.finding(proposed.path, proposed.line, proposed.message, hint=proposed.cure)
    elif isinstance(former, BadPolicy):
        yield rules.REPAIRED.finding(
            former.path, None, f"base's policy is broken ({former.cause}), and is replaced"
        )
    elif former and proposed and former != proposed:
        from gatebook.engine.policy.strictness import loosenings

        source = Source(head)
        for loosening in loosenings(former, proposed):
            path, line = (loosening.schema, None) if loosening.schema else source.place(loosening.keys)
            yield rules.LOOSENED.finding(path, line, loosening.message, key=loosening.message)


GATE = PolicyGate()
