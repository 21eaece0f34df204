"""`.gepa/registry.yaml`: the trust that is claimed for each judge."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gatebook.formats import yaml
from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import quoted
from gatebook.git.tree import Tree
from gatebook.judges.layout import REGISTRY

LOW, MEDIUM, HIGH = LEVELS = "low", "medium", "high"
SHAPE = "Write `agents: {NAME: {trust: low, agent_model: ..., judge_model: ...}}`."
NO_TRUST = "has no `trust`"
_TEXT_FIELDS = "trust", "agent_model", "judge_model"


@dataclass(frozen=True)
class Entry:
    # Of `trust`, or else of the name.
    line: int = field(compare=False)
    # One of LEVELS, or None where the entry has a fault.
    trust: str | None = None
    agent_model: str | None = None
    judge_model: str | None = None
    # What is wrong with it, as in "has no `trust`".
    fault: str | None = None


def read(tree: Tree) -> dict[str, Entry]:
    """By name; empty where there is no registry. Raises Unreadable."""
    return parse(tree.text(REGISTRY)) if tree.kind(REGISTRY) else {}


def parse(text: str) -> dict[str, Entry]:
    """Raises Unreadable."""
    document = yaml.load(text)
    if document.value is None:
        return {}
    if not isinstance(document.value, dict) or "agents" not in document.value:
        raise Unreadable(Cause.SYNTAX, "it has no `agents` mapping", SHAPE, document.first_line)
    agents = document.value["agents"] or {}
    if not isinstance(agents, dict):
        raise Unreadable(Cause.SYNTAX, "`agents` is not a mapping of names", SHAPE, document.line("agents"))
    return dict(_entries(document))


def _entries(document: yaml.Document) -> Iterator[tuple[str, Entry]]:
    # Read as written, since a folder may be called `007` or `no`.
    for name, (_, node) in document.pairs(document.node("agents")).items():
        written = {key: value for key, (_, value) in document.pairs(node).items() if key in _TEXT_FIELDS}
        texts = {
            key: value.value.strip() if isinstance(value.value, str) else None
            for key, value in written.items()
            if value.tag != yaml.TAG + "null"
        }
        trust, fault = (texts.get("trust") or "").lower(), None
        if not_text := [key for key, text in texts.items() if text is None]:
            fault = f"has a `{not_text[0]}` that is not text"
        elif trust not in LEVELS:
            fault = f"has the trust {quoted(trust)}, not low, medium or high" if trust else NO_TRUST
        models = texts.get("agent_model") or None, texts.get("judge_model") or None
        line = document.line("agents", name, "trust")
        yield name, Entry(line, trust if trust in LEVELS else None, *models, fault)
