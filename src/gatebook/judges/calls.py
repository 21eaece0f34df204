"""Wrappers around a model that limit its calls, and that save its replies so that a run can resume."""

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
from gatebook.llm.model import Model, Schema, UnusableReply, retries_charged_to
from gatebook.model import CannotCheck
from gatebook.wording import counted

RESUME_HINT = "The replies so far are kept, and the same command goes on from there."
_Record = dict[str, str]


class BudgetSpent(CannotCheck):
    """The error for a call that the budget refused before it was made."""


class CallBudget:
    """A limit on calls, shared among threads and models. A backend's retry is a call too."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit
        self.calls = 0
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            if self.limit is not None and self.calls >= self.limit:
                cause = f"the budget of {counted(self.limit, 'call')} is spent"
                raise BudgetSpent(cause, "Run the command again, or raise --max-calls.")
            self.calls += 1

    def metered(self, model: Model) -> Model:
        return _MeteredModel(model, self)


class ReplyJournal:
    """The replies of one run, such as `panel support`, saved so that a killed run repeats no call.

    A prompt that was asked twice has two replies. Put the budget inside, as in `journal.journaled(metered)`,
    so that a replayed reply costs nothing.
    """

    def __init__(self, project: Project, run: str) -> None:
        self._file = project.state_file(f"replies-{_digest(run)[:16]}")
        self._lock = threading.Lock()
        self._unplayed: defaultdict[str, deque[_Record]] = defaultdict(deque)
        self.replayed = 0
        for record in self._load():
            if record.keys() == {"retract"}:
                self._unplayed.pop(record["retract"], None)
            elif record.keys() in ({"key", "reply"}, {"key", "cause", "cure"}):
                self._unplayed[record["key"]].append(record)

    def journaled(self, model: Model, role: str = "") -> "JournaledModel":
        """Return the model with its replies journaled. `role` tells apart two models of the same name."""
        return JournaledModel(self, model, role)

    def clear(self) -> None:
        """Delete the journal, when the run has ended or must start afresh."""
        with self._lock:
            self._unplayed.clear()
            writing.remove(self._file)

    def replay(self, key: str) -> _Record | None:
        with self._lock:
            if not self._unplayed.get(key):
                return None
            self.replayed += 1
            return self._unplayed[key].popleft()

    def record(self, record: _Record) -> None:
        # The line end comes first, so that a line torn by a kill spoils no other.
        with self._lock, self._reporting_errors(), open(self._file, "ab", opener=_open_private) as file:
            file.write(b"\n" + json.dumps(record).encode())

    def _load(self) -> Iterator[_Record]:
        if not os.path.lexists(self._file):
            return
        with self._reporting_errors(), open(self._file, "rb", opener=_open_private) as file:
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                if isinstance(record, dict) and all(isinstance(value, str) for value in record.values()):
                    yield record

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cure = "Remove that file, and see that its folder is writable and that the disk has room."
            raise CannotCheck(f"cannot keep the replies in {self._file}: {error.strerror}", cure) from None


@dataclass(frozen=True)
class JournaledModel:
    """A `Model` that asks the one inside it only what the journal cannot answer."""

    journal: ReplyJournal
    model: Model
    role: str
    _asked: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        key = _digest([self.role, self.name, prompt, schema])
        self._asked.add(key)
        if (record := self.journal.replay(key)) is None:
            try:
                record = {"key": key, "reply": self.model.complete(prompt, schema)}
            except UnusableReply as error:
                record = {"key": key, "cause": error.cause, "cure": error.cure}
            self.journal.record(record)
        if "reply" not in record:
            raise UnusableReply(record["cause"], record["cure"])
        return record["reply"]

    def retract(self) -> None:
        """Forget this wrapper's replies. If they ended the run, replaying them would end the next one too."""
        for key in list(self._asked):
            self.journal.record({"retract": key})


@dataclass(frozen=True)
class _MeteredModel:
    model: Model
    budget: CallBudget

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, prompt: str, schema: Schema | None = None) -> str:
        self.budget.spend()
        with retries_charged_to(self.budget.spend):
            return self.model.complete(prompt, schema)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _open_private(path: str, flags: int) -> int:
    """Open a file that only this user may own or read.

    Without a writable git directory, the journal is in a folder that other users share.
    """
    descriptor = os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
    if hasattr(os, "geteuid") and os.fstat(descriptor).st_uid != os.geteuid():
        os.close(descriptor)
        raise PermissionError(0, "it belongs to another user")
    return descriptor
