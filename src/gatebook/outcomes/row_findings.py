"""Rows' problems as findings: few enough to read, each with the commit that brought its row."""

from collections.abc import Iterable, Iterator, Sequence

from gatebook.model import Finding
from gatebook.outcomes.tables import Judged
from gatebook.rows.capping import capped
from gatebook.rows.timeline import Event, additions


def findings(path: str, rows: Iterable[Judged], events: Sequence[Event]) -> Iterator[Finding]:
    faults = ((row.line, problem) for row in rows for problem in row.problems)
    listed = capped(faults, lambda fault: (fault[1].rule.id, fault[0].text, None))
    added = additions(events, {line.text for (line, _), _ in listed})
    for shown in sorted(listed, key=lambda shown: shown.fault[0].number):
        line, (rule, message, hint) = shown.fault
        commit = added[line.text][-1].commit_id if line.text in added else None
        yield rule.finding(
            path, line.number, shown.told(message), hint=hint, commit=commit, digests=shown.digests
        )
