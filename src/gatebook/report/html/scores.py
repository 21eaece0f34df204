"""The scored subjects and the agents' outcomes, in the order and shares that the page shows."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gatebook.model import Report, Result

# The tone of each label, outcome and level of trust.
TONES = {
    **dict.fromkeys(("accept", "success", "high"), "good"),
    **dict.fromkeys(("rework", "partial", "medium"), "warn"),
    **dict.fromkeys(("reject", "failed", "low"), "bad"),
    "unearned": "doubt",
}
DIMENSIONS = {
    "intent_coverage": "Intent coverage",
    "anti_pattern_detection": "Anti-pattern detection",
    "journey_completeness": "Journey completeness",
    "implementation_independence": "Implementation independence",
}


class Segment(NamedTuple):
    kind: str
    start: float
    width: float


def worst_first(report: Report, gate: str) -> list[Result]:
    """Subjects with no score come last."""

    def rank(result: Result) -> tuple[bool, bool, float]:
        score = result.standing.score
        return score is None, result.status != "fail", score if isinstance(score, int | float) else 0

    return sorted((result for result in report.results if result.gate == gate), key=rank)


def segments(counts: Mapping[str, int]) -> Iterator[Segment]:
    """The parts of a stacked bar, as percentages, from the best kind to the worst."""
    total, done = sum(counts.values()), 0
    for kind in filter(counts.get, TONES):
        yield Segment(kind, round(100 * done / total, 1), round(100 * counts[kind] / total, 1))
        done += counts[kind]


def labels(results: list[Result]) -> dict[str, int]:
    return {label: sum(r.label == label for r in results) for label in ("accept", "rework", "reject")}
