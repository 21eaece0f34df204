"""The authoring flow's dialogue, held at a terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gatebook.intent.authoring.dialogue import Action, Choice, Task
from gatebook.intent.authoring.scoring import Scored
from gatebook.intent.cli.author import editor, menu
from gatebook.intent.cli.author.terminal import BOLD, DIM, QUOTE, RED, Terminal
from gatebook.intent.cli.author.writing import Writer
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.rules import UNFINISHED
from gatebook.intent.system.amends import Amendment
from gatebook.model import Finding, State


class TerminalDialogue:
    def __init__(self, terminal: Terminal, prefers_editor: bool) -> None:
        self.terminal = terminal
        self.writer = Writer(terminal, prefers_editor)

    def tell(self, text: str) -> None:
        self.terminal.say(text)

    def show(self, heading: str, text: str) -> None:
        self.terminal.heading(heading)
        self.terminal.say(text.rstrip("\n"))

    def show_amended(self, amended: Sequence[Amendment]) -> None:
        if not amended:
            return
        self.terminal.heading("Behaviours that this spec amends")
        for each in amended:
            self.terminal.say(
                f"{each.section} ({self.terminal.view.path(each.path)}:{each.line})".strip(), BOLD
            )
            self.terminal.say(f"  {'Named' if each.problem else 'Today'}:  {each.text}")
            self.terminal.say(f"  Change: {each.change or 'not stated'}")
            if each.problem:
                self.terminal.say(f"  This entry will block: {each.problem}.", RED)
        self.terminal.say("\nWrite the evals for the new behaviour, not for today's.")

    def show_eval(self, task: Task) -> None:
        self.terminal.heading(task.heading)
        self.terminal.say(task.criterion.text + "\n")
        self.terminal.say(task.text.rstrip("\n"), indent=QUOTE)

    def show_score(self, scored: Scored) -> None:
        dimensions = scored.card["dimensions"]
        assert isinstance(dimensions, dict)
        figures = (f"{name.replace('_', ' ')} {value}" for name, value in dimensions.items() if value)
        self.show(f"Score {scored.card['overall']}, threshold {scored.card['threshold']}", ", ".join(figures))
        view = self.terminal.view
        for finding in (each for result in scored.report.results for each in view.shown(result)):
            # The marker of this very run, if it was staged. It is removed at the end.
            if finding.rule != UNFINISHED.id:
                self.show_finding(finding)

    def show_finding(self, finding: Finding) -> None:
        place = self.terminal.view.path(finding.path) + (f":{finding.line}" if finding.line else "")
        state = "" if finding.state is State.NEW else f"{finding.state} "
        self.terminal.say(
            f"\n{place}: {state}{finding.severity} [{finding.rule}]", RED if finding.blocks else BOLD
        )
        self.terminal.say(finding.message, indent="  ")
        self.terminal.say(finding.hint, DIM, indent="  ")

    def write(self, task: Task) -> str:
        return self.writer.write(task)

    def declare(self, spec: Path, entries: str) -> None:
        self.terminal.say(f"\nPut this in the frontmatter of {spec.name}, between `---` lines at its top:\n")
        self.terminal.verbatim(entries)
        if self.writer.prefers_editor:
            self.terminal.ask(f"\nEnter opens {spec.name}. ")
        elif self.terminal.ask("\nPress Enter when it is saved, or type :edit to open it. ") != ":edit":
            return
        editor.edit(spec, self.terminal.is_live)

    def choose(
        self, actions: Sequence[Action], criteria: Mapping[str, Criterion], flagged: Sequence[str]
    ) -> Choice:
        return menu.choose(self.terminal, actions, criteria, flagged)
