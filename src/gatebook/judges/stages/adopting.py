"""Putting a new rubric in place of the user's, which is never lost."""

import codecs
import difflib
import hashlib
from dataclasses import dataclass
from typing import Self

from gatebook.files import writing
from gatebook.formats import text as disk
from gatebook.formats.errors import Unreadable
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck


@dataclass(frozen=True)
class Original:
    """The rubric as it was when the run began."""

    workspace: Workspace
    text: str
    # Past any link.
    path: str
    content: bytes

    @classmethod
    def read(cls, workspace: Workspace) -> Self:
        rubric = workspace.layout.rubric
        text = workspace.text(rubric).strip()
        path = workspace.change.head.resolve(rubric) or rubric
        if (content := _content(workspace, path)) is None:
            raise CannotCheck(f"cannot read {path}", "Check it out, and make it readable.")
        return cls(workspace, text, path, content)

    def diff(self, rubric: str) -> str:
        lines = difflib.unified_diff(self.text.split("\n"), rubric.split("\n"), "old", "new", lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def replace(self, rubric: str) -> str | None:
        """The path of the old rubric's copy. None, with nothing written, if it has been edited meanwhile."""
        with self.workspace.project.writing():
            if _content(self.workspace, self.path) != self.content:
                return None
            copy = self._save("replaced", self.content)
            writing.write(self.workspace.project.root / self.path, self._encoded(rubric))
            return copy

    def propose(self, rubric: str) -> str:
        return self._save("proposed", self._encoded(rubric))

    def _save(self, kind: str, content: bytes) -> str:
        """Named for its content, so that no run writes over what another saved."""
        name = (
            f"{self.workspace.layout.folder}/calibration/{kind}-{hashlib.sha256(content).hexdigest()[:12]}.md"
        )
        writing.write_all(self.workspace.project.root, {name: content})
        return name

    def _encoded(self, rubric: str) -> bytes:
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        return mark + f"{rubric}\n".replace("\n", "\r\n" if b"\r\n" in self.content else "\n").encode()


def _content(workspace: Workspace, path: str) -> bytes | None:
    try:
        return disk.read(workspace.project.root / path)
    except (OSError, Unreadable):
        return None
