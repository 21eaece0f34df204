"""From an analysis and its score to findings."""

from collections.abc import Iterator
from decimal import Decimal

from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.model import Finding, Severity
from gatebook.skills.proof import Proof
from gatebook.skills.python.habits import Habit, Need
from gatebook.skills.python.layout import is_logic
from gatebook.skills.quality import rules
from gatebook.skills.quality.analysis import Analysis
from gatebook.skills.quality.score import Score, shown
from gatebook.skills.settings import SkillsSettings

_MAX_LISTED = 20
_HABITS = {
    Need.NETWORK: (rules.NETWORK, "{} reaches the network"),
    Need.PACKAGE: (rules.THIRD_PARTY, "{} is neither in the standard library nor in the skill"),
    Need.CLOCK: (rules.NONDETERMINISTIC, "{} reads the clock"),
    Need.CHANCE: (rules.NONDETERMINISTIC, "{} is random and has no seed"),
}


def verdict(analysis: Analysis, score: Score, settings: SkillsSettings) -> Iterator[Finding]:
    """A rejected skill has both findings, so that rising to `rework` brings no new one and falling does."""
    value, is_rejected = _number(score.value), score.label == "reject"
    if is_rejected:
        lost = ", ".join(f"`{name}`" for name, share in score.criteria.items() if share < 1)
        message = (
            f"the quality score is {value}, under {_number(settings.rework)}, with points lost on {lost}"
        )
        hint = rules.BELOW_ACCEPT.hint if score.criteria["contract"] else None
        yield rules.BELOW_REWORK.finding(analysis.path, None, message, hint=hint)
    if score.label != "accept":
        why = score.bar or f"its quality score is {value}, under {_number(settings.accept)}"
        hint = None if analysis.tests else rules.BELOW_REWORK.hint
        severity = Severity.NOTE if is_rejected else None
        message = f"the skill is not accepted: {why}"
        yield rules.BELOW_ACCEPT.finding(analysis.path, None, message, hint=hint, severity=severity)


def broken(analysis: Analysis, proof: Proof | None) -> Iterator[Finding]:
    for test in proof.broken if proof else ():
        yield rules.BROKEN_TEST.finding(test.path, test.line, test.detail, key=_key(analysis, test.path))


def details(analysis: Analysis, score: Score) -> Iterator[Finding]:
    for behaviour in analysis.behaviours:
        if behaviour not in score.tested:
            name, hint = quoted(behaviour.name), None
            message = f"no asserting test reaches {name}"
            if behaviour in analysis.coverage.tested:
                message = f"no passing test fails when the body of {name} is replaced with `return None`"
                hint = "Assert on the value that it returns, or on its effect, in a test that passes."
            key = _key(analysis, behaviour.path, behaviour.name)
            yield rules.UNTESTED.finding(behaviour.path, behaviour.line, message, hint=hint, key=key)
    for test in analysis.coverage.hollow:
        message = f"{quoted(test.name)} counts for nothing: {test.excuse}"
        yield rules.HOLLOW_TEST.finding(
            test.path, test.line, message, key=_key(analysis, test.path, test.name)
        )
    yield from (_habit(analysis, habit) for habit in analysis.habits)


def not_analysed(analysis: Analysis) -> Iterator[Finding]:
    for path, why in analysis.unread.items():
        message, hint = f"the file was not analysed: {why}", "Mend or simplify it, so that it can be scored."
        yield rules.NOT_ANALYSED.finding(path, None, message, hint=hint, key=_key(analysis, path))
    if others := analysis.passed_over:
        names = ", ".join(quoted(paths.relative(path, analysis.folder)) for path in others[:_MAX_LISTED])
        more = f" and {len(others) - _MAX_LISTED} more" if len(others) > _MAX_LISTED else ""
        yield rules.NOT_ANALYSED.finding(
            analysis.path, None, f"scripts that were not analysed: {names}{more}"
        )


def _habit(analysis: Analysis, habit: Habit) -> Finding:
    rule, wording = _HABITS[habit.need]
    message = wording.format(quoted(habit.name))
    if habit.need is Need.PACKAGE and not is_logic(habit.path, analysis.folder):
        message += ", so the tests cannot be shown to be offline or deterministic"
    return rule.finding(habit.path, habit.line, message, key=_key(analysis, habit.path, habit.name))


def _key(analysis: Analysis, path: str, *names: str) -> str:
    return ":".join((paths.relative(path, analysis.folder), *names))


def _number(value: Decimal) -> str:
    return f"{shown(value):f}".removesuffix("0").removesuffix("0")
