"""`calibration/report.md`, as gatebook writes it. The same evidence gives the same bytes."""

import re
from collections.abc import Iterator

from gatebook.judges import figures
from gatebook.judges.assessment import Assessment, command
from gatebook.judges.figures import NAMES

_CODE_SPAN = re.compile(r"((?<!`)(`+)(?!`).+?(?<!`)\2(?!`))")
_MARKUP = re.compile(r"[\\<>\[\]*|&!`]")


def render(assessment: Assessment) -> str:
    blocks = [
        f"# Calibration of {_inert(assessment.layout.name)}",
        f"{command('calibrate', assessment.layout)} writes this report, and `gatebook check` compares it "
        "with the runs.",
        f"Trust: **{assessment.level}**",
        *_figures(assessment),
        "## Panel sign-off",
        _sentence(assessment.sign_off.summary),
        *_next_level(assessment),
    ]
    return "\n\n".join(blocks) + "\n"


def _figures(assessment: Assessment) -> Iterator[str]:
    evidence = assessment.evidence
    yield "## Figures"
    if not assessment.stats.judgments:
        yield "There are no runs with the present rubric and anchors."
        return
    columns = {"Now": assessment.stats}
    if assessment.first and evidence.first is not evidence.now:
        columns = {"Before": assessment.first, "After": assessment.stats}
        yield "Before is the first rubric that was run on these anchors. After is the present one."
    rows = [["Figure", *columns], [":--"] * (len(columns) + 1)]
    rows += (
        [name, *(figures.in_full(stats, key) for stats in columns.values())] for key, name in NAMES.items()
    )
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield f"Made with the rubric `{evidence.rubric.id}` and the anchors `{evidence.anchors_version.id}`."
    if signal := assessment.goodhart:
        yield f"**Goodhart signal:** {signal}."


def _next_level(assessment: Assessment) -> Iterator[str]:
    if lacks := assessment.lacks_for(assessment.next_level):
        yield f"## What {assessment.next_level} needs"
        yield "\n".join(f"- {_sentence(lack.reason)} {_sentence(lack.need)}" for lack in lacks)


def _sentence(clause: str) -> str:
    return _inert(clause[:1].upper() + clause[1:]) + "."


def _inert(text: str) -> str:
    """On one line, with no markup outside its code spans."""
    pieces = _CODE_SPAN.split(" ".join(text.split()))
    pieces[::3] = (_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces[::3])
    del pieces[2::3]
    return "".join(pieces)
