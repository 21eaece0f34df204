"""What holds a judge's trust down. Agreement with the anchors is a gate, never summed with consistency."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatebook.formats.text import quoted
from gatebook.judges import families
from gatebook.judges.evidence import Evidence
from gatebook.judges.figures import shown
from gatebook.judges.registry import HIGH, LEVELS, MEDIUM, Entry
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.sitting import Sitting
from gatebook.wording import first_few

_NAMED = 3


class Lack(NamedTuple):
    # The lowest level that it keeps out of reach.
    level: str
    # Both are clauses with no full stop.
    reason: str
    need: str


def level(lacks: Iterable[Lack]) -> str:
    return LEVELS[min((LEVELS.index(lack.level) for lack in lacks), default=len(LEVELS)) - 1]


def of_anchors(evidence: Evidence, bounds: JudgesSettings) -> Iterator[Lack]:
    count, independent = len(evidence.anchors.counted), evidence.anchors.independent
    has = f"there {'is 1 anchor' if count == 1 else f'are {count:,} anchors'}"
    has += " once copies and equal pairs are left out" if evidence.anchors.idle else ""
    for level, least in (MEDIUM, bounds.min_anchors), (HIGH, bounds.high_anchors):
        if count < least:
            yield Lack(level, f"{has}, fewer than {least:,}", f"add {least - count:,} more to the anchors")
    if (missing := bounds.high_independent - independent) > 0:
        reason = f"the independent anchors number {independent:,}, fewer than {bounds.high_independent:,}"
        reason = "every anchor is self-made, none independent" if count and not independent else reason
        yield Lack(HIGH, reason, f"add {missing:,} more whose `source` is `human` or `external`")
    if evidence.first and evidence.first.plain.anchor_agreement == 1:
        reason = "the anchors are too easy: agreement was 1.0 already on the first rubric"
        yield Lack(MEDIUM, reason, "add pairs whose worse output is only subtly wrong, and calibrate again")


def of_coverage(evidence: Evidence, calibrate: str) -> Iterator[Lack]:
    now = evidence.now
    if now.is_complete:
        return
    if now.plain.pairs:
        reason = f"fresh runs do not cover every anchor in both orders: they lack {_listed(now.uncovered)}"
    elif evidence.stale:
        changed = "evaluator.md" if list(evidence.stale)[-1][0] != evidence.rubric.id else "anchors.jsonl"
        reason = f"the runs are stale: {changed} has changed since they were made"
    else:
        reason = "there are no calibration runs"
    yield Lack(MEDIUM, reason, f"run {calibrate}")


def of_figures(sitting: Sitting, bounds: JudgesSettings, calibrate: str) -> Iterator[Lack]:
    def measured(*names: str) -> list[float]:
        values = (getattr(stats, name) for stats in (sitting.stats, sitting.plain) for name in names)
        return [value for value in values if value is not None]

    agreement = min(measured("anchor_agreement", "balanced_agreement"), default=None)
    for level, least in (MEDIUM, bounds.anchor_floor), (HIGH, bounds.high_agreement):
        if agreement is not None and agreement < least:
            reason = f"anchor agreement is {_beside(agreement, least)}, under {least:g}"
            if agreement not in measured("anchor_agreement"):
                reason += ", once each pair has equal weight"
            yield Lack(level, reason, f"improve the rubric until agreement is {least:g}")
    least = bounds.min_score_spread
    if (spread := min(measured("score_spread"), default=least)) < least:
        reason = f"scores have collapsed: the mean gap in a pair is {_beside(spread, least)}, under {least:g}"
        yield Lack(MEDIUM, reason, "have the rubric score a worse output clearly lower")

    most = bounds.high_repeat_variance
    if sitting.plain.repeat_variance is None or sitting.unrepeated:
        where = "" if sitting.plain.repeat_variance is None else f" on {_listed(sitting.unrepeated)}"
        yield Lack(
            HIGH, f"repeat variance is not measured{where}", f"run {calibrate} with 2 replicas or more"
        )
    elif (variance := max(measured("repeat_variance"))) > most:
        reason = f"repeat variance is {_beside(variance, most)}, over {most:g}"
        yield Lack(HIGH, reason, "give the rubric a default for each close call")
    least = bounds.high_swap_symmetry
    if sitting.plain.swap_symmetry is None:
        yield Lack(HIGH, "swap symmetry is not measured", f"run {calibrate}, which asks in both orders")
    elif (symmetry := min(measured("swap_symmetry"))) < least:
        reason = f"swap symmetry is {_beside(symmetry, least)}, under {least:g}: position sways the judge"
        yield Lack(HIGH, reason, "have the rubric judge each output alone before it compares them")


def of_models(evidence: Evidence, entry: Entry | None, calibrate: str) -> Iterator[Lack]:
    judge, agent = (entry.judge_model, entry.agent_model) if entry else (None, None)
    if judge and evidence.now.plain.pairs and not evidence.is_by_judge_model:
        makers = _listed(sorted({run.judgment.model for run in evidence.now.runs if not run.fault}))
        reason = f"the fresh runs are by {makers}, not by the registry's `judge_model` {quoted(judge)}"
        yield Lack(HIGH, reason, f"run {calibrate} with that model, or correct `judge_model`")
    for key, model in ("judge_model", judge), ("agent_model", agent):
        if not model:
            yield Lack(HIGH, f"the registry names no `{key}`", "name it, so that its model family is known")
        elif not families.of(model):
            reason = f"the `{key}` {quoted(model)} is of no known model family"
            yield Lack(HIGH, reason, "give its full name, with the family that it was built from")
    if shared := families.of(judge) & families.of(agent):
        reason = f"judge and agent are of the same model family, {min(shared)}, which favours its own text"
        yield Lack(HIGH, reason, "calibrate a judge of another family")


def _beside(value: float, bound: float) -> str:
    """With more places where three would make it look like the bound."""
    return f"{value:.6f}".rstrip("0") if shown(value) == shown(bound) else shown(value)


def _listed(names: Sequence[str]) -> str:
    return first_few([quoted(name) for name in names], _NAMED)
