"""The files of a spec whose evals are being written: the evals, the marker and unsaved text."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gatebook.files import writing
from gatebook.formats import text as disk
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.git import paths
from gatebook.intent.authoring import form
from gatebook.intent.folders import MARKER, SpecFolder
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.evals import Names
from gatebook.model import CannotCheck


def read_text(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        return decode(disk.read(path))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""
    except Unreadable as error:
        raise CannotCheck(f"{path}:{error.line or 1}: {error.message}", error.hint) from None
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}", "Make the file readable.") from None


class Desk:
    def __init__(
        self, root: Path, git_dir: Path | None, folder: SpecFolder, criteria: Sequence[Criterion]
    ) -> None:
        self.root = root
        self.folder = folder
        self.names = Names(criteria)
        self.existing = {c.id: path for path in reversed(folder.evals) if (c := self.names.criterion(path))}
        self.marker = paths.join(folder.path, "evidence", MARKER)
        # Unsaved text stays out of the work tree, where `git add` would pick it up.
        own = hashlib.sha256(folder.path.encode(errors="surrogateescape")).hexdigest()[:12]
        self.drafts = git_dir / "gatebook" / "drafts" / own if git_dir else root / folder.path / ".drafts"

    def path(self, criterion: Criterion) -> str:
        """Where this criterion's eval is, under whichever name, or else where it belongs."""
        return self.existing.get(criterion.id) or paths.join(self.folder.evals_path, criterion.file_name)

    def text(self, path: str) -> str:
        return read_text(self._inside(path))

    def is_written(self, path: str) -> bool:
        try:
            return form.says_something(self.text(path))
        except CannotCheck:  # the score says why it cannot be read; it must not be written over
            return self._inside(path).exists()

    def save(self, path: str, text: str) -> None:
        file = self._inside(path)
        with suppress(OSError, Unreadable):
            if b"\r\n" in disk.read(file):
                text = text.replace("\n", "\r\n")
        writing.write(file, text.encode())

    def draft(self, path: str) -> Path:
        return self.drafts / paths.name(path)

    def back_up(self, path: str, text: str) -> Path:
        copy = self.drafts / "replaced" / paths.name(path)
        writing.write(copy, text.encode())
        return copy

    def last_finished(self) -> Criterion | None:
        with suppress(CannotCheck):
            return self.names.criterion(f"{self.text(self.marker).strip()}.md")
        return None

    def mark(self, criterion: Criterion) -> None:
        writing.write(self._inside(self.marker), f"{criterion.id}\n".encode())

    def unmark(self) -> list[str]:
        """Remove the marker, and any that git tracks. Gives their paths."""
        markers = sorted({self.marker, *self.folder.markers})
        for path in markers:
            writing.remove(self._inside(paths.parent(path)) / MARKER)
        return markers

    @contextmanager
    def taken(self) -> Iterator[None]:
        """One writer at a time. The system frees the lock of a killed process."""
        with ExitStack() as stack:
            stack.callback(self._tidy)
            try:
                self.drafts.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.drafts / ".lock", timeout=0))
            except Timeout:
                stack.pop_all()
                cause = f"another gatebook is writing the evals of {self.folder.path}"
                raise CannotCheck(cause, "Finish or stop that one first.") from None
            except OSError:  # a read-only git directory need not keep anyone from writing evals
                pass
            yield

    def _tidy(self) -> None:
        if self.drafts.name == ".drafts":
            with suppress(OSError):
                (self.drafts / ".lock").unlink(missing_ok=True)
                self.drafts.rmdir()

    def _inside(self, path: str) -> Path:
        file = disk.real(self.root / path)
        if not file.is_relative_to(self.root.resolve()):
            raise CannotCheck(
                f"{path} leads out of {self.root}", "Replace the link with a real file or folder."
            )
        return file
