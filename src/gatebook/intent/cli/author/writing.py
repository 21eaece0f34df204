"""Getting one eval's text from a person, at prompts or in their editor."""

from collections.abc import Iterator
from contextlib import suppress

from gatebook.files import writing
from gatebook.intent.authoring import form
from gatebook.intent.authoring.desk import read_text
from gatebook.intent.authoring.dialogue import InputEnded, Task
from gatebook.intent.authoring.form import Form
from gatebook.intent.cli.author import editor
from gatebook.intent.cli.author.terminal import BOLD, DIM, QUOTE, Terminal
from gatebook.intent.reading.evals import Part
from gatebook.model import CannotCheck

_EDIT, _ADD, _CLEAR = ":edit", ":add", ":clear"
_QUESTIONS = {
    Part.SUCCESS: "Who does what, with which values, and what do they see? No source files or functions.",
    Part.CAUGHT: "Which wrong way to build it would this eval catch? It may be none.",
    Part.FAILURE: "What would the user see instead? One way to fail on each line.",
}
_KEYS = f"An empty line ends each answer. {_EDIT} opens your editor. Ctrl-C stops, and keeps each line."
_REVISING = f"Enter keeps this, new text replaces it, `{_ADD} TEXT` adds to it, `{_CLEAR}` empties it."


class Writer:
    def __init__(self, terminal: Terminal, prefers_editor: bool) -> None:
        self.terminal = terminal
        self.prefers_editor = prefers_editor
        self.has_briefed = False

    def brief(self, task: Task) -> None:
        if not self.has_briefed and not self.prefers_editor:
            self.terminal.say("\n".join([*_context(task), ""]))
            self.terminal.say(_KEYS, DIM)
        self.has_briefed = True

    def write(self, task: Task) -> str:
        self.brief(task)
        self.terminal.heading(task.heading)
        self.terminal.say(task.criterion.text)
        if task.feedback:
            self.terminal.say("\n" + "\n".join(f"- {line}" for line in task.feedback))
        text = self.starting_text(task)
        while True:
            if self.prefers_editor and self.terminal.is_live:
                self.terminal.ask("\nEnter opens your editor; Ctrl-C stops. ")
            text = self.edited(task, text) if self.prefers_editor else self.prompted(task, text)
            if form.says_something(text):
                return text
            self.terminal.say("The eval is empty, so it was not saved.")
            if self.prefers_editor and not self.terminal.is_live:
                raise InputEnded

    def starting_text(self, task: Task) -> str:
        unsaved = editor.without_guide(read_text(task.draft))
        if form.says_something(unsaved) and unsaved != task.text:
            self.terminal.say("\nPicking up text that was typed earlier and never saved.")
            if not task.text:
                return unsaved
            self.terminal.say(unsaved, indent=QUOTE)
            answer = self.terminal.ask("Start from it, in place of the saved eval? [Y/n] ")
            if not answer.lower().startswith("n"):
                return unsaved
        return task.text or Form.blank(task.criterion).text()

    def edited(self, task: Task, text: str) -> str:
        parts = Form.of(text)
        start = text if parts.parts.get(Part.FAILURE) or text == task.text else parts.text(with_blanks=True)
        guide = [f"{task.criterion.label}: {task.criterion.text}", ""]
        guide += [f"- {line}" for line in task.feedback] + [""] * bool(task.feedback)
        guide += [f"{label}: {_QUESTIONS[part]}" for part, label in form.LABELS.items()]
        writing.write(task.draft, editor.with_guide(start, [*guide, *_context(task)]).encode())
        editor.edit(task.draft, self.terminal.is_live)
        return form.without_blanks(editor.without_guide(read_text(task.draft)))

    def prompted(self, task: Task, text: str) -> str:
        parts = Form.of(text)
        for part in form.LABELS:
            self.introduce(part, parts.parts.get(part, ""))
            before, is_adding = parts, False
            lines: list[str] = []
            for line in self.lines():
                if line == _EDIT:
                    return self.edited(task, text)
                if line.partition(" ")[0] == _ADD:
                    is_adding, line = True, line.removeprefix(_ADD).strip()
                if line == _CLEAR:
                    is_adding, lines = False, []
                elif line:
                    lines.append(line)
                parts = before.extended(part, lines) if is_adding else before.answered(part, lines)
                text = parts.text()
                # If this fails too, saving the eval will fail with the text in hand.
                with suppress(CannotCheck):
                    writing.write(task.draft, text.encode())
        return text

    def introduce(self, part: Part, current: str) -> None:
        self.terminal.say(f"\n{form.LABELS[part]}", BOLD)
        if current:
            self.terminal.say(current, indent=QUOTE)
        self.terminal.say(_REVISING if current else _QUESTIONS[part], DIM)

    def lines(self) -> Iterator[str]:
        has_answered = False
        try:
            while line := self.terminal.ask("> "):
                has_answered = True
                yield line
        except InputEnded:
            # Piped answers need no empty line after the last.
            if self.terminal.is_live or not has_answered:
                raise


def _context(task: Task) -> Iterator[str]:
    for heading, entries in (
        ("Anti-patterns that some eval has to catch:", task.spec.anti_patterns),
        ("Journeys that the evals have to follow between them:", task.spec.journeys),
    ):
        if entries:
            yield from ("", heading, *(f"- {entry.text}" for entry in entries))
