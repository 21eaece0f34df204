"""Faults as findings: few enough to read, and each waivable for its row alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gatebook.gates import digests
from gatebook.gates.predictions.book import Entry
from gatebook.gates.predictions.validation import Fault
from gatebook.gates.predictions.wording import clipped
from gatebook.model import Finding

_MOST_PER_RULE = 20
Located = tuple[Entry, str | None, Fault]


def of(faults: Iterable[Located]) -> Iterator[Finding]:
    # The last finding of a group stands for all its later rows.
    groups: dict[object, list[tuple[Located, list[str]]]] = defaultdict(list)
    copies: Counter[str] = Counter()
    for entry, task, fault in faults:
        digest = digests.of(fault.rule.id, entry.line.text)
        copies[digest] += 1
        group = groups[entry.path, fault.rule.id]
        if len(group) < _MOST_PER_RULE:
            group.append(((entry, task, fault), []))
        group[-1][1].append(digests.of(digest, str(copies[digest])))
    shown = sorted((item for group in groups.values() for item in group), key=lambda item: item[0][0])
    for (entry, task, fault), covered in shown:
        message = f"task `{clipped(task)}`: {fault.message}" if task else fault.message
        if len(covered) > 1:
            message += f" (and {len(covered) - 1:,} later rows break this rule too)"
        yield fault.rule.finding(
            entry.path,
            entry.line.number,
            message,
            hint=fault.hint,
            key=covered[0],
            commit=fault.commit,
            severity=fault.severity,
            digests=tuple(covered),
        )
