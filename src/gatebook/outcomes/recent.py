"""An agent's last rows, found from the ledger's end without parsing anyone else's."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from mmap import mmap

from gatebook.formats import jsonl, values
from gatebook.formats.text import normalized_name
from gatebook.outcomes import blockers

WINDOW = 20
_BLOCK_BYTES = 1 << 16
_AGENT = re.compile(rb'"agent"[ \t]*:[ \t]*("[^"\\\n]*+(?:\\.[^"\\\n]*+)*+")')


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


def windows(ledger: bytes | mmap, agents: Collection[str]) -> dict[str, list[tuple[bytes, Entry]]]:
    """By identity, each agent's last rows with their lines, oldest first."""
    found: dict[str, list[tuple[bytes, Entry]]] = {normalized_name(agent): [] for agent in agents}
    wanted = set(found)

    def names_one(text: bytes) -> bool:
        return not wanted.isdisjoint(map(_spelled, set(_AGENT.findall(text))))

    for block in filter(names_one, _blocks(ledger)):
        for text in map(jsonl.bare, filter(names_one, reversed(block.split(b"\n")))):
            entry = Entry.of(jsonl.lenient(text) or {})
            if (agent := normalized_name(entry.agent)) in wanted:
                found[agent].insert(0, (text, entry))
                if len(found[agent]) == WINDOW:
                    wanted.remove(agent)
        if not wanted:
            break
    return found


def _spelled(literal: bytes) -> str:
    """The identity in a JSON string."""
    if b"\\" not in literal:
        return normalized_name(literal[1:-1].decode(errors="replace"))
    return normalized_name((jsonl.lenient(b'{"agent":%b}' % literal) or {}).get("agent", ""))


def _blocks(ledger: bytes | mmap) -> Iterator[bytes]:
    """Runs of whole lines, from the end."""
    end = len(ledger)
    while end:
        start = ledger.rfind(b"\n", 0, max(end - _BLOCK_BYTES, 0)) + 1
        yield ledger[start:end]
        end = start
