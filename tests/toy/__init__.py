"""A whole gate in one folder, to show that adding one touches nothing else."""

from dataclasses import dataclass

from gatebook.engine.gate import Gate
from gatebook.formats.sections import Section, lower, setting
from gatebook.model import Result, Rule, Severity

TOO_LONG = Rule("notes/too-long", Severity.ERROR, "A note is too long.", "Nobody reads it.", "Shorten it.")


@dataclass(frozen=True)
class NotesSettings(Section):
    max_lines: int = setting(3, "The most lines that a note may have.", lower, ge=1)


class NotesGate(Gate):
    name = "notes"
    section = NotesSettings
    commands = ("notes",)

    def rules(self):
        return [TOO_LONG]

    def subjects(self, job):
        paths = job.change.head.files() if job.change.checks_everything else job.change.changed
        return [path for path in paths if path.endswith(".note") and job.change.head.kind(path)]

    def check(self, job, subjects):
        for path in subjects:
            is_long = len(job.change.head.text(path).splitlines()) > job.settings.max_lines
            findings = (TOO_LONG.finding(path, 1, "the note is too long"),) if is_long else ()
            yield Result(self.name, path, findings, inputs=(path,))


GATE = NotesGate()
