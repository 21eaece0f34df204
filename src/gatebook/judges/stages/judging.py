"""Asking a model to judge one pair of outputs under a rubric."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from gatebook.judges import rows
from gatebook.judges.rows import Anchor, Scores
from gatebook.llm.asking import as_data, ask
from gatebook.llm.model import Model, UnusableReply
from gatebook.secrets import quoted

_LONGEST_FEEDBACK = 300
_TASK = """\
You are a judge. Two outputs, A and B, answer the same input. Score each on its own from 0 to 1, by the \
rubric below. Then choose the one that the rubric rates higher, or `tie` if it rates them alike. Their \
order means nothing. Ground your judgment in the input and in the surfaces, if there are any. Take only \
the criteria from the rubric, and not the form of the reply. In `feedback`, name the specific faults in \
one or two sentences."""


def _in_any_case(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = value.strip().lower().removeprefix("output ")
    return word if word == rows.TIE else word.upper()


class Reply(BaseModel):
    # First, so that the reasons come before the verdict. A longer one is cut, not refused.
    feedback: str = Field(json_schema_extra={"maxLength": _LONGEST_FEEDBACK})
    score_a: float = Field(ge=0, le=1)
    score_b: float = Field(ge=0, le=1)
    choice: Annotated[Literal["A", "B", "tie"], BeforeValidator(_in_any_case)]


class Opinion(NamedTuple):
    """In the words of `runs.jsonl`. An unusable reply has no choice, and its fault as the feedback."""

    choice: str | None
    scores: Scores | None
    feedback: str


def outputs(anchor: Anchor, test: str) -> tuple[str, str] | None:
    """What stands as `better` and as `worse` in a test. None if it needs a paraphrase, and there is none."""
    if test == rows.ANCHOR:
        return anchor.better, anchor.worse
    if test == rows.SELF_COMPARE:
        return anchor.better, anchor.better
    if anchor.paraphrase is None:
        return None
    if test == rows.PARAPHRASE:
        return anchor.paraphrase.better, anchor.paraphrase.worse
    return anchor.better, anchor.paraphrase.better


def prompt(rubric: str, task: str, first: str, second: str, surfaces: Mapping[str, str]) -> str:
    """It is told nothing of which output is the better, nor of which test this is."""
    blocks = [("rubric", rubric), *((f"surface {name}", text) for name, text in surfaces.items())]
    blocks += [("input", task), ("output A", first), ("output B", second)]
    return "\n\n".join([_TASK, *(as_data(label, text) for label, text in blocks)])


def judge(
    model: Model,
    rubric: str,
    anchor: Anchor,
    order: str,
    test: str = rows.ANCHOR,
    surfaces: Mapping[str, str] | None = None,
) -> Opinion:
    """One call: a second try would hide how often the judge fails. A failed call raises ModelError."""
    if (pair := outputs(anchor, test)) is None:
        raise ValueError(f"the {test} test needs a paraphrase")
    step = 1 if order == rows.BETTER_FIRST else -1
    first, second = pair[::step]
    try:
        reply = ask(model, prompt(rubric, anchor.input, first, second, surfaces or {}), Reply, attempts=1)
    except UnusableReply as error:
        return Opinion(None, None, quoted(error.cause, _LONGEST_FEEDBACK))
    choices = dict(zip("AB"[::step], (rows.BETTER, rows.WORSE), strict=True))
    better, worse = (reply.score_a, reply.score_b)[::step]
    return Opinion(
        choices.get(reply.choice, rows.TIE),
        Scores(better=better, worse=worse),
        quoted(reply.feedback, _LONGEST_FEEDBACK),
    )
