"""The intent gate: do a spec's evals capture what the user wants?"""

from collections.abc import Iterable, Iterator, Sequence

from gatebook.gates.base import Job
from gatebook.gates.identity import Identity
from gatebook.gates.intent import folders
from gatebook.gates.intent.settings import IntentSettings
from gatebook.git.tree import Tree
from gatebook.model import Result, Rule


class IntentGate:
    name = "intent"
    reads_history = False

    def rules(self) -> Sequence[Rule]:
        from gatebook.gates.intent import rules
        from gatebook.gates.intent.cards import rules as cards
        from gatebook.gates.intent.system import rules as system

        return (*rules.ALL, *system.RULES, *cards.RULES)

    def subjects(self, job: Job[IntentSettings]) -> Iterable[str]:
        return folders.subjects(job.change, job.settings.spec_dir)

    def check(self, job: Job[IntentSettings], subjects: Sequence[str]) -> Iterator[Result]:
        from gatebook.gates.intent.verdict import Review

        review = Review(job)
        for done, subject in enumerate(subjects, 1):
            if result := review.of(subject):
                yield result
            job.progress("Scoring specs", done, len(subjects))

    def identity(self, tree: Tree, subject: str) -> Identity:
        from gatebook.gates.intent.identity import of_spec

        return of_spec(tree, subject)


GATE = IntentGate()
