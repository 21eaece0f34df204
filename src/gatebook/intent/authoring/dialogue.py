"""What the authoring flow tells and asks, whoever is at the other end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from gatebook.intent.authoring.scoring import Scored
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.spec import Spec
from gatebook.intent.system.amends import Amendment


class InputEnded(Exception):
    """Nobody is there to answer."""


@dataclass(frozen=True)
class Task:
    """One eval to write or revise."""

    spec: Spec
    criterion: Criterion
    # Which one it is, and how far along the author is.
    heading: str
    # From the root.
    path: str
    # The eval as it stands. Empty for a new one.
    text: str
    # Holds what has been typed until it is saved, so that a crash or a failed write loses nothing.
    draft: Path
    # What the last scoring, or the reviewer, held against it.
    feedback: Sequence[str] = ()


class Action(Enum):
    APPROVE = auto()
    EDIT = auto()
    REJECT = auto()
    RESCORE = auto()
    AMEND = auto()
    OVERRIDE = auto()
    STOP = auto()


@dataclass(frozen=True)
class Choice:
    action: Action
    # The evals to edit or reject.
    criteria: Sequence[Criterion] = ()
    # Why they are rejected, or why the gate is overridden.
    reason: str = ""


class Dialogue(Protocol):
    def tell(self, text: str) -> None: ...

    def show(self, heading: str, text: str) -> None: ...

    def show_amended(self, amended: Sequence[Amendment]) -> None: ...

    def show_eval(self, task: Task) -> None: ...

    def show_score(self, scored: Scored) -> None: ...

    def write(self, task: Task) -> str:
        """The eval's new text."""

    def choose(
        self, actions: Sequence[Action], criteria: Mapping[str, Criterion], flagged: Sequence[str]
    ) -> Choice:
        """One of `actions`. `flagged` are the ids of the criteria that most need work."""

    def declare(self, spec: Path, entries: str) -> None:
        """Return once the person has added these `amends` entries to the spec, or declined to."""
