"""The skills gate: does each skill conform, and is its code tested?"""

from collections.abc import Iterable, Sequence

from gatebook.gates.base import Job
from gatebook.gates.identity import Identity
from gatebook.gates.skills import discovery, links
from gatebook.gates.skills.settings import SkillsSettings
from gatebook.git.tree import Tree
from gatebook.model import Result, Rule


class SkillsGate:
    name = "skills"
    reads_history = False

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.skills.conformance import RULES

        return (*RULES, *links.RULES)

    def subjects(self, job: Job[SkillsSettings]) -> Iterable[str]:
        change = job.change
        linked = links.subjects(change, job.is_excluded)
        if change.checks_everything:
            return [*discovery.all_skills(change.head), *linked]
        return [*discovery.touched_skills(change.head, change.changed), *linked]

    def check(self, job: Job[SkillsSettings], subjects: Sequence[str]) -> Iterable[Result]:
        if not subjects:
            return ()
        from gatebook.gates.skills.verdict import judge

        return judge(job, subjects)

    def identity(self, tree: Tree, subject: str) -> Identity:
        from gatebook.gates.skills.identity import of_skill

        return of_skill(tree, subject)


GATE = SkillsGate()
