"""What can be wrong with a prediction or a record by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from gatebook.formats import jsonl
from gatebook.formats.values import problems
from gatebook.model import Rule, Severity
from gatebook.predictions import rules, scores
from gatebook.predictions.rows import CalibrationRecord, PredictionRow, Scores
from gatebook.predictions.settings import PREDICTIONS
from gatebook.predictions.wording import figure, listed, names


class Fault(NamedTuple):
    rule: Rule
    message: str
    hint: str | None = None
    severity: Severity | None = None
    commit: str | None = None


@dataclass(frozen=True)
class Scored:
    record: CalibrationRecord
    # As recomputed, whatever the record claims.
    scores: Scores
    flags: list[str]


def read_prediction(row: jsonl.Row) -> PredictionRow | Fault:
    try:
        return PredictionRow.model_validate(row)
    except ValidationError as error:
        return Fault(rules.INVALID_PREDICTION, listed(problems(error), "; "))


def read_record(row: jsonl.Row) -> Scored | Fault:
    try:
        record = CalibrationRecord.model_validate(row)
    except ValidationError as error:
        return Fault(rules.INVALID_RECORD, listed(problems(error), "; "))
    if not (estimates := record.predictions.quantities):
        return Fault(rules.EMPTY, "`predictions` holds no estimate, such as `estimatedFiles`")
    if not record.pairs:
        return Fault(rules.EMPTY, f"`actuals` measures nothing that was estimated: {names(estimates)}")
    computed = scores.compute(record.predictions, record.actuals, record.scores.prediction_quality)
    return Scored(record, computed, scores.flags(computed, record.actuals))


def faults(scored: Scored) -> Iterator[Fault]:
    record = scored.record
    claimed, computed = (each.model_dump(by_alias=True) for each in (record.scores, scored.scores))
    if wrong := [
        f"`{name}` is {figure(claimed[name])} but should be {figure(value)}"
        for name, value in computed.items()
        if value is not None and not scores.agree(claimed[name], value)
    ]:
        yield Fault(rules.WRONG_SCORE, "; ".join(wrong))
    yield from _of_flags(scored)
    if unmeasured := sorted(record.predictions.quantities.keys() - record.actuals.quantities.keys()):
        yield Fault(rules.UNMEASURED, f"the scores leave out what has no actual value: {names(unmeasured)}")


def broken_rules(path: str, text: bytes) -> list[Rule]:
    read = (read_prediction if path == PREDICTIONS else read_record)(jsonl.lenient(text) or {})
    if isinstance(read, Fault):
        return [read.rule]
    return [fault.rule for fault in faults(read)] if isinstance(read, Scored) else []


def _of_flags(scored: Scored) -> Iterator[Fault]:
    record = scored.record
    given = {flag.strip().casefold() for flag in record.flags}
    # A writer that rounds another way may raise a flag a hair early. None may leave one out.
    earned = {*scored.flags, *scores.flags(record.scores, record.actuals)}
    clauses = []
    if missing := [flag for flag in scored.flags if flag not in given]:
        clauses.append(f"lacks {names(missing)}")
    if extra := [flag for flag in scores.FLAGS if flag in given - earned]:
        clauses.append(f"should not have {names(extra)}")
    if clauses:
        yield Fault(rules.WRONG_FLAGS, f"`flags` {', and '.join(clauses)}")
