"""One spec's evals, written one at a time by a person or a model."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from gatebook.files import writing
from gatebook.git import paths
from gatebook.intent import rules
from gatebook.intent.authoring.desk import Desk
from gatebook.intent.authoring.dialogue import Dialogue, Task
from gatebook.intent.authoring.target import Reading, Target
from gatebook.intent.reading.criteria import Criterion
from gatebook.model import CannotCheck

# From a task, the reading and each criterion's eval so far, to the eval's text.
Drafter = Callable[[Task, Reading, Mapping[str, str]], str]


class Workbook:
    def __init__(self, target: Target, dialogue: Dialogue, drafter: Drafter | None) -> None:
        self.target = target
        self.dialogue = dialogue
        self.drafter = drafter
        self.drafted: set[str] = set()
        self.reread()

    def reread(self) -> None:
        """The author may change the spec and the evals by hand at any pause."""
        self.reading = self.target.read()
        spec = self.reading.spec
        if fault := self.reading.offline.material.spec_fault:
            raise CannotCheck(f"{fault.path}:{fault.line or 1}: {fault.message}", fault.hint)
        if not spec.criteria:
            raise CannotCheck(f"no acceptance criterion can be found in {spec.path}", rules.NO_CRITERIA.hint)
        self.criteria: dict[str, Criterion] = {}
        for criterion in spec.criteria:
            first = self.criteria.setdefault(criterion.id, criterion)
            if first is not criterion:
                self.criteria[first.id] = replace(first, text=f"{first.text} {criterion.text}")
        git_dir = self.target.repo.git_dir if self.target.repo else None
        self.desk = Desk(self.target.root, git_dir, self.reading.folder, spec.criteria)

    def require_visible(self) -> None:
        for path in map(self.desk.path, self.criteria.values()):
            if not self.reading.job.change.head.resolve(path):
                cure = "It is saved. Take it out of .gitignore, and run the command again."
                raise CannotCheck(f"git ignores {path}, so the gate cannot see it", cure)

    def texts(self) -> dict[str, str]:
        texts = dict.fromkeys(self.criteria, "")
        for id_, criterion in self.criteria.items():
            with suppress(CannotCheck):  # the score says why it cannot be read
                texts[id_] = self.desk.text(self.desk.path(criterion))
        return texts

    def task(self, criterion: Criterion, notes: Sequence[str] = ()) -> Task:
        path = self.desk.path(criterion)
        place = f"{list(self.criteria).index(criterion.id) + 1} of {len(self.criteria)}"
        heading = f"{criterion.title or criterion.label} ({place})"
        text = self.desk.text(path)
        return Task(self.reading.spec, criterion, heading, path, text, self.desk.draft(path), notes)

    def write_missing(self) -> bool:
        """Whether any was missing. The files have the last word: a marker can be stale, or a step behind."""
        every = list(self.criteria.values())
        last = self.desk.last_finished()
        start = list(self.criteria).index(last.id) + 1 if last else 0
        missing = [c for c in every[start:] + every[:start] if not self.desk.is_written(self.desk.path(c))]
        if missing and len(missing) < len(every):
            lead = f"Resuming after {last.label}: " if last else ""
            self.dialogue.tell(
                f"{lead}{len(every) - len(missing)} of {len(every)} evals are written already."
            )
        for criterion in missing:
            (self.rewrite if self.drafter else self.edit)(criterion, ())
            self.desk.mark(criterion)
        return bool(missing)

    def rewrite(self, criterion: Criterion, notes: Sequence[str]) -> None:
        """By the model if there is one, else by the person from a blank form."""
        task = self.task(criterion, notes)
        if not self.drafter:
            self.typed(replace(task, text=""))
            return
        self.dialogue.tell(f"{'Revising' if task.text else 'Drafting'} {task.heading}")
        text = self.drafter(task, self.reading, self.texts())
        if task.text and task.text not in self.drafted:  # a person may have written it
            self.dialogue.tell(f"  Its old text is kept in {self.desk.back_up(task.path, task.text)}")
        self.desk.save(task.path, text)
        self.drafted.add(text)

    def edit(self, criterion: Criterion, notes: Sequence[str]) -> None:
        self.typed(self.task(criterion, notes))

    def typed(self, task: Task) -> None:
        text = self.dialogue.write(task)
        try:
            self.desk.save(task.path, text)
        except CannotCheck as error:
            raise CannotCheck(error.cause, f"{error.cure} {self.rescued(task, text)}") from None
        with suppress(OSError):
            task.draft.unlink(missing_ok=True)
        self.dialogue.tell(f"Saved {paths.name(task.path)}.")

    def rescued(self, task: Task, text: str) -> str:
        try:
            writing.write(task.draft, text.encode())
        except CannotCheck:
            self.dialogue.show("Not saved", text)
            return "Your text is printed above: copy it before you run the command again."
        return f"Your text is kept in {task.draft}, and the next run picks it up."
