"""Stage 6: write the trust that the evidence earns into the registry, and refresh the report."""

from dataclasses import dataclass

from gatebook.files import writing
from gatebook.judges import report
from gatebook.judges.assessment import assess
from gatebook.judges.layout import REGISTRY
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages import registry_edits, scaffold
from gatebook.judges.stages.workspace import Workspace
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


def register(workspace: Workspace) -> Registered:
    project, layout = workspace.project, workspace.layout
    places = {path: scaffold.place(project.root, path) for path in (layout.report, REGISTRY)}
    if project.ignore_warnings([REGISTRY]):
        raise CannotCheck(f"git ignores {REGISTRY}, so no gate would see it", "Take it out of .gitignore.")
    with project.writing():
        text, entries = registry_edits.read(places[REGISTRY])
        found = assess(
            workspace.change, layout, project.settings.of(JudgesSettings), project.settings.ledgers
        )
        if layout.name in entries:
            text = registry_edits.with_field(text, layout.name, "trust", found.level)
        else:
            text = registry_edits.with_entry(text, layout.name, {"trust": found.level})
        # A file's name need not be UTF-8.
        page = report.render(found).encode(errors="backslashreplace")
        contents = {layout.report: page, REGISTRY: text.encode()}
        written = [path for path, content in contents.items() if not _holds(workspace, path, content)]
        for path in written:
            writing.write(places[path], contents[path])
    needs = [Need(lack.reason, lack.need) for lack in found.lacks_for(found.next_level)]
    return Registered(layout.name, found.claimed, found.level, found.next_level, needs, written)


def _holds(workspace: Workspace, path: str, content: bytes) -> bool:
    """Whatever the line ends."""
    file = workspace.project.root / path
    is_small = file.is_file() and file.stat().st_size <= 2 * len(content)
    return is_small and file.read_bytes().splitlines() == content.splitlines()
