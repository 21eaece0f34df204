"""What the gate asks of whoever runs a skill's tests, and what it is told. The gate itself runs nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from gatebook.git.tree import Tree


@dataclass(frozen=True, order=True)
class Behaviour:
    """A public function or method of a skill's logic."""

    path: str
    # The line of its `def`.
    line: int
    # As in `parse` or `Invoice.total`.
    name: str


@dataclass(frozen=True)
class Trial:
    """One skill's contract tests, and the behaviours to gut."""

    folder: str
    tests: tuple[str, ...]
    behaviours: tuple[Behaviour, ...]


class Mishap(StrEnum):
    FAILED = "failed"
    HUNG = "hung"
    CRASHED = "crashed"
    FLOODED = "flooded"
    # The file ran no test at all.
    EMPTY = "empty"


@dataclass(frozen=True)
class BrokenTest:
    """A test file that does not pass on the untouched skill, and so proves nothing."""

    path: str
    line: int | None
    mishap: Mishap
    # One clause for a finding, free of times and temporary paths.
    detail: str


@dataclass(frozen=True)
class Proof:
    broken: tuple[BrokenTest, ...]
    # The behaviours whose gutting made a passing test fail.
    proven: frozenset[Behaviour]


# Runs the trials on a copy of the tree's files, and gives each one's proof by its folder.
Prover = Callable[[Tree, Sequence[Trial]], Mapping[str, Proof]]
