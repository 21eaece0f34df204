"""`judge improve`: climb on the training anchors, then test the one winner on the held-out ones."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gatebook.judges.figures import shown
from gatebook.judges.rows import Anchor
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages.adopting import Original
from gatebook.judges.stages.held_out import Split
from gatebook.judges.stages.improve import readiness, verdicts
from gatebook.judges.stages.improve.bench import Bench, stats_of
from gatebook.judges.stages.improve.result import ADOPTED, KEPT, PROPOSED, Comparison, Improvement
from gatebook.judges.stages.improve.spending import Spending
from gatebook.judges.stages.surfaces import Surfaces
from gatebook.judges.stages.workspace import Workspace
from gatebook.judges.stats import Stats
from gatebook.llm.asking import ATTEMPTS
from gatebook.llm.choice import install_command
from gatebook.llm.model import Model
from gatebook.model import CannotCheck

if TYPE_CHECKING:
    from gatebook.judges.stages.improve.climbing import Climb

REQUIREMENT = "gepa>=0.1.4,<0.2"


@dataclass(frozen=True)
class Request:
    rounds: int
    replicas: int
    jobs: int
    only_propose: bool


def improve(
    workspace: Workspace, judge: Model, proposer: Model, spending: Spending, request: Request
) -> Improvement:
    new_climb, settings = _climb_from_extra(), workspace.project.settings.of(JudgesSettings)
    original, surfaces = Original.read(workspace), Surfaces(workspace)
    sides = readiness.split(workspace, judge.name)
    shown_with = {each.id: surfaces.of(each) for side in sides for each in side}
    bench = Bench(judge, spending, shown_with, request.replicas, request.jobs)
    climb = new_climb(bench, proposer, sides.training, settings, request.rounds)
    with spending.reserving(_held_out_cost(bench, sides)):
        start = _starting_point(bench, original.text, sides.training)
        best = climb.best(original.text)
    training = Comparison(start, bench.stats(best, sides.training))
    held_out, outcome, reason, saved = None, KEPT, "no candidate was better", None
    if best != original.text:
        spending.begin("Judging the held-out anchors", 2 * bench.cost(sides.held_out))
        held_out = Comparison(*(bench.stats(rubric, sides.held_out) for rubric in (original.text, best)))
        fault = verdicts.held_out_fault(held_out.before, held_out.after, settings)
        outcome, reason, saved = _settle(original, best, fault, request)
    # Otherwise they stay, so that asking again cannot draw a luckier held-out result.
    if outcome == ADOPTED:
        spending.replies.clear()
    warnings = [f"{path} is not text, so the judge was not shown it." for path in sorted(surfaces.not_text)]
    if outcome != KEPT and (reached := verdicts.agreement(training.after)) < settings.anchor_floor:
        floor = shown(settings.anchor_floor)
        warnings.append(f"Agreement of {shown(reached)} is still under the floor of {floor}.")
    return Improvement(
        judge=workspace.layout.name,
        outcome=outcome,
        reason=reason,
        ending=climb.ending,
        rounds=climb.rounds,
        training=training,
        held_out=held_out,
        calls=spending.budget.calls,
        replayed=spending.replies.replayed,
        saved=saved,
        diff=original.diff(best),
        warnings=warnings,
    )


def _climb_from_extra() -> Callable[..., "Climb"]:
    try:
        from gatebook.judges.stages.improve.climbing import Climb
    except ImportError as error:
        python = " It needs a Python older than 3.15." if sys.version_info >= (3, 15) else ""
        cure = f"Run `{install_command([REQUIREMENT])}`.{python}"
        raise CannotCheck(f"`judge improve` needs gatebook's `improve` extra: {error}", cure) from None
    return Climb


def _held_out_cost(bench: Bench, sides: Split) -> int:
    """Refuses a budget that could not pay for one round as well."""
    cost, rubric = 2 * bench.cost(sides.held_out), bench.cost(sides.training)
    if not bench.spending.affords(least := 2 * rubric + ATTEMPTS + cost):
        raise CannotCheck(
            f"--max-calls is too small for one round: a rubric takes {rubric:,} calls on the training "
            f"anchors, and the held-out report takes {cost:,}",
            f"Allow {least:,} or more, or lower --replicas.",
        )
    return cost


def _starting_point(bench: Bench, rubric: str, training: list[Anchor]) -> Stats:
    bench.spending.begin("Judging with the present rubric", bench.cost(training))
    trials = bench.trials(rubric, training)
    stats = stats_of(trials)
    if stats.unusable == stats.judgments:
        bench.spending.replies.clear()
        fault = next(iter(trials[0].opinions.values())).feedback
        raise CannotCheck(f"no reply of the judge was usable: {fault}", "Mend it, or use another model.")
    if stats.anchor_agreement == 1:
        cause = "the anchors are too easy: the rubric already gets every training anchor right"
        raise CannotCheck(cause, readiness.HARDER_ANCHORS)
    return stats


def _settle(
    original: Original, best: str, fault: str | None, request: Request
) -> tuple[str, str, str | None]:
    """The outcome, its reason, and the file that was saved."""
    if fault:
        return KEPT, f"the best candidate does worse on the held-out anchors: {fault}", None
    if request.only_propose:
        return PROPOSED, "--propose was given", original.propose(best)
    if copy := original.replace(best):
        return ADOPTED, "it is better in training, and no worse on the held-out anchors", copy
    return PROPOSED, "it was edited during the run", original.propose(best)
