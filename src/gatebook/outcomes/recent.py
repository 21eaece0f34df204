"""An agent's last rows, found from the ledger's end without parsing anyone else's."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import BinaryIO

from gatebook.formats import jsonl, values
from gatebook.formats.text import normalized_name
from gatebook.outcomes import blockers
from gatebook.rows.search import Search, newest_first

WINDOW = 20


@dataclass(frozen=True)
class Entry:
    """What can be made out of a row. Old rows were never validated, and still count."""

    ts: str
    agent: str
    task: str
    outcome: str
    confidence: float | None
    blockers: tuple[str, ...]

    @classmethod
    def of(cls, fields: jsonl.Row) -> "Entry":
        ts, agent, task, outcome = (
            value.strip() if isinstance(value := fields.get(name), str) else ""
            for name in ("ts", "agent", "task", "outcome")
        )
        tags = fields.get("blockers")
        listed = (tag for tag in (tags if isinstance(tags, list) else [tags]) if isinstance(tag, str))
        try:
            confidence: float | None = values.number(fields.get("confidence"))
        except ValueError:
            confidence = None
        return cls(ts, agent, task, outcome.casefold(), confidence, blockers.normalized(listed))


def windows(ledger: BinaryIO, agents: Collection[str]) -> dict[str, list[tuple[bytes, Entry]]]:
    """Return each agent's last rows with their lines, oldest first, by the agent's normalized name."""
    found: dict[str, list[tuple[bytes, Entry]]] = {normalized_name(agent): [] for agent in agents}
    wanted = set(found)
    for text in newest_first(ledger, Search("agent", wanted, normalized_name)):
        entry = Entry.of(jsonl.lenient(text) or {})
        if (agent := normalized_name(entry.agent)) in wanted:
            found[agent].insert(0, (text, entry))
            if len(found[agent]) == WINDOW:
                wanted.remove(agent)
        if not wanted:
            break
    return found
