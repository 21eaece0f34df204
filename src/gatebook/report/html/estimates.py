"""Predicted against actual: a chart for each quantity, and a row for each agent and kind of work."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from gatebook.formats.names import identity
from gatebook.predictions import scores
from gatebook.predictions.validation import Scored
from gatebook.report.html.axis import Axis

# Where the largest amount is this many times the median, a linear chart would be one corner of dots.
_WIDE = 20


class Scatter(NamedTuple):
    name: str
    axis: Axis
    # By x, y and whether it missed by over twofold, how many tasks lie there.
    dots: Counter[tuple[float, float, bool]]
    over: int
    exact: int
    under: int


class Group(NamedTuple):
    agent: str
    work: str
    tasks: int
    estimation: float
    flagged: int


def quantities(records: Sequence[Scored]) -> list[tuple[str, list[tuple[float, float]]]]:
    """The most often measured first."""
    pairs = defaultdict(list)
    for scored in records:
        for name, pair in scored.record.pairs.items():
            pairs[name].append(pair)
    return sorted(pairs.items(), key=lambda item: (-len(item[1]), item[0]))


def scatter(name: str, pairs: Sequence[tuple[float, float]]) -> Scatter:
    amounts = [amount for pair in pairs for amount in pair]
    is_wide = max(amounts) > _WIDE * max(median_low(amounts), 1)
    axis = (Axis.logarithmic if is_wide else Axis.reaching)(max(amounts))
    dots = Counter(
        (axis.across(p), axis.down(a), scores.accuracy(p, a) < scores.ESTIMATION_MISS_UNDER) for p, a in pairs
    )
    over, under = sum(a > p for p, a in pairs), sum(a < p for p, a in pairs)
    return Scatter(name, axis, dots, over, len(pairs) - over - under, under)


def groups(records: Sequence[Scored]) -> list[Group]:
    """The worst estimates first."""
    found = defaultdict(list)
    for scored in records:
        found[identity(scored.record.agent_type), identity(scored.record.task_type)].append(scored)
    return sorted(map(_group, found.values()), key=lambda group: group.estimation)


def _group(own: Sequence[Scored]) -> Group:
    estimation = scores.mean([scores.exact(scored.scores.estimation_accuracy) for scored in own])
    first, flagged = own[0].record, sum(bool(scored.flags) for scored in own)
    return Group(first.agent_type, first.task_type, len(own), estimation, flagged)
