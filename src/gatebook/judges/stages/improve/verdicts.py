"""Whether a candidate is better than its parent. The anchor is a gate, never a term in a sum."""

from typing import NamedTuple

from gatebook.judges import goodhart
from gatebook.judges.figures import shown
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stats import Stats

BETTER, NO_BETTER, BELOW_FLOOR = "better", "no-better", "below-floor"
COLLAPSED, GOODHART, REFUSED = "collapsed", "goodhart", "refused"


class Verdict(NamedTuple):
    kind: str
    reason: str
    ends_the_climb: bool = False


def agreement(stats: Stats) -> float:
    return stats.anchor_agreement or 0.0


def has_collapsed(stats: Stats, settings: JudgesSettings) -> bool:
    return stats.score_spread is not None and stats.score_spread < settings.min_score_spread


def rank(stats: Stats, settings: JudgesSettings) -> tuple[float, bool, float]:
    """Consistency only breaks a tie in agreement, and only from the floor up."""
    consistency = stats.consistency if agreement(stats) >= settings.anchor_floor else None
    return agreement(stats), not has_collapsed(stats, settings), consistency or 0.0


def on_training(parent: Stats, candidate: Stats, settings: JudgesSettings) -> Verdict:
    was, now = agreement(parent), agreement(candidate)
    is_higher = rank(candidate, settings) > rank(parent, settings)
    if now < settings.anchor_floor and not is_higher:
        reason = f"agreement of {shown(now)} is under the floor of {shown(settings.anchor_floor)}"
        return Verdict(BELOW_FLOOR, f"{reason}, and not above its parent's {shown(was)}")
    if has_collapsed(candidate, settings):
        # A rubric that began so may yet be cured by a later candidate.
        return Verdict(COLLAPSED, _collapse(candidate, settings), not has_collapsed(parent, settings))
    if signal := goodhart.signal(parent, candidate):
        return Verdict(GOODHART, signal, ends_the_climb=True)
    reason = f"agreement {shown(was)} to {shown(now)}"
    reason += f", consistency {shown(parent.consistency)} to {shown(candidate.consistency)}"
    return Verdict(BETTER if is_higher else NO_BETTER, reason)


def held_out_fault(before: Stats, after: Stats, settings: JudgesSettings) -> str | None:
    if agreement(after) < agreement(before):
        return f"agreement fell from {shown(agreement(before))} to {shown(agreement(after))}"
    return _collapse(after, settings) if has_collapsed(after, settings) else None


def _collapse(stats: Stats, settings: JudgesSettings) -> str:
    gap, least = shown(stats.score_spread), shown(settings.min_score_spread)
    return f"the mean gap between a pair's scores is {gap}, under {least}"
