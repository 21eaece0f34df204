"""`judge register`: write the computed trust into the registry, and refresh the report."""

from dataclasses import dataclass

from gatebook.files import writing
from gatebook.judges.calibration_report import render_report
from gatebook.judges.editing import read_registry_text, resolve_within, with_entry, with_field
from gatebook.judges.layout import REGISTRY
from gatebook.judges.workspace import Workspace
from gatebook.model import CannotCheck


@dataclass(frozen=True)
class Need:
    reason: str
    need: str


@dataclass(frozen=True)
class Registered:
    judge: str
    # What the registry claimed before.
    claimed: str | None
    trust: str
    next_level: str | None
    needs: list[Need]
    written: list[str]


def register_judge(workspace: Workspace) -> Registered:
    project, layout = workspace.project, workspace.layout
    places = {path: resolve_within(project.root, path) for path in (layout.report, REGISTRY)}
    if project.ignore_warnings([REGISTRY]):
        raise CannotCheck(f"git ignores {REGISTRY}, so no gate would see it", "Take it out of .gitignore.")
    with project.writing():
        text, entries = read_registry_text(places[REGISTRY])
        found = workspace.assess()
        if layout.name in entries:
            text = with_field(text, layout.name, "trust", found.level)
        else:
            text = with_entry(text, layout.name, {"trust": found.level})
        # A file's name need not be UTF-8.
        page = render_report(found).encode(errors="backslashreplace")
        contents = {layout.report: page, REGISTRY: text.encode()}
        written = [path for path, content in contents.items() if not _has_content(workspace, path, content)]
        for path in written:
            writing.write(places[path], contents[path])
    needs = [Need(shortfall.reason, shortfall.need) for shortfall in found.shortfalls_for(found.next_level)]
    return Registered(layout.name, found.claimed, found.level, found.next_level, needs, written)


def _has_content(workspace: Workspace, path: str, content: bytes) -> bool:
    """Return whether the file already has this content, whatever its line ends."""
    file = workspace.project.root / path
    is_small = file.is_file() and file.stat().st_size <= 2 * len(content)
    return is_small and file.read_bytes().splitlines() == content.splitlines()
