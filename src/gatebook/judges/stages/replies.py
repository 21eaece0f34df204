"""A run's replies, noted as they come, so that the same run after a kill repeats no finished call."""

import hashlib
import json
import os
import threading
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gatebook.engine.project import Project
from gatebook.files import writing
from gatebook.llm.model import Model, Schema, UnusableReply
from gatebook.model import CannotCheck

RESUME_HINT = "The replies so far are kept, and the same command goes on from there."
_Note = dict[str, str]


class Replies:
    """The journal of one run, such as `panel support`. A prompt asked twice gets two replies, as before.

    Put the budget inside, as in `replies.remembering(budgeted)`: a replayed reply costs nothing.
    """

    def __init__(self, project: Project, run: str) -> None:
        self._file = project.state_file(f"replies-{_digest(run)[:16]}")
        self._lock = threading.Lock()
        self._unplayed: defaultdict[str, deque[_Note]] = defaultdict(deque)
        self.replayed = 0
        for note in self._load():
            if note.keys() == {"retract"}:
                self._unplayed.pop(note["retract"], None)
            elif note.keys() in ({"key", "reply"}, {"key", "cause", "cure"}):
                self._unplayed[note["key"]].append(note)

    def remembering(self, model: Model, role: str = "") -> "Remembering":
        """`role` tells apart two models that may bear the same name."""
        return Remembering(self, model, role)

    def clear(self) -> None:
        """For when the run has ended, or must start afresh."""
        with self._lock:
            self._unplayed.clear()
            writing.remove(self._file)

    def replay(self, key: str) -> _Note | None:
        with self._lock:
            if not self._unplayed.get(key):
                return None
            self.replayed += 1
            return self._unplayed[key].popleft()

    def note(self, note: _Note) -> None:
        # The line end comes first, so that a line torn by a kill spoils no other.
        with self._lock, self._explained(), open(self._file, "ab", opener=_privately) as file:
            file.write(b"\n" + json.dumps(note).encode())

    def _load(self) -> Iterator[_Note]:
        if not os.path.lexists(self._file):
            return
        with self._explained(), open(self._file, "rb", opener=_privately) as file:
            for line in file:
                try:
                    note = json.loads(line)
                except ValueError:
                    continue
                if isinstance(note, dict) and all(isinstance(value, str) for value in note.values()):
                    yield note

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cure = "Remove that file, and see that its folder is writable and that the disk has room."
            raise CannotCheck(f"cannot keep the replies in {self._file}: {error.strerror}", cure) from None


@dataclass(frozen=True)
class Remembering:
    """A `Model` that asks the one inside it only what the journal cannot answer."""

    replies: Replies
    model: Model
    role: str
    _asked: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        key = _digest([self.role, self.name, prompt, schema])
        self._asked.add(key)
        if (note := self.replies.replay(key)) is None:
            try:
                note = {"key": key, "reply": self.model.complete(prompt, schema)}
            except UnusableReply as error:
                note = {"key": key, "cause": error.cause, "cure": error.cure}
            self.replies.note(note)
        if "reply" not in note:
            raise UnusableReply(note["cause"], note["cure"])
        return note["reply"]

    def retract(self) -> None:
        """Forget this wrapper's replies. If they ended the run, replaying them would end the next one too."""
        for key in list(self._asked):
            self.replies.note({"retract": key})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _privately(path: str, flags: int) -> int:
    """Without a writable git directory, the journal is in a folder that other users share."""
    descriptor = os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
    if hasattr(os, "geteuid") and os.fstat(descriptor).st_uid != os.geteuid():
        os.close(descriptor)
        raise PermissionError(0, "it belongs to another user")
    return descriptor
