"""A ledger's invalid lines as findings: few enough to read, each with the commit that brought it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gatebook.gates import digests
from gatebook.gates.ledger import rules
from gatebook.gates.ledger.inspection import Inspection
from gatebook.gates.ledger.timeline import births
from gatebook.gates.ledger.validation import Flaw
from gatebook.git.history import UNCOMMITTED
from gatebook.model import Finding, State

_MAX_FINDINGS_PER_RULE = 20
_OLD_LINE_HINT = (
    "Old lines never block. A line that is not a row may be mended; correct a row by appending another."
)


def findings(path: str, flaws: Iterable[Flaw], inspection: Inspection) -> Iterator[Finding]:
    # Each shown flaw, with the digests that it stands for: the last of a rule stands for all later ones.
    shown: dict[tuple[str, bool], list[tuple[Flaw, list[str]]]] = defaultdict(list)
    copies: Counter[str] = Counter()
    for flaw in flaws:
        rule = flaw.problem.rule
        # A row that comes back was accepted once, though it may not stand beside its own forgery.
        is_new = flaw.is_new and (flaw.line.text not in inspection.restored or rule is rules.NOT_UNIQUE)
        group, digest = shown[rule.id, is_new], digests.of(rule.id, flaw.line.text)
        copies[digest] += 1
        if len(group) < _MAX_FINDINGS_PER_RULE:
            group.append((flaw._replace(is_new=is_new), []))
        group[-1][1].append(digests.of(digest, str(copies[digest])))
    listed = sorted(
        (item for group in shown.values() for item in group), key=lambda item: item[0].line.number
    )
    events = [event for event in inspection.events if event.heir == path and event.commit != UNCOMMITTED]
    born = births(events, {flaw.line.text for flaw, _ in listed if flaw.is_new})
    for (line, (rule, message, hint), is_new), covered in listed:
        if len(covered) > 1:
            message += f" (and {len(covered) - 1:,} later lines break this rule too)"
        commit = born[line.text][-1].commit if born[line.text] else None
        finding = rule.finding(path, line.number, message, hint=hint, commit=commit, digests=tuple(covered))
        yield finding if is_new else replace(finding, state=State.EXISTING, hint=_OLD_LINE_HINT)
