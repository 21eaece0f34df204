"""The registry's claim against the computed level."""

from collections.abc import Iterator

from gatebook.formats.text import quoted
from gatebook.judges import rules
from gatebook.judges.assessment import Assessment, command
from gatebook.judges.layout import REGISTRY
from gatebook.judges.registry import LEVELS
from gatebook.model import Finding


def findings(assessment: Assessment) -> Iterator[Finding]:
    entry, layout, level = assessment.entry, assessment.layout, assessment.level
    name, register = quoted(layout.name), command("register", layout)
    if entry and entry.fault:
        message = f"the entry of {name} {entry.fault}"
        yield rules.INVALID_REGISTRY.finding(REGISTRY, entry.line, message, key=entry.fault)
    unearned = LEVELS[LEVELS.index(level) + 1 : LEVELS.index(assessment.claimed or level) + 1]
    # One finding for each level, so that a gap that widens is new, and one that narrows is not.
    for step in unearned:
        lacks = assessment.lacks_for(step)
        reasons = "; ".join(lack.reason for lack in lacks)
        needs = "; ".join(dict.fromkeys(lack.need for lack in lacks))
        if step == assessment.next_level:
            message = f"{name} claims `{assessment.claimed}` trust, but earns `{level}`: {reasons}"
        else:
            message = f"{name} claims `{step}` trust, two levels above what it earns"
            message += f". Beyond `{assessment.next_level}`: {reasons}" if reasons else ""
        hint = f"Claim `{level}` with {register}." + (f" Or, for `{step}`: {needs}." if needs else "")
        yield rules.OVERCLAIMED.finding(REGISTRY, entry.line if entry else None, message, hint=hint, key=step)
    for lack in () if unearned else assessment.lacks_for(assessment.next_level):
        message, hint = f"trust is `{level}`: {lack.reason}", f"For `{lack.level}`, {lack.need}."
        yield rules.HELD_DOWN.finding(layout.folder, None, message, hint=hint, key=lack.level)
    if signal := assessment.goodhart:
        yield rules.GOODHART.finding(layout.rubric, None, f"Goodhart signal: {signal}")
