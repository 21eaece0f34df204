"""What the agent saw for an anchor, as the judge is shown it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gatebook.formats.errors import Cause, Unreadable
from gatebook.git import paths
from gatebook.git.tree import Kind
from gatebook.judges import captures
from gatebook.judges.rows import Anchor
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck

_NOT_SHARED = {"parity_test.sh", "readme.md", "thumbs.db"}
# The captured output is often one of the pair, and would tell the judge which.
_NOT_SHOWN = {captures.RECORD, captures.OUTPUT}


@dataclass
class Surfaces:
    workspace: Workspace
    # The paths that were left out for not being text.
    not_text: set[str] = field(default_factory=set)
    _texts: dict[str, str | None] = field(default_factory=dict)

    def of(self, anchor: Anchor) -> dict[str, str]:
        """Texts by path: the loose files of `surfaces`, the anchor's folder, and its capture's inputs."""
        texts = {name: self._text(path) for name, path in self._files(anchor)}
        return {name: text for name, text in texts.items() if text is not None}

    def _files(self, anchor: Anchor) -> Iterator[tuple[str, str]]:
        tree, layout = self.workspace.change.head, self.workspace.layout
        home = tree.resolve(layout.surfaces) or layout.surfaces
        own, names = anchor.capture or anchor.id, tree.children(home)
        if anchor.capture and own not in names:
            cause = f"the anchor `{anchor.id}` names the capture `{own}`, which is not in {layout.surfaces}"
            raise CannotCheck(cause, "Correct its `capture`, or run `gatebook judge capture`.")
        for name in names:
            path = tree.resolve(f"{home}/{name}") or f"{home}/{name}"
            if tree.kind(path) is Kind.FOLDER:
                if name == own:
                    yield from self._captured(path, f"surfaces/{name}")
            elif name.lower() not in _NOT_SHARED and not name.startswith("."):
                yield f"surfaces/{name}", path

    def _captured(self, folder: str, label: str) -> Iterator[tuple[str, str]]:
        tree, record = self.workspace.change.head, f"{folder}/{captures.RECORD}"
        for path in tree.files(folder):
            inner = paths.relative(path, folder)
            if inner not in _NOT_SHOWN and not paths.name(path).startswith("."):
                yield f"{label}/{inner}", path
        if tree.kind(record):
            try:
                yield from ((each.path, each.path) for each in captures.read(tree.document(record)).inputs)
            except Unreadable as error:
                raise CannotCheck(f"{record}: {error.message}", error.hint) from None

    def _text(self, path: str) -> str | None:
        if path not in self._texts:
            try:
                text: str | None = self.workspace.change.head.text(path)
            except Unreadable as error:
                if error.cause is not Cause.ENCODING:
                    raise CannotCheck(f"{path}: {error.message}", error.hint) from None
                text = None
            if text is None or "\0" in text:
                self.not_text.add(path)
            self._texts[path] = None if path in self.not_text else text
        return self._texts[path]
