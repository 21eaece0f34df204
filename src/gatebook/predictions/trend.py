"""What the records of one agent and task type say. Pure statistics: nothing here reads a file."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, quantiles
from typing import Literal

from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.scores import HIGH_MISS_UNDER, rounded

RECORDS_NEEDED = 5
_STABLE_WITHIN = 0.05
_WIDE_DEVIATION = 0.2
# The middle half of a quantity's ratios is wide when its top is over this many times its bottom.
_WIDE_RATIOS = 3
_CLOSE_ACCURACY = 0.8
_LARGEST_RATIO = 1e15
_PATTERNS_SHOWN = 3
_DIMENSIONS = {
    "estimationAccuracy": "estimation_accuracy",
    "predictionQuality": "prediction_quality",
    "decisionQuality": "decision_quality",
    "overall": "overall",
}

Direction = Literal["improving", "stable", "degrading"]
MissKind = Literal["failed", "outcome-missed", "overestimated", "rework", "underestimated", "unforeseen"]
_Pairs = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Dimension:
    # Those that have this score: `predictionQuality` is optional.
    records: int
    mean: float
    median: float
    deviation: float
    # None where too few records have the score.
    direction: Direction | None


@dataclass(frozen=True)
class Miss:
    kind: MissKind
    # The quantity or the blocker, for the kinds that have one.
    subject: str | None
    records: int


@dataclass(frozen=True)
class Factor:
    # The median of actual / predicted; None if no record has a ratio.
    factor: float | None
    records: int
    # Records that estimated 0 and then needed some, which no factor would have corrected.
    left_out: int


@dataclass(frozen=True)
class Trend:
    agent_type: str
    task_type: str
    records: int
    # How many more it takes. Until this is 0, the rest is empty.
    missing: int
    dimensions: dict[str, Dimension] = field(default_factory=dict)
    misses: list[Miss] = field(default_factory=list)
    factors: dict[str, Factor] = field(default_factory=dict)
    # The dimensions and quantities that are spread so widely that a person should look.
    review: list[str] = field(default_factory=list)


def of(agent_type: str, task_type: str, records: Sequence[CalibrationRecord]) -> Trend:
    """`records` are oldest first."""
    if len(records) < RECORDS_NEEDED:
        return Trend(agent_type, task_type, len(records), RECORDS_NEEDED - len(records))
    dimensions = {
        name: _dimension(values)
        for name, attribute in _DIMENSIONS.items()
        if (values := [score for one in records if (score := getattr(one.scores, attribute)) is not None])
    }
    pairs = [record.pairs for record in records]
    ratios = _ratios(pairs)
    review = [name for name, dimension in dimensions.items() if dimension.deviation > _WIDE_DEVIATION]
    review += [name for name, values in ratios.items() if _are_scattered(values)]
    factors = {name: _factor(values) for name, values in ratios.items()}
    return Trend(agent_type, task_type, len(records), 0, dimensions, _top(records, pairs), factors, review)


def _dimension(values: Sequence[float]) -> Dimension:
    mean = fmean(values)
    deviation = math.sqrt(fmean([(value - mean) ** 2 for value in values]))
    mean, middle, deviation = (rounded(_settled(figure)) for figure in (mean, median(values), deviation))
    return Dimension(len(values), mean, middle, deviation, _direction(values))


def _direction(values: Sequence[float]) -> Direction | None:
    if len(values) < RECORDS_NEEDED:
        return None
    half = len(values) // 2
    change = _settled(fmean(values[-half:]) - fmean(values[:half]))
    return "stable" if abs(change) <= _STABLE_WITHIN else "improving" if change > 0 else "degrading"


def _settled(figure: float) -> float:
    """Without the error of float arithmetic, which would tip a figure that is exactly on a bound."""
    return round(figure, 9)


def _ratios(pairs: Sequence[_Pairs]) -> dict[str, list[float | None]]:
    ratios = defaultdict(list)
    for each in pairs:
        for name, (predicted, actual) in each.items():
            has_ratio = actual < predicted * _LARGEST_RATIO
            ratios[name].append(1.0 if actual == predicted else actual / predicted if has_ratio else None)
    return dict(sorted(ratios.items()))


def _factor(ratios: Sequence[float | None]) -> Factor:
    known = [ratio for ratio in ratios if ratio is not None]
    if not known:
        return Factor(None, 0, len(ratios))
    middle = _settled(median(known))
    factor = rounded(middle) if middle >= 0.1 else float(f"{middle:.2g}")
    return Factor(factor, len(known), len(ratios) - len(known))


def _are_scattered(ratios: Sequence[float | None]) -> bool:
    """Scores cannot show this: three times too high and three times too low score the same."""
    known = [ratio for ratio in ratios if ratio is not None]
    if len(known) < RECORDS_NEEDED:
        return False
    low, _, high = quantiles(known, method="inclusive")
    return high > low * _WIDE_RATIOS


def _top(records: Sequence[CalibrationRecord], pairs: Sequence[_Pairs]) -> list[Miss]:
    counts = Counter(miss for one, its in zip(records, pairs, strict=True) for miss in _misses(one, its))
    return [Miss(kind, subject, count) for (kind, subject), count in counts.most_common(_PATTERNS_SHOWN)]


def _misses(record: CalibrationRecord, pairs: _Pairs) -> Iterator[tuple[MissKind, str | None]]:
    if record.actuals.failed:
        yield "failed", None
    for name, (predicted, actual) in pairs.items():
        if min(predicted, actual) < _settled(max(predicted, actual) * _CLOSE_ACCURACY):
            yield "underestimated" if predicted < actual else "overestimated", name
    if record.actuals.rework_loops:
        yield "rework", None
    if (quality := record.scores.prediction_quality) is not None and quality < HIGH_MISS_UNDER:
        yield "outcome-missed", None
    foreseen = {"", "none", *map(_folded, record.predictions.predicted_blockers)}
    for blocker in sorted(set(map(_folded, record.actuals.actual_blockers)) - foreseen):
        yield "unforeseen", blocker


def _folded(text: str) -> str:
    return " ".join(text.lower().split())
