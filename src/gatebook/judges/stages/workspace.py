"""One judge's files in the working tree, read as the gate reads them."""

from dataclasses import dataclass
from typing import Self

from gatebook.engine.project import Project
from gatebook.formats.errors import Unreadable
from gatebook.git import changes
from gatebook.git.change import Change
from gatebook.judges import rows
from gatebook.judges.layout import AGENTS, Layout
from gatebook.model import CannotCheck
from gatebook.rows.store import content
from gatebook.wording import shell_word


@dataclass(frozen=True)
class Workspace:
    """It knows the files that were there when it was opened. After adding one, use `reopened`."""

    project: Project
    layout: Layout
    change: Change

    @classmethod
    def open(cls, project: Project, name: str) -> Self:
        """`name` may also be the judge's folder, as a shell completes it."""
        change = changes.working_tree(project.repo) if project.repo else changes.folder(project.root)
        name, known = name.rstrip("/").removeprefix(f"{AGENTS}/"), change.head.children(AGENTS)
        if name not in known:
            others = f" The judges here are {', '.join(known)}." if known else ""
            cure = f"Start it with `gatebook judge init`, and see that git does not ignore {AGENTS}.{others}"
            raise CannotCheck(f"there is no judge `{name}` in {AGENTS}", cure)
        return cls(project, Layout(name), change)

    def reopened(self) -> Self:
        return self.open(self.project, self.layout.name)

    def text(self, path: str) -> str:
        try:
            return self.change.head.text(path)
        except Unreadable as error:
            raise CannotCheck(f"{path}: {error.message}", error.hint) from None

    def blob_id(self, path: str) -> str:
        """The id that git gives the file, which is how a judgment names its rubric and its anchors."""
        return self.change.head.blob_id(self._resolved(path))

    def anchors(self) -> list[rows.Anchor]:
        return self.parsed_anchors(content(self.change.head, self._resolved(self.layout.anchors)))

    def parsed_anchors(self, data: bytes) -> list[rows.Anchor]:
        found = rows.anchors(data)
        if found.bad:
            line, message, hint = found.bad[0]
            raise CannotCheck(f"{self.layout.anchors}:{line.number}: {message}", hint)
        return list(found)

    def judgments(self) -> rows.Rows[rows.Judgment]:
        """Stale ones too."""
        return rows.judgments(content(self.change.head, self.layout.runs))

    def _resolved(self, path: str) -> str:
        if target := self.change.head.resolve(path):
            return target
        cure = f"`gatebook judge init {shell_word(self.layout.name)}` adds a template."
        raise CannotCheck(f"{path} is missing", cure)
