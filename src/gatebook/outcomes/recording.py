"""Recording a task: derive its outcome, append the row, update the agent's file, look for patterns."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gatebook.engine.project import Project
from gatebook.files import tail
from gatebook.formats import values
from gatebook.formats.text import normalized_name
from gatebook.model import CannotCheck
from gatebook.outcomes import admission, agent_file, patterns, recent
from gatebook.outcomes.blockers import normalized
from gatebook.outcomes.decision import Facts
from gatebook.outcomes.patterns import Pattern
from gatebook.outcomes.recent import Entry
from gatebook.outcomes.row import commands
from gatebook.outcomes.settings import LEDGER, SUPERVIBE_LEDGER

_COUNT = values.between(0, whole=True).read
_SCORE = values.between(0, 10).read


@dataclass(frozen=True)
class Recorded:
    ledger: str
    row: dict[str, Any]
    # Why the outcome is not `success`.
    reasons: tuple[str, ...]
    # The agent's Markdown file, if it was updated.
    agent_file: str | None
    # The agent's last 20 rows, oldest first; this one is the last.
    recent: tuple[Entry, ...]
    patterns: tuple[Pattern, ...]
    warnings: tuple[str, ...]


def ledger_of(root: Path) -> str:
    return SUPERVIBE_LEDGER if (root / ".supervibe").is_dir() else LEDGER


def record(
    project: Project,
    *,
    agent: str,
    task: str,
    confidence: float | str,
    verification: Sequence[str] = (),
    read_only: bool = False,
    corrections: int | str = 0,
    polish_only: bool = False,
    iterations: int | str = 1,
    blockers: Sequence[str] = (),
    abandoned: bool = False,
    skipped_context: bool = False,
    no_confidence_footer: bool = False,
    notes: str | None = None,
) -> Recorded:
    """Raises CannotCheck, and then has written nothing. Trouble with the agent's file is only a warning."""
    agent, task = _read("agent", values.text, agent), _read("task", values.text, task)
    checks = [*(_read("verification", commands, verification) or ()), *["read-only"] * read_only]
    notes = _read("notes", values.text, notes) if notes and str(notes).strip() else None
    if polish_only and not notes:
        raise CannotCheck("`polish-only` needs `notes`", "Say in --notes why the corrections were optional.")
    facts = Facts(
        _read("confidence", _SCORE, confidence),
        is_verified=bool(checks),
        corrections=_read("corrections", _COUNT, corrections),
        polish_only=polish_only,
        abandoned=abandoned,
        skipped_context=skipped_context,
        no_confidence_footer=no_confidence_footer,
    )
    given = [blockers] if isinstance(blockers, str) else blockers
    tags = [tag for each in given for tag in str(each).split(",")]
    reasons = facts.reasons
    fields = {
        "agent": agent,
        "task": task,
        "outcome": facts.outcome,
        "iterations": _read("iterations", _COUNT, iterations),
        "blockers": list(normalized([*tags, *facts.blockers()])),
        "confidence": facts.confidence,
        "userCorrections": facts.corrections,
        "verification": list(dict.fromkeys(checks)),
    }
    if notes or reasons:
        fields["notes"] = notes or f"{'; '.join(reasons).capitalize()}."
    return _append(project, fields, reasons)


def _read(name: str, read: Callable[[Any], Any], value: object) -> Any:
    try:
        return read(value)
    except ValueError as error:
        raise CannotCheck(f"`{name}` {error}", "Correct it and record again. Nothing was written.") from None


def _append(project: Project, fields: dict[str, Any], reasons: tuple[str, ...]) -> Recorded:
    path = ledger_of(project.root)
    caveats = project.ignore_warnings([path])
    with project.writing() as writer:
        # The time is taken under the lock, so that the ledger stays in order.
        row = {"ts": values.stamp(datetime.now(UTC)), **fields}
        line, entry = admission.line_of(row), Entry.of(row)
        for rule, message, hint in admission.warnings(project, path, row, line):
            caveats.append(f"{message}. {hint or rule.hint}")
        window = (*_earlier(project.root / path, entry.agent), entry)[-recent.WINDOW :]
        writer.append(path, [line])
        try:
            updated = agent_file.update(project.root, entry, row["iterations"])
        except CannotCheck as error:
            updated = None
            caveats.append(f"{error.cause}. {error.cure} The row is recorded; do not record it again.")
    return Recorded(path, row, reasons, updated, window, tuple(patterns.find(window)), tuple(caveats))


def _earlier(ledger: Path, agent: str) -> list[Entry]:
    # Whatever else stands in the ledger's place is reported by the append.
    if not os.path.isfile(ledger):
        return []
    with tail.opened(ledger) as file:
        return [entry for _, entry in recent.windows(file, [agent])[normalized_name(agent)]]
