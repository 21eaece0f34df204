"""Bad news that went missing when a refused record was mended. The ledger gate guards every other row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gatebook.formats import jsonl
from gatebook.formats.values import number
from gatebook.model import Severity
from gatebook.predictions import rules, scores
from gatebook.predictions.quantities import quantity_of
from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.search import task_of
from gatebook.predictions.validation import Fault
from gatebook.predictions.wording import clipped, figure, listed
from gatebook.rows.faults import Inspection


def refused_actuals(inspection: Inspection | None) -> dict[str | None, list[jsonl.Row]]:
    """Return, by task, the `actuals` of the rejected records that the change mended or removed."""
    found = defaultdict(list)
    for _, text in inspection.mended_lines() if inspection else ():
        for row in jsonl.salvaged(text):
            if isinstance(actuals := row.get("actuals", row), dict):
                found[task_of(row)].append(actuals)
    return found


def faults(record: CalibrationRecord, told: Sequence[jsonl.Row]) -> Iterator[Fault]:
    """Yield how a record is better news than the `actuals` that its task's refused records told."""
    if not record.actuals.failed and any(str(each.get("failed")).lower() == "true" for each in told):
        yield Fault(rules.FAILURE_ERASED, "its refused record said that it failed, and this one does not")
    elif clauses := list(dict.fromkeys(clause for each in told for clause in _gains(each, record))):
        message = f"its refused record was mended into a better one: {listed(clauses, '; ')}"
        yield Fault(rules.FAILURE_ERASED, message, severity=Severity.WARNING)


def _gains(before: jsonl.Row, record: CalibrationRecord) -> Iterator[str]:
    for key, written in before.items():
        with suppress(ValueError):  # what was no number had to change
            old, name = number(written), quantity_of("actual", key)
            if key == "reworkLoops" and record.actuals.rework_loops < old:
                yield f"`{key}` was {figure(old)}"
            elif name and name in record.pairs and old >= 0:
                predicted, actual = record.pairs[name]
                if scores.accuracy(predicted, actual) > scores.accuracy(predicted, old):
                    yield f"`{clipped(key)}` was {figure(old)}"
