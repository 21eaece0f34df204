"""Where a judge's files are."""

from typing import NamedTuple

from gatebook.wording import shell_word

HOME = ".gepa"
AGENTS = f"{HOME}/agents"
REGISTRY = f"{HOME}/registry.yaml"


class Layout(NamedTuple):
    """The paths of one judge's files, from the repository's root."""

    name: str

    @property
    def folder(self) -> str:
        return f"{AGENTS}/{self.name}"

    @property
    def target(self) -> str:
        return f"{self.folder}/target.md"

    @property
    def surfaces(self) -> str:
        return f"{self.folder}/surfaces"

    @property
    def rubric(self) -> str:
        return f"{self.folder}/evaluator.md"

    @property
    def anchors(self) -> str:
        return f"{self.folder}/anchors.jsonl"

    @property
    def config(self) -> str:
        return f"{self.folder}/config.yaml"

    @property
    def runs(self) -> str:
        return f"{self.folder}/calibration/runs.jsonl"

    @property
    def panel(self) -> str:
        return f"{self.folder}/calibration/panel.yaml"

    @property
    def report(self) -> str:
        return f"{self.folder}/calibration/report.md"

    def command(self, verb: str) -> str:
        """Return a `gatebook judge` command for this judge, as Markdown code."""
        return f"`gatebook judge {verb} {shell_word(self.name)}`"
