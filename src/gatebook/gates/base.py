"""What the engine asks of a gate, and what it hands over."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from gatebook.git.change import Change
from gatebook.model import Finding, Result, Rule, Severity

if TYPE_CHECKING:
    from gatebook.gates.skills.proof import Prover

Settings = TypeVar("Settings")
Item = TypeVar("Item")
Answer = TypeVar("Answer")
# Told what is being done, how much of it is done, and the total.
Progress = Callable[[str, int, int], None]


def no_progress(task: str, done: int, total: int) -> None:
    """For callers with nobody watching."""


class Spread(Protocol):
    def __call__(
        self, work: Callable[[Item], Answer], items: Sequence[Item], tell: Callable[[int], None]
    ) -> list[Answer]:
        """Each item's answer, in order. `tell` hears how many are done.

        The work may run in other processes, and twice: it must be pure, and its answers must pickle.
        """


def in_turn(
    work: Callable[[Item], Answer], items: Sequence[Item], tell: Callable[[int], None]
) -> list[Answer]:
    answers = []
    for item in items:
        answers.append(work(item))
        tell(len(answers))
    return answers


@dataclass(frozen=True)
class Job(Generic[Settings]):
    change: Change
    settings: Settings
    # The policy's `rules`; None switches a rule off.
    levels: Mapping[str, Severity | None] = field(default_factory=dict)
    is_excluded: Callable[[str], bool] = lambda path: False
    progress: Progress = no_progress
    # Set only by `check --run-tests`.
    prover: "Prover | None" = None
    spread: Spread = in_turn

    def graded(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        """Findings at the severities that the policy sets. A gate draws its label from these."""
        leveled = ((finding, self.levels.get(finding.rule, finding.severity)) for finding in findings)
        return tuple(
            f if level is f.severity else replace(f, severity=level) for f, level in leveled if level
        )


class Gate(Protocol[Settings]):
    """A pure function of a change and its settings: no clock, network, subprocess or printing."""

    name: str
    # True where the gate reads history and so marks findings `existing` itself. For the others the
    # engine calls `check` again on base, and matches findings by rule and key.
    reads_history: bool

    def rules(self) -> Sequence[Rule]: ...

    def subjects(self, job: Job[Settings]) -> Iterable[str]:
        """Every subject if the change checks everything, else those that it touches."""

    def check(self, job: Job[Settings], subjects: Sequence[str]) -> Iterable[Result]:
        """One result for each subject. A path that is no subject in head may be passed over."""
