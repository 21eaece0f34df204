"""The statistics as people read them."""

from gatebook.judges.stats import Stats
from gatebook.wording import counted

NOT_MEASURED = "not measured"
NAMES = {
    "anchor_agreement": "Anchor agreement",
    "swap_symmetry": "Swap symmetry",
    "repeat_agreement": "Repeat agreement",
    "repeat_variance": "Repeat variance",
    "paraphrase_invariance": "Paraphrase invariance",
    "self_compare_neutrality": "Self-compare neutrality",
    "near_paraphrase_neutrality": "Near-paraphrase neutrality",
    "consistency": "Consistency",
    "independent_fraction": "Independent fraction",
    "score_spread": "Score spread",
    "position_bias": "Position bias",
}


def shown(value: float | None) -> str:
    return NOT_MEASURED if value is None else f"{value:.3f}"


def interval(stats: Stats) -> str:
    """Empty where agreement was not measured."""
    if stats.anchor_agreement is None:
        return ""
    low, high = shown(stats.anchor_agreement_low), shown(stats.anchor_agreement_high)
    return f"95% interval {low} to {high}, over {counted(stats.pairs, 'pair')}"


def in_full(stats: Stats, key: str) -> str:
    """One figure, with its interval where it has one."""
    reach = interval(stats) if key == "anchor_agreement" else ""
    return shown(getattr(stats, key)) + (f" ({reach})" if reach else "")


def text(stats: Stats) -> str:
    values = {name: in_full(stats, key) for key, name in NAMES.items()}
    values["Anchors"] = f"{stats.anchor_count:,}"
    values["Judgments"] = f"{stats.judgments:,} ({stats.unusable:,} unusable)"
    width = max(map(len, values))
    return "".join(f"{name:<{width}}  {value}\n" for name, value in values.items())
