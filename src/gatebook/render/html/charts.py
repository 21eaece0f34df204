"""What the sections' charts share: axes, stacked bars and tones."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gatebook.model import Report, Result

_LARGEST = 1e15
_UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
# The tone of each label, outcome and level of trust.
TONES = {
    **dict.fromkeys(("accept", "success", "high"), "good"),
    **dict.fromkeys(("rework", "partial", "medium"), "warn"),
    **dict.fromkeys(("reject", "failed", "low"), "bad"),
    "unearned": "doubt",
}


class Axis(NamedTuple):
    """A scale from 0 to `top`, which turns amounts into percentages."""

    top: float
    is_logarithmic: bool = False

    @classmethod
    def reaching(cls, amount: float) -> "Axis":
        """Return an axis that ends on a round number whose half is round too."""
        amount = min(amount, _LARGEST) if amount > 1e-9 else 1
        power = 10.0 ** math.floor(math.log10(amount))
        steps = (1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if amount > 10 else (2, 4, 6, 8, 10)
        return cls(power * next((step for step in steps if power * step >= amount), 10))

    @classmethod
    def logarithmic(cls, amount: float) -> "Axis":
        return cls(10.0 ** math.ceil(math.log10(max(min(amount, _LARGEST), 10))), is_logarithmic=True)

    def across(self, amount: float) -> float:
        amount = min(amount, self.top)
        share = math.log1p(amount) / math.log1p(self.top) if self.is_logarithmic else amount / self.top
        return round(100 * share, 1)

    def down(self, amount: float) -> float:
        return round(100 - self.across(amount), 1)

    def ticks(self) -> list[tuple[float, str]]:
        middle = 10.0 ** (round(math.log10(self.top)) // 2) if self.is_logarithmic else self.top / 2
        return [(amount, _short(amount)) for amount in (0, middle, self.top)]


def _short(amount: float) -> str:
    size, unit = next(((size, unit) for size, unit in _UNITS if amount >= size), (1, ""))
    return f"{amount / size:g}{unit}"


class Segment(NamedTuple):
    kind: str
    start: float
    width: float


def worst_first(report: Report, gate: str) -> list[Result]:
    """Return a gate's results by their scores. Subjects with no score come last."""

    def rank(result: Result) -> tuple[bool, bool, float]:
        score = result.rating.score
        return score is None, result.status != "fail", score if isinstance(score, int | float) else 0

    return sorted((result for result in report.results if result.gate == gate), key=rank)


def segments(counts: Mapping[str, int]) -> Iterator[Segment]:
    """Yield the parts of a stacked bar, as percentages, from the best kind to the worst."""
    total, done = sum(counts.values()), 0
    for kind in filter(counts.get, TONES):
        yield Segment(kind, round(100 * done / total, 1), round(100 * counts[kind] / total, 1))
        done += counts[kind]


def label_counts(results: list[Result]) -> Counter[str]:
    return Counter(result.label for result in results if result.label)
