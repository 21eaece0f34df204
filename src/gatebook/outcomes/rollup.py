"""The outcomes' part of `gatebook rollup`: each agent's frontmatter gets its latest task."""

from contextlib import suppress

from pydantic import ValidationError

from gatebook.engine.project import Project
from gatebook.formats import jsonl
from gatebook.formats.text import normalized_name
from gatebook.model import CannotCheck
from gatebook.outcomes import agent_file
from gatebook.outcomes.row import Entry, OutcomeRow
from gatebook.outcomes.settings import LEDGER
from gatebook.rows.search import Search


def update_agent_files(project: Project) -> tuple[list[str], list[str]]:
    """Update the file of each agent that has a split record. Return those that changed, and any warnings."""
    seen, changed, warnings = set(), [], []
    for entry, iterations in _latest_tasks(project):
        try:
            path = agent_file.find(project.root, entry.agent)
            # Two names may lead to one file, which gets the later task.
            if path and path not in seen:
                seen.add(path)
                changed += [path] * agent_file.note_task(project.root, path, entry, iterations)
        except CannotCheck as error:
            warnings.append(f"{error.cause}. {error.cure}")
    return sorted(changed), warnings


def _latest_tasks(project: Project) -> list[tuple[Entry, int]]:
    """Return those agents' latest valid rows in either layout, newest first, each with its iterations."""
    ledger, latest = project.ledger(LEDGER), []
    rows = (jsonl.lenient(entry.line.text) or {} for entry in ledger.records())
    agents = {normalized_name(Entry.from_row(row).agent) for row in rows} - {""}
    found = ledger.lines(Search("agent", agents, normalized_name)) if agents else ()
    # A record that lands late is folded in behind newer rows, so the last row need not be the latest.
    for _, line in sorted(found, key=ledger.time_of)[::-1]:
        entry = Entry.from_row(row := jsonl.lenient(line.text) or {})
        if (agent := normalized_name(entry.agent)) in agents:
            with suppress(ValidationError):
                latest.append((entry, OutcomeRow.model_validate(row).iterations))
                agents.remove(agent)
        if not agents:
            break
    return latest
