"""What every reviewer is shown, beside the rubric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.judges import captures
from gatebook.judges.directives import DIRECTIVES
from gatebook.judges.stages.workspace import Workspace
from gatebook.llm.asking import as_data

_LONGEST_SURFACE = 4_000
_ALL_SURFACES = 16_000
_MOST_SURFACES = 20
_NOT_SURFACES = captures.RECORD, "parity_test.sh", "readme.md"
_CUT = "\n[The rest is not shown.]"
_STANDARD = "A rubric must meet these directives, most important first:\n" + "\n".join(
    f"- {directive.id}: {directive.demand}" for directive in DIRECTIVES
)


@dataclass(frozen=True)
class Brief:
    target: str
    # A sample, by path within surfaces/.
    surfaces: Mapping[str, str]
    # How many surfaces were cut or left out.
    shortened: int

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        tree, folder = workspace.change.head, workspace.layout.surfaces
        shown, room, shortened = dict[str, str](), _ALL_SURFACES, 0
        for path in tree.files(folder):
            if (name := paths.name(path).lower()) in _NOT_SURFACES or name.startswith("."):
                continue
            try:
                text = tree.text(path) if room and len(shown) < _MOST_SURFACES else None
            except Unreadable:
                text = None
            if text is None or "\0" in text:
                shortened += 1
                continue
            part = text[: min(room, _LONGEST_SURFACE)]
            shown[paths.relative(path, folder)] = part if part == text else part + _CUT
            room -= len(part)
            shortened += part != text
        return cls(workspace.text(workspace.layout.target), shown, shortened)

    def around(self, rubric: str) -> str:
        blocks = [("target.md", self.target), *((f"surfaces/{n}", text) for n, text in self.surfaces.items())]
        blocks.append(("rubric", rubric))
        legend = (
            "A judge scores an agent's outputs by the rubric below. target.md says what the agent is for, "
            "and the surfaces are samples of what it saw."
        )
        return "\n\n".join([legend, _STANDARD, *(as_data(label, text) for label, text in blocks)])
