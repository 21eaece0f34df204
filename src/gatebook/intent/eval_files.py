"""Editing and saving evals: an eval's three parts, and the files of a spec whose evals are being written."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from gatebook.files import writing
from gatebook.formats import text as disk
from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.git import paths
from gatebook.intent.criteria import Criterion
from gatebook.intent.evals import CriterionLookup, Part, parse_eval
from gatebook.intent.folders import MARKER, SpecFolder
from gatebook.model import CannotCheck

LABELS = {
    Part.SUCCESS: "Observable success",
    Part.CAUGHT: "Anti-patterns this catches",
    Part.FAILURE: "Would fail if",
}
_LABEL = re.compile(
    r"^(?:#{1,6} |[-*] )?[*_]{0,2}(?:(?P<success>observable success)"
    r"|(?P<caught>anti-?patterns?(?: this catches| caught)?)|(?P<failure>would fail if))"
    r"[*_]{0,2}(?::[*_]{0,2}|$)",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE = re.compile(r"(?:---\n(?s:.*?)\n---\n)?(?:\s*#{1,6} .*)?")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)]) ")


@dataclass(frozen=True)
class EvalForm:
    """An eval's text as three parts that can be replaced one at a time, keeping the rest as written."""

    # The title, and whatever else stands before the first part.
    opening: str
    parts: dict[Part, str]

    @classmethod
    def blank(cls, criterion: Criterion) -> Self:
        return cls(f"# {criterion.title or criterion.label}", {})

    @classmethod
    def parse(cls, text: str) -> Self:
        labels = list(_LABEL.finditer(text))
        starts = [*(label.start() for label in labels), len(text)]
        opening = text[: starts[0]]
        parts: dict[Part, str] = {}
        for label, end in zip(labels, starts[1:], strict=True):
            part = Part(label.lastgroup)
            parts[part] = f"{parts.get(part, '')}\n\n{text[label.end() : end].strip()}".strip()
        if Part.SUCCESS not in parts:
            title = _TITLE.match(opening)
            cut = title.end() if title else 0
            opening, parts[Part.SUCCESS] = opening[:cut], opening[cut:].strip()
        return cls(opening.strip(), parts)

    def answered(self, part: Part, lines: Sequence[str]) -> Self:
        """Return the form with this part replaced. Outside the outcome, several lines become a list."""
        label = _LABEL.search(typed := "\n".join(lines))
        if label:  # a pasted eval, which says itself what goes where
            lead = self.parse(typed[: label.start()]).parts[Part.SUCCESS]
            pasted = {each: body for each, body in self.parse(typed[label.start() :]).parts.items() if body}
            return replace(self, parts=self.parts | ({part: lead} if lead else {}) | pasted)
        if part is not Part.SUCCESS and len(lines) > 1 and not any(map(_BULLET.match, lines)):
            typed = "\n".join(map(_item, lines))
        return replace(self, parts=self.parts | {part: typed})

    def extended(self, part: Part, lines: Sequence[str]) -> Self:
        current = self.parts.get(part)
        if not current or not lines:
            return self.answered(part, lines) if lines else self
        every = [current, *lines]
        return replace(
            self, parts=self.parts | {part: "\n".join(every if part is Part.SUCCESS else map(_item, every))}
        )

    def text(self, with_blanks: bool = False) -> str:
        blocks = [self.opening]
        for part, label in LABELS.items():
            body = self.parts.get(part, "")
            if body or with_blanks:
                gap = "\n" if _BULLET.match(body) or body.startswith(("```", "|")) else " "
                blocks.append(f"**{label}:**{gap}{body}")
        return "\n\n".join(filter(None, blocks)) + "\n"


class EvalFiles:
    """One spec's eval files, its marker of unfinished work, and the drafts that are not saved yet."""

    def __init__(
        self, root: Path, git_dir: Path | None, folder: SpecFolder, criteria: Sequence[Criterion]
    ) -> None:
        self.root = root
        self.folder = folder
        self.lookup = CriterionLookup(criteria)
        self.existing = {c.id: path for path in reversed(folder.evals) if (c := self.lookup.criterion(path))}
        self.marker = paths.join(folder.path, "evidence", MARKER)
        # Unsaved text stays out of the work tree, where `git add` would pick it up.
        own = hashlib.sha256(folder.path.encode(errors="surrogateescape")).hexdigest()[:12]
        self.drafts = git_dir / "gatebook" / "drafts" / own if git_dir else root / folder.path / ".drafts"

    def path(self, criterion: Criterion) -> str:
        """Return the path of this criterion's eval, under whichever name, or else where it belongs."""
        return self.existing.get(criterion.id) or paths.join(self.folder.evals_path, criterion.file_name)

    def text(self, path: str) -> str:
        return read_text(self._resolve(path))

    def is_written(self, path: str) -> bool:
        try:
            return has_content(self.text(path))
        except CannotCheck:  # the score says why it cannot be read; it must not be written over
            return self._resolve(path).exists()

    def save(self, path: str, text: str) -> None:
        file = self._resolve(path)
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
            return self.lookup.criterion(f"{self.text(self.marker).strip()}.md")
        return None

    def mark(self, criterion: Criterion) -> None:
        writing.write(self._resolve(self.marker), f"{criterion.id}\n".encode())

    def unmark(self) -> list[str]:
        """Remove the marker and any that git tracks, and return their paths."""
        markers = sorted({self.marker, *self.folder.markers})
        for path in markers:
            writing.remove(self._resolve(paths.parent(path)) / MARKER)
        return markers

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock that allows one writer at a time. The system frees that of a killed process."""
        with ExitStack() as stack:
            stack.callback(self._remove_empty_drafts)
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

    def _remove_empty_drafts(self) -> None:
        if self.drafts.name == ".drafts":
            with suppress(OSError):
                (self.drafts / ".lock").unlink(missing_ok=True)
                self.drafts.rmdir()

    def _resolve(self, path: str) -> Path:
        file = disk.real(self.root / path)
        if not file.is_relative_to(self.root.resolve()):
            raise CannotCheck(
                f"{path} leads out of {self.root}", "Replace the link with a real file or folder."
            )
        return file


def without_empty_labels(text: str) -> str:
    """Return the text without the labels that have nothing after them."""
    for label in LABELS.values():
        text = re.sub(rf"(?m)^\*\*{label}:\*\*\s*(?:\Z|^(?={_LABEL.pattern}))", "", text, flags=re.IGNORECASE)
    return text.strip() + "\n"


def has_content(text: str) -> bool:
    """Return whether the text is more than a title and empty labels."""
    return bool(parse_eval("", text).passages)


def read_text(path: Path) -> str:
    """Return the file's text, or "" if there is no such file."""
    try:
        return decode(disk.read(path))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""
    except Unreadable as error:
        raise CannotCheck(f"{path}:{error.line or 1}: {error.message}", error.hint) from None
    except OSError as error:
        raise CannotCheck(f"cannot read {path}: {error.strerror}", "Make the file readable.") from None


def _item(text: str) -> str:
    return text if _BULLET.match(text) else "- " + text.replace("\n", "\n  ")
