"""`judge panel`: four reviewers with conflicting mandates review and revise a rubric, in rounds."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

from gatebook.files import writing
from gatebook.formats.errors import Unreadable
from gatebook.judges import registry
from gatebook.judges.calls import CallBudget, ReplyJournal
from gatebook.judges.reviews import (
    AttackResult,
    RedTeamReview,
    ReviewContext,
    attack_anchor,
    fingerprint,
    review_rubric,
    revise_rubric,
    score_attack,
)
from gatebook.judges.rows import Anchor
from gatebook.judges.sign_off import (
    LENIENCY,
    MANDATES,
    OBJECT,
    PASS,
    RED_TEAM,
    Panel,
    Reviewer,
    duplicate_reviewers,
    panel_data,
    parse_panel,
    sign_off_faults,
)
from gatebook.judges.workspace import OriginalRubric, Surfaces, Workspace
from gatebook.llm.model import Model, UnusableReply
from gatebook.model import CannotCheck, Progress
from gatebook.parallel import map_in_threads
from gatebook.render.evidence import dump
from gatebook.wording import shell_word

_Result = TypeVar("_Result")

_EDITOR, _JUDGE = "editor", "judge"
# So that the two opposed mandates are on different models, and the judge is attacked by another.
_SECOND_MODELS = LENIENCY, RED_TEAM


class Round(NamedTuple):
    rubric: str
    reviewers: tuple[Reviewer, ...]
    attacks: tuple[AttackResult, ...]

    @property
    def is_clean(self) -> bool:
        return not any(reviewer.objects for reviewer in self.reviewers)


@dataclass
class PanelSession:
    """The rounds of a panel. It writes no file but the journal, so a killed run is simply replayed."""

    context: ReviewContext
    surfaces: Surfaces
    model: Model
    second_model: Model | None
    budget: CallBudget
    journal: ReplyJournal
    jobs: int
    progress: Progress
    on_interrupt: Callable[[], None]
    rounds: list[Round] = field(default_factory=list)
    # Each pair that has beaten the judge, by id.
    successes: dict[str, Anchor] = field(default_factory=dict)
    # Why no revision came of the last round's objections.
    refusal: str | None = None

    def run(self, rubric: str, most_rounds: int) -> None:
        """Review and revise until a round is clean or none is left. The last rubric is always reviewed."""
        self.rounds.append(last := self._round(rubric))
        while not last.is_clean and len(self.rounds) < most_rounds:
            tried = [each.rubric for each in self.rounds]
            editing = partial(
                revise_rubric,
                context=self.context,
                tried=tried,
                reviewers=last.reviewers,
                attacks=last.attacks,
            )
            try:
                (rubric,) = self._run_tasks("revision", [(_EDITOR, editing)])
            except UnusableReply as error:
                self.refusal = error.cause
                return
            self.rounds.append(last := self._round(rubric))

    def _round(self, rubric: str) -> Round:
        asking = [
            (m, partial(review_rubric, mandate=m, context=self.context, rubric=rubric)) for m in MANDATES
        ]
        reviews = self._run_tasks("reviews", asking)
        new = [attack_anchor(each.attack) for each in reviews if isinstance(each, RedTeamReview)]
        # An earlier success stays an objection until the judge resists it.
        pairs = {pair.id: pair for pair in new} | self.successes
        attacks = self._run_tasks(
            "attacks", [(_JUDGE, self._attack_task(rubric, pair)) for pair in pairs.values()]
        )
        self.successes |= {attack.pair.id: attack.pair for attack in attacks if attack.is_success}
        reviewers = []
        for mandate, review in zip(MANDATES, reviews, strict=True):
            successful = [attack for attack in attacks if attack.is_success and mandate == RED_TEAM]
            objections = tuple(map(str, [*review.objections, *successful]))
            name, verdict = self._model(mandate).name, OBJECT if objections else PASS
            reviewers.append(Reviewer(mandate, name, True, verdict, review.review, objections))
        return Round(rubric, tuple(reviewers), tuple(attacks))

    def _attack_task(self, rubric: str, pair: Anchor) -> Callable[[Model], AttackResult]:
        return partial(score_attack, rubric=rubric, pair=pair, surfaces=self.surfaces.for_anchor(pair))

    def _model(self, role: str) -> Model:
        return self.second_model if self.second_model and role in _SECOND_MODELS else self.model

    def _run_tasks(self, step: str, tasks: Sequence[tuple[str, Callable[[Model], _Result]]]) -> list[_Result]:
        """Run the tasks in parallel. Each is a role, and what to ask of that role's model."""

        def work(task: tuple[str, Callable[[Model], _Result]]) -> _Result:
            role, ask = task
            model = self.journal.journaled(self.budget.metered(self._model(role)), role)
            try:
                return ask(model)
            except UnusableReply:
                model.retract()
                raise

        def show_progress(done: int) -> None:
            label = f"Round {len(self.rounds) + 1}; calls made: {self.budget.calls:,}; {step}"
            self.progress(label, done, len(tasks))

        return map_in_threads(
            work, tasks, self.jobs, on_progress=show_progress, on_interrupt=self.on_interrupt
        )


@dataclass(frozen=True)
class RoundReview:
    round: int
    mandate: str
    model: str
    verdict: str
    review: str
    objections: Sequence[str]


