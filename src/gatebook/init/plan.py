"""The edits that `init` would make, and what it leaves to the user."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from gatebook.files import writing
from gatebook.files.fixes import Fix, on_disk
from gatebook.formats.errors import MAX_DOCUMENT_BYTES
from gatebook.formats.text import is_utf16
from gatebook.init.git_hooks import Installation
from gatebook.model import CannotCheck


@dataclass(frozen=True)
class Chore:
    """Something that is left to do by hand."""

    text: str
    # Lines to copy.
    snippet: str = ""


@dataclass
class Plan:
    root: Path
    edits: list[Fix] = field(default_factory=list)
    chores: list[Chore] = field(default_factory=list)
    # None where the plain git hooks are not wanted.
    installation: Installation | None = None

    @property
    def is_empty(self) -> bool:
        hooks = self.installation
        return not (self.edits or (hooks and (hooks.hooks or hooks.program)))

    def read(self, path: str) -> str | None:
        """A file's exact text; empty if there is no file, None if it is not safe to edit."""
        target = self.root / path
        if target.resolve() != target or any(folder.is_file() for folder in target.parents):
            return None
        if os.path.lexists(target) and (not target.is_file() or target.stat().st_size > MAX_DOCUMENT_BYTES):
            return None
        content = on_disk(self.root, path)
        try:
            return None if is_utf16(content) else content.decode()
        except UnicodeDecodeError:
            return None

    def edit(self, path: str, old: str, new: str, summary: str) -> None:
        if new != old:
            self.edits.append(Fix(path, old.encode(), new.encode(), summary))

    def leave(self, text: str, snippet: str = "") -> None:
        self.chores.append(Chore(text, snippet))

    def by_hand(self, path: str, snippet: str) -> None:
        self.leave(f"{path} cannot be edited safely, and is left as it is. Add this to it:", snippet)

    def apply(self) -> None:
        for edit in self.edits:
            if on_disk(self.root, edit.path) != edit.old:
                raise CannotCheck(f"{edit.path} changed meanwhile", "Nothing was written. Run this again.")
        if self.installation:
            self.installation.apply()
        for edit in self.edits:
            writing.write(self.root / edit.path, edit.new)
