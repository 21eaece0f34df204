"""The `judges` section of the policy: the bounds of each trust level."""

from dataclasses import dataclass

from gatebook.formats.sections import Section, higher, lower, setting


@dataclass(frozen=True)
class JudgesSettings(Section):
    min_anchors: int = setting(15, "With fewer anchors, trust is `low`.", higher, ge=1)
    anchor_floor: float = setting(0.90, "With less anchor agreement, trust is `low`.", higher, ge=0, le=1)
    min_score_spread: float = setting(
        0.05,
        "With a smaller mean gap in a pair, scores have collapsed and trust is `low`.",
        higher,
        ge=0,
        le=1,
    )
    high_anchors: int = setting(20, "The anchors that `high` needs.", higher, ge=1)
    high_independent: int = setting(5, "How many of those must not be self-made.", higher, ge=0)
    high_agreement: float = setting(0.93, "The anchor agreement that `high` needs.", higher, ge=0, le=1)
    high_repeat_variance: float = setting(
        0.01, "The most repeat variance that `high` allows.", lower, ge=0, le=1
    )
    high_swap_symmetry: float = setting(0.90, "The swap symmetry that `high` needs.", higher, ge=0, le=1)
