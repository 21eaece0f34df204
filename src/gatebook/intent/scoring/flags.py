"""Findings, with what each costs the score."""

from dataclasses import dataclass
from enum import StrEnum

from gatebook.model import Finding


class Dimension(StrEnum):
    COVERAGE = "intent_coverage"
    ANTI_PATTERNS = "anti_pattern_detection"
    JOURNEYS = "journey_completeness"
    INDEPENDENCE = "implementation_independence"


@dataclass(frozen=True)
class Flag:
    finding: Finding
    dimension: Dimension = Dimension.COVERAGE
    # The points lost if every criterion, anti-pattern or journey had this finding.
    cost: int = 0
    # What it is charged to. Only the dearest flag of each counts.
    unit: str = ""


# A criterion or an anti-pattern with nothing behind it takes its dimension from 8 to 1.
FULL_COST = 7
