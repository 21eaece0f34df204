"""The rubric and anchors as they were when a run began, with the ids that its rows will bear."""

from dataclasses import dataclass
from typing import Self

from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.git import objects
from gatebook.judges import rows
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck
from gatebook.rows.store import content


@dataclass(frozen=True)
class Snapshot:
    """Each id is of the very bytes that were parsed, so no edit can come between the two."""

    workspace: Workspace
    rubric: str
    rubric_id: str
    anchors: list[rows.Anchor]
    anchors_id: str

    @classmethod
    def take(cls, workspace: Workspace) -> Self:
        tree, layout = workspace.change.head, workspace.layout
        try:
            rubric = tree.document(layout.rubric)
            text = decode(rubric)
        except Unreadable as error:
            raise CannotCheck(f"{layout.rubric}: {error.message}", error.hint) from None
        if not text.strip():
            raise CannotCheck(f"{layout.rubric} is empty", "Write the rubric that the judge is to apply.")
        pairs = content(tree, tree.resolve(layout.anchors))
        if not (anchors := workspace.parsed_anchors(pairs)):
            cure = "Add a JSON row for each pair, with `id`, `input`, `better`, `worse` and `source`."
            raise CannotCheck(f"there are no anchors in {layout.anchors}", cure)
        return cls(workspace, text, _blob_id(workspace, rubric), anchors, _blob_id(workspace, pairs))

    def edited(self) -> str | None:
        """The path of a file that is no longer as it was."""
        layout = self.workspace.layout
        for path, known in (layout.rubric, self.rubric_id), (layout.anchors, self.anchors_id):
            try:
                if self.workspace.blob_id(path) != known:
                    return path
            except CannotCheck:
                return path
        return None


def _blob_id(workspace: Workspace, data: bytes) -> str:
    if repo := workspace.project.repo:
        return repo.objects.blob_id(data)
    return objects.blob_id(data)
