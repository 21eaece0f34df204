"""`calibration/report.md` against the runs."""

from collections.abc import Iterator, Sequence

from gatebook import digests
from gatebook.judges import report_statements, rules, trust
from gatebook.judges.assessment import Assessment, command
from gatebook.judges.figures import shown
from gatebook.judges.registry import LEVELS
from gatebook.judges.report_statements import LABELS, TRUST, Statement, When
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.sitting import Sitting
from gatebook.judges.stats import Stats
from gatebook.model import Finding

_OF_ANCHORS = "anchor_count", "independent_fraction"
_MOST_FINDINGS = 20


def findings(text: str, assessment: Assessment, bounds: JudgesSettings) -> Iterator[Finding]:
    path, evidence = assessment.layout.report, assessment.evidence
    statements = list(dict.fromkeys(report_statements.read(text)))
    figures = [each for each in statements if each.key != TRUST]
    levels = [each for each in statements if each.key == TRUST]
    earlier = [sitting.stats for sitting in evidence.climb]
    wrong = [each for each in figures if not _holds(each, assessment.stats, earlier)]
    wrong += (each for each in levels if LEVELS.index(each.written) > LEVELS.index(assessment.level))
    calibrate = command("calibrate", assessment.layout)
    rewrite = f"Run {command('register', assessment.layout)}, which writes the report from the runs."
    if wrong and not evidence.now.is_complete and _was_true(figures, levels, assessment, bounds):
        message = "the report tells of runs that were made with an earlier rubric or earlier anchors"
        yield rules.REPORT_STALE.finding(path, wrong[0].line, message, hint=f"Run {calibrate}.")
        return
    hint = rewrite if evidence.now.is_complete else f"Run {calibrate}, or take the statement out."
    for position, each in enumerate(wrong[:_MOST_FINDINGS], 1):
        covered = wrong[position - 1 :] if position == _MOST_FINDINGS else [each]
        # Another false figure in place of an old one is a new fault.
        key = digests.of(*(f"{one.key} {one.when.value} {one.written}" for one in covered))
        yield rules.REPORT_DIFFERS.finding(path, each.line, _differs(each, assessment), hint=hint, key=key)
    # A stricter policy than the one that applies here gives a lower level, in good faith.
    for each in [each for each in levels if each.written != assessment.level and each not in wrong][:1]:
        yield rules.REPORT_STALE.finding(path, each.line, _differs(each, assessment), hint=rewrite, key=TRUST)


def _holds(figure: Statement, now: Stats, earlier: Sequence[Stats]) -> bool:
    sources = [now] if figure.when is When.NOW else [now, *earlier]
    return any(figure.fits(getattr(stats, figure.key)) for stats in sources)


def _was_true(
    figures: Sequence[Statement], levels: Sequence[Statement], assessment: Assessment, bounds: JudgesSettings
) -> bool:
    """Whether some stale runs bear the report out. The anchors of that time are not at hand."""
    evidence = assessment.evidence
    stale = [
        sitting if anchors == evidence.anchors_version.id else sitting.on_own_anchors()
        for (_, anchors), sitting in evidence.stale.items()
    ]
    earlier = [sitting.stats for sitting in stale]

    def bears_out(sitting: Sitting) -> bool:
        checked = [f for f in figures if sitting.anchors is evidence.anchors or f.key not in _OF_ANCHORS]
        ceiling = LEVELS.index(trust.level(trust.of_figures(sitting, bounds, "")))
        is_level_possible = all(LEVELS.index(each.written) <= ceiling for each in levels)
        return is_level_possible and all(_holds(each, sitting.stats, earlier) for each in checked)

    return any(map(bears_out, stale))


def _differs(statement: Statement, assessment: Assessment) -> str:
    if statement.key == TRUST:
        return f"the report gives trust as `{statement.written}`, but the evidence earns `{assessment.level}`"
    said = f"the report gives {LABELS[statement.key]} as {statement.written}"
    is_earlier = statement.when is When.BEFORE
    actual = getattr((assessment.first if is_earlier else None) or assessment.stats, statement.key)
    if actual is None:
        return f"{said}, but no fresh run measures it"
    value = actual if statement.key == "anchor_count" else shown(actual)
    if is_earlier:
        return f"{said} before, but the first rubric's runs give {value}"
    return f"{said}, but the {'anchors' if statement.key in _OF_ANCHORS else 'runs'} give {value}"
