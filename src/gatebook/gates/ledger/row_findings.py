"""A ledger's invalid lines as findings: few enough to read, each with the commit that brought it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from gatebook.gates.capping import capped
from gatebook.gates.ledger import rules
from gatebook.gates.ledger.births import births
from gatebook.gates.ledger.inspection import Inspection
from gatebook.gates.ledger.validation import Flaw
from gatebook.git.history import UNCOMMITTED
from gatebook.model import Finding, State

_OLD_LINE_HINT = (
    "Old lines never block. A line that is not a row may be mended; correct a row by appending another."
)


def findings(path: str, flaws: Iterable[Flaw], inspection: Inspection) -> Iterator[Finding]:
    def dated(flaw: Flaw) -> Flaw:
        # A row that comes back was accepted once, though it may not stand beside its own forgery.
        is_back = flaw.line.text in inspection.restored and flaw.problem.rule is not rules.NOT_UNIQUE
        return flaw._replace(is_new=False) if is_back else flaw

    listed = capped(map(dated, flaws), lambda flaw: (flaw.problem.rule.id, flaw.line.text, flaw.is_new))
    events = [event for event in inspection.events_by_heir[path] if event.commit != UNCOMMITTED]
    born = births(events, {flaw.line.text for flaw, _ in listed if flaw.is_new})
    for shown in sorted(listed, key=lambda shown: shown.fault.line.number):
        line, (rule, message, hint), is_new = shown.fault
        commit = born[line.text][-1].commit if born[line.text] else None
        finding = rule.finding(
            path, line.number, shown.told(message), hint=hint, commit=commit, digests=shown.digests
        )
        yield finding if is_new else replace(finding, state=State.EXISTING, hint=_OLD_LINE_HINT)
