"""Faults as findings: few enough to read, and each waivable for its row alone."""

from collections.abc import Iterable, Iterator

from gatebook.model import Finding
from gatebook.predictions.book import Entry
from gatebook.predictions.validation import Fault
from gatebook.predictions.wording import clipped
from gatebook.rows.capping import capped

Located = tuple[Entry, str | None, Fault]


def of(faults: Iterable[Located]) -> Iterator[Finding]:
    listed = capped(faults, lambda each: (each[2].rule.id, each[0].line.text, each[0].path))
    for shown in sorted(listed, key=lambda shown: shown.fault[0]):
        entry, task, fault = shown.fault
        message = f"task `{clipped(task)}`: {fault.message}" if task else fault.message
        yield fault.rule.finding(
            entry.path,
            entry.line.number,
            shown.told(message),
            hint=fault.hint,
            key=shown.digests[0],
            commit=fault.commit,
            severity=fault.severity,
            digests=shown.digests,
        )
