"""A row as a line of the ledger, once the gates that will read it have had their say."""

import json
from collections.abc import Iterator

from gatebook.engine.project import Project
from gatebook.files import tail
from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_ROW_BYTES, too_large
from gatebook.model import CannotCheck, Severity
from gatebook.outcomes import rules
from gatebook.outcomes.claims import Claims
from gatebook.outcomes.settings import OutcomesSettings
from gatebook.rows.row_rules import NO_UNIQUE_KEY, NOT_UNIQUE, Problem, RowRules, unique_key
from gatebook.rows.search import Search
from gatebook.rows.settings import LedgerSettings

# Legal in JSON, but readers that use `splitlines` would cut the row there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_NOT_WRITTEN = "Nothing was written."


def line_of(row: jsonl.Row) -> bytes:
    try:
        line = json.dumps(row, ensure_ascii=False, separators=(",", ":")).translate(_LINE_BREAKS).encode()
    except UnicodeEncodeError:
        raise CannotCheck("the text is not valid UTF-8", f"Pass it as UTF-8. {_NOT_WRITTEN}") from None
    if len(line) > MAX_ROW_BYTES:
        cause = too_large("the row", len(line), MAX_ROW_BYTES).message
        raise CannotCheck(cause, f"Put the bulk in a file, and name that in the notes. {_NOT_WRITTEN}")
    return line


def warnings(project: Project, path: str, row: jsonl.Row, line: bytes) -> list[Problem]:
    """What the gates will say of the row. Raises CannotCheck if they would block it."""
    levels = project.policy.levels
    problems = [
        *Claims(project.settings.of(OutcomesSettings), levels).problems(row),
        *_as_ledger(project, path, row, line),
    ]
    graded = [(problem, levels.get(problem.rule.id, problem.rule.severity)) for problem in problems]
    for (rule, message, _), level in graded:
        if level is Severity.ERROR:
            cure = rule.hint if rule is rules.UNKNOWN_BLOCKER else f"See `gatebook explain {rule.id}`."
            raise CannotCheck(f"the gate would reject this row: {message}", f"{cure} {_NOT_WRITTEN}")
    return [problem for problem, level in graded if level and level.reported is Severity.WARNING]


def _as_ledger(project: Project, path: str, row: jsonl.Row, line: bytes) -> Iterator[Problem]:
    """The policy may give this ledger a `schema` or a `unique` field too."""
    entries = tuple(entry for entry in project.settings.ledgers if entry.covers(path))
    if not any(entry.schema or entry.unique for entry in entries):
        return
    row_rules = RowRules(LedgerSettings(entries, project.policy.schemas), path)
    yield from row_rules.problems(line)
    for field in row_rules.unique_fields:
        if (key := unique_key(row, field)) is None:
            yield Problem(NO_UNIQUE_KEY, f"the row has no `{field}`")
            continue
        others = tail.rows(project.root / path, Search.for_unique_keys(field, {key}))
        if any(unique_key(other, field) == key for other in others):
            yield Problem(NOT_UNIQUE, f"`{field}` is the same as in an earlier row")