@dataclass(frozen=True)
class PanelResult:
    judge: str
    signed_off: bool
    lacks: Sequence[str]
    # The blob id of evaluator.md as it now stands.
    rubric: str
    rounds: int
    reviews: Sequence[RoundReview]
    # From the rubric as it was to the last one reviewed.
    diff: str
    backup: str | None
    proposal: str | None
    new_anchors: Sequence[str]
    calls: int
    replayed: int
    warnings: Sequence[str]


def run_panel(workspace: Workspace, session: PanelSession, most_rounds: int) -> PanelResult:
    """Run the rounds, then write the revised rubric, any new anchors and `panel.yaml`."""
    layout = workspace.layout
    original = OriginalRubric.read(workspace)
    if not original.text:
        raise CannotCheck(f"{layout.rubric} is empty", "Write the rubric first: a panel only hardens one.")
    # A bad row should stop the run before it has cost anything.
    _known_anchors(workspace)
    session.run(original.text, most_rounds)

    workspace = workspace.reopened()
    if OriginalRubric.read(workspace).text != original.text:
        raise _edited_error(layout.rubric)
    first, last = session.rounds[0], session.rounds[-1]
    is_accepted = last.is_clean and not duplicate_reviewers(last.reviewers)
    new_anchors = _add_anchors(workspace, session.successes.values())
    backup = proposal = None
    if last is not first and not is_accepted:
        proposal = original.propose(last.rubric)
    elif last is not first and not (backup := original.replace(last.rubric)):
        raise _edited_error(layout.rubric)
    rubric_id = workspace.blob_id(layout.rubric)
    old_panel = _write_panel(workspace, Panel(rubric_id, True, (last if is_accepted else first).reviewers))
    session.journal.clear()

    lacks = [*sign_off_faults(Panel(rubric_id, True, last.reviewers), rubric_id)]
    lacks += [f"the revision was refused: {session.refusal}"] if session.refusal else []
    reviews = [_round_review(n, each) for n, done in enumerate(session.rounds, 1) for each in done.reviewers]
    warnings = [*_warnings(workspace, session, old_panel, is_changed=bool(backup or new_anchors))]
    return PanelResult(
        layout.name,
        is_accepted,
        lacks,
        rubric_id,
        len(session.rounds),
        reviews,
        original.diff(last.rubric),
        backup,
        proposal,
        new_anchors,
        session.budget.calls,
        session.journal.replayed,
        warnings,
    )


def _round_review(number: int, each: Reviewer) -> RoundReview:
    return RoundReview(number, each.mandate, each.name, each.verdict, each.review, each.objections)


def _edited_error(path: str) -> CannotCheck:
    cure = "It was left as it is. Run the command again, to have the new text reviewed."
    return CannotCheck(f"{path} changed while the panel reviewed it", cure)


def _warnings(
    workspace: Workspace, session: PanelSession, old_panel: str | None, is_changed: bool
) -> Iterator[str]:
    layout, name = workspace.layout, session.model.name
    if session.second_model is None:
        yield f"{name} held all four mandates, so they share its blind spots. Add one with --second-model."
    elif registry.is_same_model(name, session.second_model.name):
        yield f"both models are recorded as {name}. If they differ, name one with --second-model-name."
    if (judge := _registered_judge(workspace)) and not registry.is_same_model(judge, name):
        yield f"the red team attacked {name}, but the registry names {judge} as the judge."
    if shortened := session.context.shortened:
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


def _add_anchors(workspace: Workspace, pairs: Iterable[Anchor]) -> list[str]:
    """Append the pairs that are not yet among the anchors, and return their ids."""
    with workspace.project.writing() as writer:
        present = _known_anchors(workspace.reopened())
        taken = {anchor.id for anchor in present} | set(map(fingerprint, present))
        new = [pair for pair in pairs if not taken & {pair.id, fingerprint(pair)}]
        lines = [json.dumps(pair.model_dump(exclude_none=True)).encode() for pair in new]
        writer.append(_resolved(workspace, workspace.layout.anchors), lines)
    return [pair.id for pair in new]


def _known_anchors(workspace: Workspace) -> list[Anchor]:
    return workspace.anchors() if workspace.change.head.kind(workspace.layout.anchors) else []


def _write_panel(workspace: Workspace, panel: Panel) -> str | None:
    """Write `panel.yaml`. If people may have written in the old one, keep a copy and return its path."""
    tree, root, path = workspace.change.head, workspace.project.root, workspace.layout.panel
    kept = None
    if tree.resolve(path) and not _is_generated(workspace, path):
        kept = path.replace("/panel.yaml", f"/replaced-panel-{workspace.blob_id(path)[:12]}.yaml")
        writing.write(root / kept, tree.read(_resolved(workspace, path)))
    writing.write_all(root, {_resolved(workspace, path): dump(panel_data(panel))})
    return kept


def _is_generated(workspace: Workspace, path: str) -> bool:
    try:
        old = parse_panel(text := workspace.change.head.text(path))
    except Unreadable:
        return False
    return all(each.is_model for each in old.reviewers) and text == dump(panel_data(old))


def _resolved(workspace: Workspace, path: str) -> str:
    """Return the file that a path leads to, so that writing it keeps a symlink."""
    return workspace.change.head.resolve(path) or path
