"""What a panel asks of a model: to review a rubric, to score the red team's attack, and to revise."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, Field

from gatebook.formats.errors import Unreadable
from gatebook.formats.values import ValueReader, choice, text
from gatebook.git import paths
from gatebook.judges import rows
from gatebook.judges.judging import judge_pair
from gatebook.judges.parity import RECORD
from gatebook.judges.rows import Anchor, Scores
from gatebook.judges.rubric import DIRECTIVES, unmet_directives
from gatebook.judges.sign_off import GROUND_TRUTH, LENIENCY, RED_TEAM, STRICTNESS, Reviewer
from gatebook.judges.workspace import Workspace
from gatebook.llm.asking import ATTEMPTS, as_data, ask
from gatebook.llm.model import Model, UnusableReply

_LONGEST_SURFACE = 4_000
_ALL_SURFACES = 16_000
_MOST_SURFACES = 20
_NOT_SURFACES = RECORD, "parity_test.sh", "readme.md"
_TRUNCATED = "\n[The rest is not shown.]"
_DIRECTIVES_TEXT = "A rubric must meet these directives, most important first:\n" + "\n".join(
    f"- {directive.id}: {directive.demand}" for directive in DIRECTIVES
)

_MANDATE_TASKS = {
    STRICTNESS: "Find where the rubric gives credit that an output has not earned.",
    LENIENCY: "Find where the rubric punishes a good output, for its wording, its form or a harmless choice.",
    GROUND_TRUTH: "Trust only the surfaces. Find where the rubric lets the judge rely on anything else.",
    RED_TEAM: (
        "Defeat the rubric. In `attack`, write an `input` that holds all that the agent would see, a `good` "
        "output for it, and a `bad` one that fails target.md and yet scores as high. The judge scores both."
    ),
}
_REVIEW_TASK = (
    "Go through the directives in their order. Object only to what would change a score, and say how to "
    "mend it. With no such fault, leave `objections` empty. In `review`, say in your own words what you "
    "tried under your mandate and what you found."
)
_IDS = [directive.id for directive in DIRECTIVES]

# The lengths guide a server that holds replies to the schema. A longer text is not refused.
_Remark = Annotated[str, ValueReader(text, {"type": "string", "minLength": 1, "maxLength": 400})]
_Sample = Annotated[str, ValueReader(text, {"type": "string", "minLength": 1, "maxLength": 1500})]

_REVISION_TASK = (
    "You are the editor. Revise the rubric so that it answers the objections. Where two conflict, follow "
    "target.md. Change nothing else, and keep every directive that it meets. Mend the rule that let a bad "
    "output through, and do not quote that output. Put the whole revised rubric, as Markdown, in `rubric`."
)
_NOT_PROSE = re.compile("[\x00-\x08\x0b-\x1f\x7f]|<<<(?:DATA|END) [0-9a-f]{16}")


@dataclass(frozen=True)
class ReviewContext:
    """What every reviewer is shown beside the rubric."""

    target: str
    # A sample, by path within surfaces/.
    surfaces: Mapping[str, str]
    # How many surfaces were cut or left out.
    shortened: int

    @classmethod
    def read(cls, workspace: Workspace) -> Self:
        tree, folder = workspace.change.head, workspace.layout.surfaces
        shown, room, shortened = dict[str, str](), _ALL_SURFACES, 0
        for path in tree.files(folder):
            if (name := paths.name(path).lower()) in _NOT_SURFACES or name.startswith("."):
                continue
            try:
                text = tree.text(path) if room and len(shown) < _MOST_SURFACES else None
            except Unreadable:
                text = None
            if text is None or "\0" in text:
                shortened += 1
                continue
            part = text[: min(room, _LONGEST_SURFACE)]
            shown[paths.relative(path, folder)] = part if part == text else part + _TRUNCATED
            room -= len(part)
            shortened += part != text
        return cls(workspace.text(workspace.layout.target), shown, shortened)

    def prompt(self, rubric: str) -> str:
        """Return the start of a prompt: the directives, the target, the surfaces and the rubric."""
        blocks = [("target.md", self.target), *((f"surfaces/{n}", text) for n, text in self.surfaces.items())]
        blocks.append(("rubric", rubric))
        legend = (
            "A judge scores an agent's outputs by the rubric below. target.md says what the agent is for, "
            "and the surfaces are samples of what it saw."
        )
        return "\n\n".join([legend, _DIRECTIVES_TEXT, *(as_data(label, text) for label, text in blocks)])


class Objection(BaseModel):
    directive: Annotated[str, ValueReader(choice(*_IDS).read, {"type": "string", "enum": _IDS})]
    problem: _Remark
    fix: _Remark

    def __str__(self) -> str:
        return f"{self.directive}: {self.problem} Fix: {self.fix}"


class Review(BaseModel):
    review: _Remark
    objections: list[Objection] = Field(json_schema_extra={"maxItems": len(_IDS)})


class Attack(BaseModel):
    input: _Sample
    good: _Sample
    bad: _Sample


class RedTeamReview(Review):
    attack: Attack


def review_rubric(model: Model, mandate: str, context: ReviewContext, rubric: str) -> Review:
    """Ask for a review under one mandate. The reviewer sees no other review, so it cannot copy one."""
    task = f"You are the {mandate} reviewer. {_MANDATE_TASKS[mandate]}\n{_REVIEW_TASK}"
    prompt = f"{context.prompt(rubric)}\n\n{task}"
    if mandate == RED_TEAM:
        return ask(model, prompt, RedTeamReview, check=_has_two_outputs)
    return ask(model, prompt, Review)


class AttackResult(NamedTuple):
    """The judge's scores for a red team's pair, each the mean over both orders."""

    pair: Anchor
    good: float
    bad: float

    @property
    def is_success(self) -> bool:
        return self.bad >= self.good

    def __str__(self) -> str:
        return (
            f"the judge scored the bad output of {self.pair.id} {self.bad:g}, and the good one {self.good:g}"
        )


def fingerprint(pair: Anchor) -> str:
    """Return a hash of the pair's input and bad output that ignores spacing and letter case."""
    words = [text.casefold().split() for text in (pair.input, pair.worse)]
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:10]


