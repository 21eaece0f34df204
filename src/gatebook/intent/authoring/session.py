"""The authoring flow: write an eval for each criterion, score, revise, and then pass, override or stop."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from gatebook.intent.authoring import feedback, overriding
from gatebook.intent.authoring.dialogue import Action, Choice
from gatebook.intent.authoring.scoring import Scored
from gatebook.intent.authoring.workbook import Workbook
from gatebook.intent.cards.reading import OVERRIDE_PASS
from gatebook.model import Finding
from gatebook.wording import counted


@dataclass(frozen=True)
class Outcome:
    # The scorecard's, from the root.
    path: str
    overall: object
    is_overridden: bool
    # Where a marker was or could have been.
    markers: Sequence[str]


class Mode(Enum):
    INTERACTIVE = auto()
    GUIDED = auto()
    AUTO = auto()


class Session:
    def __init__(self, book: Workbook, mode: Mode, score: Callable[[], Scored]) -> None:
        self.book = book
        self.dialogue = book.dialogue
        self.mode = mode
        self.scorer = score

    def run(self) -> Outcome | None:
        """None if the work stopped short of a pass or an override. The marker then stays."""
        self.dialogue.show_amended(self.book.reading.system.amended)
        self.book.write_missing()
        if not self.is_approved():
            return None
        limit, used = self.book.reading.settings.max_eval_retries, 0
        while not (scored := self.score()).passed:
            choice = self.decide(scored, used, limit)
            if choice.action is Action.OVERRIDE:
                overriding.override(self.book.target, choice.reason)
                break
            if choice.action is Action.STOP or not self.revise(choice, scored):
                return None
            used += 1
        is_overridden = not scored.passed or scored.card["result"] == OVERRIDE_PASS
        return Outcome(scored.path, scored.card["overall"], is_overridden, self.book.desk.unmark())

    def score(self) -> Scored:
        self.book.reread()
        self.book.require_visible()
        scored = self.scorer()
        self.dialogue.show_score(scored)
        return scored

    def decide(self, scored: Scored, used: int, limit: int) -> Choice:
        has_conflict = bool(scored.card.get("system_spec_conflicts"))
        urgent = feedback.most_urgent(self.assigned(scored))
        if used >= limit:
            self.dialogue.tell(f"\nThe evals still fail after {counted(used, 'revision')}, the most allowed.")
            actions = [Action.OVERRIDE, Action.STOP]
        elif has_conflict:
            self.dialogue.tell("\nA conflict with the system spec blocks. There are three ways out.")
            actions = [Action.EDIT, Action.AMEND, Action.OVERRIDE, Action.STOP]
        else:
            self.dialogue.tell(f"\nThe evals do not pass yet: {counted(limit - used, 'revision')} left.")
            redraft = [Action.REJECT] if self.book.drafter else []
            actions = [Action.EDIT, *redraft, Action.RESCORE, Action.STOP]
        if self.mode is not Mode.AUTO:
            return self.dialogue.choose(actions, self.book.criteria, urgent)
        # A model that rewrote an eval to end a conflict would hide a decision that is a person's to make.
        if Action.REJECT in actions and urgent:
            return Choice(Action.REJECT, [self.book.criteria[id_] for id_ in urgent])
        return Choice(Action.STOP)

    def revise(self, choice: Choice, scored: Scored) -> bool:
        """False if the reviewer stopped instead of approving what a model rewrote."""
        if choice.action is Action.AMEND:
            self.dialogue.declare(
                self.book.target.root / self.book.reading.spec.path, feedback.amends(scored.card)
            )
        self.apply(choice, self.assigned(scored), feedback.reasoning(scored.card))
        self.book.reread()
        is_new = self.book.write_missing()
        return self.is_approved() if is_new or choice.action is Action.REJECT else True

    def apply(
        self, choice: Choice, assigned: Mapping[str, Sequence[Finding]], general: Sequence[str]
    ) -> None:
        shared = [each for own in assigned.values() for each in own if each.rule in feedback.OF_THE_SET]
        for criterion in choice.criteria:
            findings = [*assigned.get(criterion.id, ()), *(() if self.mode is Mode.AUTO else shared)]
            notes = [*map(feedback.advice, dict.fromkeys(findings)), *general]
            if choice.action is Action.REJECT:
                self.book.rewrite(criterion, [*notes, *filter(None, [choice.reason])])
            else:
                self.book.edit(criterion, notes)

    def is_approved(self) -> bool:
        shown = list(self.book.criteria.values())
        while self.mode is Mode.GUIDED:
            for criterion in shown:
                self.dialogue.show_eval(self.book.task(criterion))
            actions = [Action.APPROVE, Action.EDIT, Action.REJECT, Action.STOP]
            choice = self.dialogue.choose(actions, self.book.criteria, ())
            if not choice.criteria:
                return choice.action is Action.APPROVE
            self.apply(choice, {}, ())
            shown = list(choice.criteria)
        return True

    def assigned(self, scored: Scored) -> dict[str, list[Finding]]:
        return feedback.assign(scored.report.findings(), self.book.reading.spec, self.book.texts())
