"""A calibration, as people read it."""

from collections.abc import Iterator

from gatebook.judges import figures
from gatebook.judges.figures import shown
from gatebook.judges.stages.calibration import Calibration, Ending, Request
from gatebook.judges.stages.rechecking import Comparison
from gatebook.judges.stats import Stats
from gatebook.wording import counted, first_few

_NAMED = 8


def plan(result: Calibration, request: Request) -> Iterator[str]:
    """Before the first call."""
    task = "The held-out check" if request.held_out else "The calibration"
    needs = f"needs {counted(result.remaining, 'call')}" if result.remaining else "needs no call"
    done = result.planned - result.remaining
    kept = f", with {done:,} of its {counted(result.planned, 'judgment')} on record" if done else ""
    yield f"{task} of {result.judge} {needs} to {result.model}{kept}."
    if request.max_calls is not None and request.max_calls < result.remaining:
        yield f"It will stop early, at --max-calls {request.max_calls}. A later run resumes there."


def lines(result: Calibration, request: Request) -> Iterator[str]:
    if result.ending is Ending.DRY_RUN:
        yield from plan(result, request)
        return
    made = f"Made {counted(result.made, 'judgment')} in {counted(result.calls, 'call')}."
    yield made if result.calls else "Made no call."
    if result.remaining:
        kept = result.planned - result.remaining
        yield f"Not finished: {kept:,} of {result.planned:,} on record. Run the command again to resume."
    elif result.held_out:
        yield from _comparison(result.held_out)
    elif result.stats:
        yield from ["", *figures.text(Stats(**result.stats)).splitlines()]
    if result.trust:
        yield from ["", f"Trust: {result.trust}", *(f"  - {reason}" for reason in result.reasons)]
    if result.report:
        yield f"Report: {result.report}"
    if result.next_step:
        yield f"Next: {result.next_step}"


def _comparison(check: Comparison) -> Iterator[str]:
    reach = f"95% interval {shown(check.now_low)} to {shown(check.now_high)}"
    yield (
        f"Agreement on {counted(check.anchors, 'held-out anchor')}: "
        f"{shown(check.earlier)} earlier, {shown(check.now)} now ({reach})."
    )
    if check.slipped:
        yield f"It does worse on {first_few(check.slipped, _NAMED)}."
    if check.holds:
        yield f"That meets the floor of {check.floor:g}."
    else:
        verb = "has fallen" if check.earlier >= check.floor else "is still"
        yield f"Held-out agreement {verb} beneath the floor of {check.floor:g}."
