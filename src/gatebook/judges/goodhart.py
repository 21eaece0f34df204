"""The Goodhart signal: a rubric that became steadier without becoming more right."""

from statistics import fmean

from gatebook.judges.figures import shown
from gatebook.judges.stats import Stats

_SHARES = (
    "swap_symmetry",
    "repeat_agreement",
    "paraphrase_invariance",
    "self_compare_neutrality",
    "near_paraphrase_neutrality",
)
# Agreement this high has no room left to show that a rubric got better.
SATURATED = 0.95
# A smaller move does not show in a figure.
_FLAT = 0.0005


def signal(before: Stats, after: Stats) -> str | None:
    """A sentence if consistency rose while agreement fell, or stayed flat and saturated."""
    # A test that only one side took is no rise.
    shares = [(getattr(before, name), getattr(after, name)) for name in _SHARES]
    both = [share for share in shares if None not in share]
    was, now = before.anchor_agreement, after.anchor_agreement
    if not both or was is None or now is None:
        return None
    earlier, later = (fmean(side) for side in zip(*both, strict=True))
    if later - earlier < _FLAT:
        return None
    rise = f"consistency rose from {shown(earlier)} to {shown(later)}"
    if was - now >= _FLAT:
        return f"{rise} while anchor agreement fell from {shown(was)} to {shown(now)}"
    if now - was < _FLAT and now >= SATURATED:
        return f"{rise} while anchor agreement stayed at {shown(now)}, near its ceiling"
    return None
