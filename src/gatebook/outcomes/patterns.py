"""Failures that repeat in an agent's last rows, and what to do about them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatebook.formats import jsonl
from gatebook.formats.text import normalized_name, quoted
from gatebook.outcomes.row import Entry
from gatebook.rows.reader import Reader
from gatebook.rows.search import Search

WINDOW = 20
_REPEATS = 2


class _Remedy(NamedTuple):
    action: str
    blockers: tuple[str, ...]
    advice: str

    def fits(self, entry: Entry) -> bool:
        return entry.outcome == "failed" and any(tag in entry.blockers for tag in self.blockers)


_REMEDIES = (
    _Remedy(
        "audit",
        ("stale-context", "missing-context"),
        "Audit the memory, indexes and docs that this agent reads, and make it read them first.",
    ),
    _Remedy("strengthen", ("missing-skill",), "Strengthen this agent: add the skill, or say when to use it."),
    _Remedy(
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
        return _Remedy(self.action, self.blockers, self.advice).fits(entry)


def last_rows(ledger: Reader, agents: Collection[str]) -> dict[str, list[tuple[bytes, Entry]]]:
    """Return each agent's last rows with their lines, oldest first, by the agent's normalized name."""
    found: dict[str, list[tuple[bytes, Entry]]] = {normalized_name(agent): [] for agent in agents}
    wanted = set(found)
    for _, text in ledger.newest_first(Search("agent", wanted, normalized_name)):
        entry = Entry.from_row(jsonl.lenient(text) or {})
        if (agent := normalized_name(entry.agent)) in wanted:
            found[agent].insert(0, (text, entry))
            if len(found[agent]) == WINDOW:
                wanted.remove(agent)
        if not wanted:
            break
    return found


def find_patterns(window: Sequence[Entry]) -> Iterator[Pattern]:
    """Yield the patterns in one agent's last rows."""
    for remedy in _REMEDIES:
        failures = list(filter(remedy.fits, window))
        if len(failures) >= _REPEATS:
            tags = tuple(tag for tag in remedy.blockers if any(tag in entry.blockers for entry in failures))
            yield Pattern(window[-1].agent, remedy.action, tags, len(failures), len(window), remedy.advice)


def has_remedy(entry: Entry) -> bool:
    return any(remedy.fits(entry) for remedy in _REMEDIES)
