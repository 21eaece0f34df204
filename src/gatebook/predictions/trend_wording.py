"""The results of `predict`, `reflect` and `trends`, as lines for a terminal."""

from collections.abc import Iterator

from gatebook.predictions.predicting import Predicted
from gatebook.predictions.reflecting import Reflected
from gatebook.predictions.rows import CalibrationRecord, Predictions
from gatebook.predictions.settings import CALIBRATION, REFLECTIONS
from gatebook.predictions.trend import RECORDS_NEEDED, Factor, Trend
from gatebook.predictions.trending import Trends
from gatebook.wording import counted

_SCORES = {
    "estimationAccuracy": "estimation accuracy",
    "predictionQuality": "prediction quality",
    "decisionQuality": "decision quality",
    "overall": "overall",
}
_MISSES = {
    "failed": "the task failed",
    "outcome-missed": "the outcome was not foreseen",
    "overestimated": "{} overestimated",
    "rework": "work was done again",
    "underestimated": "{} underestimated",
    "unforeseen": "unforeseen blocker: {}",
}


def prediction(result: Predicted) -> Iterator[str]:
    trend = result.trend
    estimates = Predictions.model_validate(result.row["predictions"]).quantities
    listed = ", ".join(f"{name} {amount:,}" for name, amount in estimates.items())
    yield f"Predicted {result.row['taskId']}: {listed}."
    if trend.missing:
        yield f"No correction factors for {_title(trend)} yet: {_shortfall(trend)}."
    else:
        yield f"Correction factors, from the last {trend.records} records of {_title(trend)}:"
        for name, factor in trend.factors.items():
            corrected = (factor.factor or 0) * estimates.get(name, 0)
            advice = f": expect about {_about(corrected)}" if corrected else ""
            yield f"  {name} {_factor(factor, trend)}{advice}"
        yield from _review(trend)
    yield f"Commit {result.path} before you start the work: that proves the prediction came first."


def reflection(result: Reflected) -> Iterator[str]:
    record = CalibrationRecord.model_validate(result.record)
    yield f"Reflected on {record.task_id}:"
    for name, (predicted, actual) in record.pairs.items():
        yield f"  {name:<20} {predicted:,} predicted, {actual:,} actual"
    for name, score in result.record["scores"].items():
        yield f"  {_SCORES[name]:<20} {'not given' if score is None else f'{score:.2f}{_source(name)}'}"
    if record.flags:
        asked = " A reflection is requested." if REFLECTIONS in result.written else ""
        yield f"Flags: {', '.join(record.flags)}.{asked}"
    yield f"Appended to {', '.join(result.written)}."


def trends(result: Trends) -> Iterator[str]:
    for index, trend in enumerate(result.groups):
        if index and not (trend.missing and result.groups[index - 1].missing):
            yield ""
        yield from _trend(trend)
    if not result.groups:
        yield f"No records found. A trend needs {RECORDS_NEEDED}; `gatebook reflect` writes them."
    if result.omitted:
        yield f"Left out {counted(result.omitted, 'less recent group')}: filter, or raise --max-groups."
    if result.skipped:
        yield f"Skipped {counted(result.skipped, 'malformed row')} of {CALIBRATION}."


def _trend(trend: Trend) -> Iterator[str]:
    if trend.missing:
        yield f"{_title(trend)}: no trend yet: {_shortfall(trend)}."
        return
    yield f"{_title(trend)}: the last {trend.records} records"
    yield f"  {'':<20} mean  median  direction"
    for name, score in trend.dimensions.items():
        direction = score.direction or f"only {counted(score.records, 'record')}"
        yield f"  {_SCORES[name]:<20} {score.mean:.2f}  {score.median:<6.2f}  {direction}{_source(name)}"
    yield f"  Top misses:{'' if trend.misses else ' none'}"
    for miss in trend.misses:
        yield f"    {_MISSES[miss.kind].format(miss.subject)} ({miss.records} of {trend.records})"
    yield "  Correction factors (actual / predicted):"
    yield from (f"    {name} {_factor(factor, trend)}" for name, factor in trend.factors.items())
    yield from (f"  {line}" for line in _review(trend))


def _title(trend: Trend) -> str:
    return f"{trend.agent_type} / {trend.task_type}"


def _shortfall(trend: Trend) -> str:
    return f"{trend.records} of {RECORDS_NEEDED} records, {trend.missing} more needed"


def _source(score: str) -> str:
    return " (self-reported)" if score == "predictionQuality" else ""


def _factor(factor: Factor, trend: Trend) -> str:
    if factor.factor is None:
        return "has no factor: it was always estimated at 0"
    left_out = f"; {factor.left_out} more estimated 0" if factor.left_out else ""
    basis = f" (from {counted(factor.records, 'record')}{left_out})" if factor.records < trend.records else ""
    return f"x{factor.factor:g}{basis}"


def _about(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.2g}"


def _review(trend: Trend) -> Iterator[str]:
    if trend.review:
        names = ", ".join(_SCORES.get(name, name) for name in trend.review)
        yield f"Wide spread in {names}: ask for human review before relying on an estimate."
