"""Failures that repeat, and what to do about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatebook.formats.text import quoted
from gatebook.outcomes.recent import Entry

_REPEATS = 2


class Remedy(NamedTuple):
    action: str
    blockers: tuple[str, ...]
    advice: str

    def fits(self, entry: Entry) -> bool:
        return entry.outcome == "failed" and any(tag in entry.blockers for tag in self.blockers)


REMEDIES = (
    Remedy(
        "audit",
        ("stale-context", "missing-context"),
        "Audit the memory, indexes and docs that this agent reads, and make it read them first.",
    ),
    Remedy("strengthen", ("missing-skill",), "Strengthen this agent: add the skill, or say when to use it."),
    Remedy(
        "persona-review",
        ("wrong-approach",),
        "Hold a persona review: check that this agent's role and priorities suit its tasks.",
    ),
)


@dataclass(frozen=True)
class Pattern:
    agent: str
    # `audit`, `strengthen` or `persona-review`.
    action: str
    blockers: tuple[str, ...]
    failures: int
    # How many of the agent's rows were looked at.
    among: int
    advice: str

    @property
    def message(self) -> str:
        tags = " or ".join(f"`{tag}`" for tag in self.blockers)
        return f"{quoted(self.agent)} failed {self.failures} of its last {self.among} tasks with {tags}"

    def includes(self, entry: Entry) -> bool:
        return Remedy(self.action, self.blockers, self.advice).fits(entry)


def has_remedy(entry: Entry) -> bool:
    return any(remedy.fits(entry) for remedy in REMEDIES)


def find(window: Sequence[Entry]) -> Iterator[Pattern]:
    """The patterns in one agent's last rows."""
    for remedy in REMEDIES:
        failures = list(filter(remedy.fits, window))
        if len(failures) >= _REPEATS:
            tags = tuple(tag for tag in remedy.blockers if any(tag in entry.blockers for entry in failures))
            yield Pattern(window[-1].agent, remedy.action, tags, len(failures), len(window), remedy.advice)
