"""What the gate asks of the runner of a skill's tests, and what it gets back. The gate runs nothing."""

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
class ProofRequest:
    """One skill's contract tests, and the behaviours to mutate."""

    folder: str
    tests: tuple[str, ...]
    behaviours: tuple[Behaviour, ...]


class Failure(StrEnum):
    """The ways in which a run of a test file does not pass."""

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
    failure: Failure
    # One clause for a finding, free of times and temporary paths.
    detail: str


@dataclass(frozen=True)
class Proof:
    """What running one skill's tests showed."""

    broken: tuple[BrokenTest, ...]
    # The behaviours whose mutant made a passing test fail.
    proven: frozenset[Behaviour]


# Runs the tests in a copy of the tree's files, and returns each skill's proof by its folder.
Prover = Callable[[Tree, Sequence[ProofRequest]], Mapping[str, Proof]]
