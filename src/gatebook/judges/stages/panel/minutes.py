"""Writing down what a panel decided. Each step can be repeated, and none loses a text of the user's."""

import json
from collections.abc import Iterable

from gatebook.files import writing
from gatebook.formats.errors import Unreadable
from gatebook.judges import panel_file
from gatebook.judges.panel_file import Panel
from gatebook.judges.rows import Anchor
from gatebook.judges.stages.panel.attacking import fingerprint
from gatebook.judges.stages.workspace import Workspace
from gatebook.render.evidence import dump


def add_anchors(workspace: Workspace, pairs: Iterable[Anchor]) -> list[str]:
    """The ids of those that were not there yet."""
    with workspace.project.writing() as writer:
        present = known_anchors(workspace.reopened())
        taken = {anchor.id for anchor in present} | set(map(fingerprint, present))
        new = [pair for pair in pairs if not taken & {pair.id, fingerprint(pair)}]
        lines = [json.dumps(pair.model_dump(exclude_none=True)).encode() for pair in new]
        writer.append(_place(workspace, workspace.layout.anchors), lines)
    return [pair.id for pair in new]


def known_anchors(workspace: Workspace) -> list[Anchor]:
    return workspace.anchors() if workspace.change.head.kind(workspace.layout.anchors) else []


def record(workspace: Workspace, panel: Panel) -> str | None:
    """Returns where the old panel.yaml is kept, if people may have written in it."""
    tree, root, path = workspace.change.head, workspace.project.root, workspace.layout.panel
    kept = None
    if tree.resolve(path) and not _is_generated(workspace, path):
        kept = path.replace("/panel.yaml", f"/replaced-panel-{workspace.blob_id(path)[:12]}.yaml")
        writing.write(root / kept, tree.read(_place(workspace, path)))
    writing.write_all(root, {_place(workspace, path): dump(panel_file.as_data(panel))})
    return kept


def _is_generated(workspace: Workspace, path: str) -> bool:
    try:
        old = panel_file.parse(text := workspace.change.head.text(path))
    except Unreadable:
        return False
    return all(each.is_model for each in old.reviewers) and text == dump(panel_file.as_data(old))


def _place(workspace: Workspace, path: str) -> str:
    """A symlink stays one."""
    return workspace.change.head.resolve(path) or path
