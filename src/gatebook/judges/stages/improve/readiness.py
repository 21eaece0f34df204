"""Whether a judge's anchors and runs can tell a better rubric from a worse."""

from gatebook.judges import assessment, families
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages import held_out
from gatebook.judges.stages.held_out import Split
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck

_LEAST_ON_A_SIDE = 3
HARDER_ANCHORS = "Add pairs whose worse output is only subtly wrong, and calibrate again."


def split(workspace: Workspace, judge: str) -> Split:
    """Without the copies of a pair, which could put it on both sides."""
    layout, anchors, settings = workspace.layout, workspace.anchors(), workspace.project.settings
    evidence = assessment.assess(
        workspace.change, layout, settings.of(JudgesSettings), settings.ledgers
    ).evidence
    counted, least = evidence.anchors.ids, settings.of(JudgesSettings).min_anchors
    if len(counted) < least:
        cause = f"too few anchors: {layout.anchors} has {len(counted):,} distinct pairs, and needs {least:,}"
        raise CannotCheck(cause, "Add more. A rubric tuned on a few pairs fits those pairs and no others.")
    sides = Split(*([each for each in side if each.id in counted] for side in held_out.split(anchors)))
    if min(map(len, sides)) < _LEAST_ON_A_SIDE:
        cause = (
            f"too few anchors on one side: {len(sides.training)} to train on, {len(sides.held_out)} held out"
        )
        raise CannotCheck(cause, f'Have {_LEAST_ON_A_SIDE} on each. `"held_out": true` or `false` moves one.')
    makers = {run.judgment.model for run in evidence.runs if evidence.is_fresh(run)}
    if not (evidence.now.is_complete and any(families.is_same(maker, judge) for maker in makers)):
        calibrate = assessment.command("calibrate", layout)
        raise CannotCheck(
            f"{layout.rubric} has not been calibrated on every anchor with {judge}",
            f"Run {calibrate} with this model first, so that the starting point is on record.",
        )
    if evidence.first and evidence.first.plain.anchor_agreement == 1:
        raise CannotCheck("the anchors are too easy: agreement was 1.0 on the first rubric", HARDER_ANCHORS)
    return sides
