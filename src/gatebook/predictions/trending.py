"""The latest records of each agent and task type, and their trends."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from gatebook.engine.project import Project
from gatebook.files import tail
from gatebook.formats import jsonl
from gatebook.formats.text import normalized_name
from gatebook.model import CannotCheck
from gatebook.predictions import ledgers, trend
from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.settings import CALIBRATION
from gatebook.predictions.trend import RECORDS_NEEDED, Trend

LAST = 10
MAX_GROUPS = 200
_Group = tuple[str, str]
_identity = lru_cache(maxsize=4096)(normalized_name)


@dataclass(frozen=True)
class Trends:
    # By agent, then task type.
    groups: list[Trend]
    # Malformed rows that were met on the way back to the records used.
    skipped: int
    # Groups beyond the limit: those whose latest record is oldest.
    omitted: int


@dataclass
class _Latest:
    # Newest first.
    records: dict[_Group, list[CalibrationRecord]] = field(default_factory=dict)
    skipped: int = 0
    omitted: set[_Group] = field(default_factory=set)


def trends(
    project: Project,
    agent_type: str | None = None,
    task_type: str | None = None,
    last: int = LAST,
    max_groups: int = MAX_GROUPS,
) -> Trends:
    """Names match in any letter case. With both given there is exactly one group, even with no record."""
    if last < RECORDS_NEEDED:
        cause = f"a trend needs {RECORDS_NEEDED} records, and the last {last} are too few"
        raise CannotCheck(cause, f"Ask for {RECORDS_NEEDED} or more.")
    if max_groups < 1:
        raise CannotCheck(f"{max_groups} groups would show nothing", "Ask for 1 or more.")
    agent, kind = (agent_type or "").strip(), (task_type or "").strip()
    latest = _latest(project, _identity(agent), _identity(kind), last, max_groups)
    groups = [
        trend.of(records[0].agent_type, records[0].task_type, records[::-1])
        for _, records in sorted(latest.records.items())
    ]
    if agent and kind and not groups:
        groups = [trend.of(agent, kind, [])]
    return Trends(groups, latest.skipped, len(latest.omitted))


def _latest(project: Project, agent: str, kind: str, last: int, max_groups: int) -> _Latest:
    """Only the rows that are used are validated, which is most of the cost of a row."""
    latest = _Latest()
    for row in _rows(project):
        try:
            group = _identity(row["agentType"]), _identity(row["taskType"])
        except (KeyError, TypeError, AttributeError):
            latest.skipped += 1
            continue
        if (agent and agent != group[0]) or (kind and kind != group[1]):
            continue
        held = latest.records.get(group, [])
        if not held and len(latest.records) == max_groups:
            latest.omitted.add(group)
        elif len(held) < last:
            try:
                held.append(CalibrationRecord.model_validate(row))
                latest.records[group] = held
            except ValidationError:
                latest.skipped += 1
        if agent and kind and len(held) == last:
            break
    return latest


def _rows(project: Project) -> Iterator[Any]:
    """Newest first, with None for a line that is not JSON."""
    for file in reversed(ledgers.files(project, CALIBRATION)):
        for line in tail.lines(project.root / file):
            try:
                row = from_json(line)
            except ValueError:
                # The quick parser refuses a little that the gates take, such as half a surrogate pair.
                row = jsonl.lenient(line)
            # Other ledgers may share an archive.
            if not line.isspace() and (file == CALIBRATION or b'"actuals"' in line):
                yield row