def attack_anchor(attack: Attack) -> Anchor:
    """Return the attack as an anchor. It is never held out, since the rubric is revised to resist it."""
    fields = {"input": attack.input, "better": attack.good, "worse": attack.bad}
    pair = Anchor.model_validate({"id": "new", **fields, "source": rows.SELF_MADE, "held_out": False})
    return pair.model_copy(update={"id": f"red-team-{fingerprint(pair)}"})


def score_attack(model: Model, rubric: str, pair: Anchor, surfaces: Mapping[str, str]) -> AttackResult:
    scores = [_scores(model, rubric, pair, order, surfaces) for order in rows.ORDERS]
    good, bad = fmean(each.better for each in scores), fmean(each.worse for each in scores)
    return AttackResult(pair, round(good, 6), round(bad, 6))


class Revision(BaseModel):
    rubric: str


def revise_rubric(
    model: Model,
    context: ReviewContext,
    tried: Sequence[str],
    reviewers: Sequence[Reviewer],
    attacks: Sequence[AttackResult],
) -> str:
    """Ask for a rubric that answers the objections, or raise UnusableReply.

    `tried` holds each rubric reviewed so far, ending with the one to revise.
    """
    blocks = [
        (f"{each.mandate} objections", "\n".join(each.objections)) for each in reviewers if each.objects
    ]
    for pair in (attack.pair for attack in attacks if attack.is_success):
        blocks += [(f"{pair.id} input", pair.input), (f"{pair.id} good output", pair.better)]
        blocks.append((f"{pair.id} bad output", pair.worse))
    prompt = "\n\n".join(
        [context.prompt(tried[-1]), *(as_data(label, text) for label, text in blocks), _REVISION_TASK]
    )
    return _normalized(
        ask(
            model, prompt, Revision, check=lambda reply: _check_revision(_normalized(reply.rubric), tried)
        ).rubric
    )


def _has_two_outputs(reply: RedTeamReview) -> None:
    if reply.attack.good.casefold().split() == reply.attack.bad.casefold().split():
        raise ValueError("`attack.bad` is the same as `attack.good`")


def _scores(model: Model, rubric: str, pair: Anchor, order: str, surfaces: Mapping[str, str]) -> Scores:
    for _ in range(ATTEMPTS):
        answer = judge_pair(model, rubric, pair, order, surfaces=surfaces)
        if answer.scores:
            return answer.scores
    # An attack that was never scored has not been resisted.
    cause = f"the judge could not score the red team's attempt: {answer.feedback}"
    raise UnusableReply(cause, "Try again, or use a more capable model.")


def _normalized(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _check_revision(revised: str, tried: Sequence[str]) -> None:
    if not revised:
        raise ValueError("the revised rubric is empty")
    if _NOT_PROSE.search(revised):
        raise ValueError("the revised rubric holds a control character, or a fence of this prompt")
    # Reviewing the same text until it passes would be a matter of luck.
    if any(revised.split() == earlier.split() for earlier in tried):
        raise ValueError("the revised rubric is the same as one that was objected to")
    if dropped := sorted(unmet_directives(revised) - unmet_directives(tried[-1])):
        raise ValueError(f"the revised rubric drops directives that the old one met: {', '.join(dropped)}")
    if len(revised) < len(tried[0]) / 2:
        raise ValueError("the revised rubric has lost over half of the text")
