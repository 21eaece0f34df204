"""Rows' problems as findings: few enough to read, each with the commit that brought its row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gatebook.gates import digests
from gatebook.gates.ledger.row_rules import Problem
from gatebook.gates.ledger.timeline import Event, births
from gatebook.gates.outcomes.tables import Judged
from gatebook.git.history import UNCOMMITTED
from gatebook.model import Finding
from gatebook.readers.jsonl import Line

_MAX_FINDINGS_PER_RULE = 20


def findings(path: str, rows: Iterable[Judged], events: Sequence[Event]) -> Iterator[Finding]:
    # The last finding of a rule stands for all later ones, and so holds their digests.
    shown: dict[str, list[tuple[Line, Problem, list[str]]]] = defaultdict(list)
    copies: Counter[str] = Counter()
    for line, problem in ((row.line, problem) for row in rows for problem in row.problems):
        group, digest = shown[problem.rule.id], digests.of(problem.rule.id, line.text)
        if len(group) < _MAX_FINDINGS_PER_RULE:
            group.append((line, problem, []))
        copies[digest] += 1
        group[-1][2].append(digests.of(digest, str(copies[digest])))
    listed = sorted((item for group in shown.values() for item in group), key=lambda item: item[0].number)
    born = births([e for e in events if e.commit != UNCOMMITTED], {line.text for line, _, _ in listed})
    for line, (rule, message, hint), covered in listed:
        if len(covered) > 1:
            message += f" (and {len(covered) - 1:,} later rows break this rule too)"
        commit = born[line.text][-1].commit if born[line.text] else None
        yield rule.finding(path, line.number, message, hint=hint, commit=commit, digests=tuple(covered))
