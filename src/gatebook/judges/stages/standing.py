"""Where a judge stands after a run, as the gate will find it."""

from collections.abc import Iterator
from dataclasses import asdict

from gatebook.files import writing
from gatebook.judges import families, report
from gatebook.judges.assessment import Assessment, assess, command
from gatebook.judges.layout import REGISTRY
from gatebook.judges.settings import JudgesSettings
from gatebook.judges.stages.calibration import Calibration, Ending
from gatebook.judges.stages.workspace import Workspace


def record(workspace: Workspace, result: Calibration) -> None:
    """Writes report.md, and adds to `result` what it says."""
    settings, layout = workspace.project.settings, workspace.layout
    found = assess(workspace.change, layout, settings.of(JudgesSettings), settings.ledgers)
    writing.write_all(workspace.project.root, {layout.report: report.render(found)})
    result.report, result.stats = layout.report, asdict(found.stats)
    result.trust, result.reasons, result.needs = found.level, found.reasons, found.needs
    result.warnings += _cautions(found, result.model)
    if result.ending is Ending.FINISHED:
        result.next_step = _next_step(found, result)


def _cautions(found: Assessment, model: str) -> Iterator[str]:
    if signal := found.goodhart:
        yield f"Goodhart signal: {signal}."
    counted = {run.judgment.model for run in found.evidence.now.runs if not run.fault}
    if others := sorted(name for name in counted if not families.is_same(name, model)):
        yield (
            f"the figures and the level rest on judgments by {', '.join(others)}. To count those by {model} "
            f"alone, make it the `judge_model` in {REGISTRY}."
        )


def _next_step(found: Assessment, result: Calibration) -> str | None:
    register = f"run {command('register', found.layout)} to record `{found.level}`"
    steps = [register] if found.claimed != found.level else []
    if result.held_out and not result.held_out.holds:
        steps.append("stop optimising against this judge until it is mended and calibrated again")
    elif found.needs:
        steps.append(f"for `{found.next_level}`, {'; '.join(dict.fromkeys(found.needs))}")
    return f"{'. Then, '.join(steps)}." if steps else None
