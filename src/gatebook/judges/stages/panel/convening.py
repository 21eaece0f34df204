"""`judge panel`: from the judge's files, through the rounds, to a sign-off or the want of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatebook.formats.errors import Unreadable
from gatebook.judges import families, panel, registry
from gatebook.judges.panel_file import Panel, Reviewer
from gatebook.judges.stages.adopting import Original
from gatebook.judges.stages.panel import minutes
from gatebook.judges.stages.panel.debate import Debate
from gatebook.judges.stages.workspace import Workspace
from gatebook.model import CannotCheck
from gatebook.wording import shell_word


@dataclass(frozen=True)
class Opinion:
    round: int
    mandate: str
    model: str
    verdict: str
    review: str
    objections: Sequence[str]


@dataclass(frozen=True)
class Outcome:
    judge: str
    signed_off: bool
    lacks: Sequence[str]
    # The blob id of evaluator.md as it now stands.
    rubric: str
    rounds: int
    reviews: Sequence[Opinion]
    # From the rubric as it was to the last one reviewed.
    diff: str
    backup: str | None
    proposal: str | None
    new_anchors: Sequence[str]
    calls: int
    replayed: int
    warnings: Sequence[str]


def convene(workspace: Workspace, debate: Debate, most_rounds: int) -> Outcome:
    layout = workspace.layout
    original = Original.read(workspace)
    if not original.text:
        raise CannotCheck(f"{layout.rubric} is empty", "Write the rubric first: a panel only hardens one.")
    # A bad row should stop the run before it has cost anything.
    minutes.known_anchors(workspace)
    debate.hold(original.text, most_rounds)

    workspace = workspace.reopened()
    if Original.read(workspace).text != original.text:
        raise _edited(layout.rubric)
    first, last = debate.rounds[0], debate.rounds[-1]
    is_accepted = last.is_clean and not panel.clones(last.reviewers)
    new_anchors = minutes.add_anchors(workspace, debate.successes.values())
    backup = proposal = None
    if last is not first and not is_accepted:
        proposal = original.propose(last.rubric)
    elif last is not first and not (backup := original.replace(last.rubric)):
        raise _edited(layout.rubric)
    rubric_id = workspace.blob_id(layout.rubric)
    old_panel = minutes.record(workspace, Panel(rubric_id, True, (last if is_accepted else first).reviewers))
    debate.replies.clear()

    lacks = [*panel.lacks(Panel(rubric_id, True, last.reviewers), rubric_id)]
    lacks += [f"the revision was refused: {debate.refusal}"] if debate.refusal else []
    reviews = [_opinion(n, each) for n, held in enumerate(debate.rounds, 1) for each in held.reviewers]
    warnings = [*_warnings(workspace, debate, old_panel, is_changed=bool(backup or new_anchors))]
    return Outcome(
        layout.name,
        is_accepted,
        lacks,
        rubric_id,
        len(debate.rounds),
        reviews,
        original.diff(last.rubric),
        backup,
        proposal,
        new_anchors,
        debate.budget.calls,
        debate.replies.replayed,
        warnings,
    )


def _opinion(number: int, each: Reviewer) -> Opinion:
    return Opinion(number, each.mandate, each.name, each.verdict, each.review, each.objections)


def _edited(path: str) -> CannotCheck:
    cure = "It was left as it is. Run the command again, to have the new text reviewed."
    return CannotCheck(f"{path} changed while the panel reviewed it", cure)


def _warnings(workspace: Workspace, debate: Debate, old_panel: str | None, is_changed: bool) -> Iterator[str]:
    layout, name = workspace.layout, debate.model.name
    if debate.second_model is None:
        yield f"{name} held all four mandates, so they share its blind spots. Add one with --second-model."
    elif families.is_same(name, debate.second_model.name):
        yield f"both models are recorded as {name}. If they differ, name one with --second-model-name."
    if (judge := _registered_judge(workspace)) and not families.is_same(judge, name):
        yield f"the red team attacked {name}, but the registry names {judge} as the judge."
    if shortened := debate.brief.shortened:
        yield f"the reviewers saw a sample of the surfaces: {shortened:,} of the files were cut or left out."
    if old_panel:
        yield f"panel.yaml was replaced. What it held is in {old_panel}."
    if is_changed and workspace.judgments().by_line:
        yield f"the calibration is now stale. Run `gatebook judge calibrate {shell_word(layout.name)}`."
    yield from workspace.project.ignore_warnings([layout.panel])


def _registered_judge(workspace: Workspace) -> str | None:
    try:
        entry = registry.read(workspace.change.head).get(workspace.layout.name)
    except Unreadable:
        return None
    return entry.judge_model if entry else None
