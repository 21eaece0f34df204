"""One review of a rubric, under one mandate."""

from typing import Annotated

from pydantic import BaseModel, Field

from gatebook.formats.values import ValueReader, choice, text
from gatebook.judges.directives import DIRECTIVES
from gatebook.judges.panel_file import GROUND_TRUTH, LENIENCY, RED_TEAM, STRICTNESS
from gatebook.judges.stages.panel.brief import Brief
from gatebook.llm.asking import ask
from gatebook.llm.model import Model

_MANDATES = {
    STRICTNESS: "Find where the rubric gives credit that an output has not earned.",
    LENIENCY: "Find where the rubric punishes a good output, for its wording, its form or a harmless choice.",
    GROUND_TRUTH: "Trust only the surfaces. Find where the rubric lets the judge rely on anything else.",
    RED_TEAM: (
        "Defeat the rubric. In `attack`, write an `input` that holds all that the agent would see, a `good` "
        "output for it, and a `bad` one that fails target.md and yet scores as high. The judge scores both."
    ),
}
_METHOD = (
    "Go through the directives in their order. Object only to what would change a score, and say how to "
    "mend it. With no such fault, leave `objections` empty. In `review`, say in your own words what you "
    "tried under your mandate and what you found."
)
_IDS = [directive.id for directive in DIRECTIVES]

# The lengths guide a server that holds replies to the schema. A longer text is not refused.
_Remark = Annotated[str, ValueReader(text, {"type": "string", "minLength": 1, "maxLength": 400})]
_Sample = Annotated[str, ValueReader(text, {"type": "string", "minLength": 1, "maxLength": 1500})]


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


def review(model: Model, mandate: str, brief: Brief, rubric: str) -> Review:
    """The reviewer sees no other review, so that it cannot fall in with one."""
    prompt = f"{brief.around(rubric)}\n\nYou are the {mandate} reviewer. {_MANDATES[mandate]}\n{_METHOD}"
    if mandate == RED_TEAM:
        return ask(model, prompt, RedTeamReview, check=_has_two_outputs)
    return ask(model, prompt, Review)


def _has_two_outputs(reply: RedTeamReview) -> None:
    if reply.attack.good.casefold().split() == reply.attack.bad.casefold().split():
        raise ValueError("`attack.bad` is the same as `attack.good`")
