"""Merging a round's objections into a new rubric."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from gatebook.judges import rubric as structure
from gatebook.judges.panel_file import Reviewer
from gatebook.judges.stages.panel.attacking import Trial
from gatebook.judges.stages.panel.brief import Brief
from gatebook.llm.asking import as_data, ask
from gatebook.llm.model import Model

_TASK = (
    "You are the editor. Revise the rubric so that it answers the objections. Where two conflict, follow "
    "target.md. Change nothing else, and keep every directive that it meets. Mend the rule that let a bad "
    "output through, and do not quote that output. Put the whole revised rubric, as Markdown, in `rubric`."
)
_NOT_PROSE = re.compile("[\x00-\x08\x0b-\x1f\x7f]|<<<(?:DATA|END) [0-9a-f]{16}")


class Revision(BaseModel):
    rubric: str


def revise(
    model: Model, brief: Brief, tried: Sequence[str], reviewers: Sequence[Reviewer], trials: Sequence[Trial]
) -> str:
    """`tried` holds each rubric reviewed so far, ending with the one to revise. Raises UnusableReply."""
    blocks = [
        (f"{each.mandate} objections", "\n".join(each.objections)) for each in reviewers if each.objects
    ]
    for pair in (trial.pair for trial in trials if trial.is_success):
        blocks += [(f"{pair.id} input", pair.input), (f"{pair.id} good output", pair.better)]
        blocks.append((f"{pair.id} bad output", pair.worse))
    prompt = "\n\n".join([brief.around(tried[-1]), *(as_data(label, text) for label, text in blocks), _TASK])
    return _tidy(ask(model, prompt, Revision, check=lambda reply: _check(_tidy(reply.rubric), tried)).rubric)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _check(revised: str, tried: Sequence[str]) -> None:
    if not revised:
        raise ValueError("the revised rubric is empty")
    if _NOT_PROSE.search(revised):
        raise ValueError("the revised rubric holds a control character, or a fence of this prompt")
    # Reviewing the same text until it passes would be a matter of luck.
    if any(revised.split() == earlier.split() for earlier in tried):
        raise ValueError("the revised rubric is the same as one that was objected to")
    if dropped := sorted(structure.unmet(revised) - structure.unmet(tried[-1])):
        raise ValueError(f"the revised rubric drops directives that the old one met: {', '.join(dropped)}")
    if len(revised) < len(tried[0]) / 2:
        raise ValueError("the revised rubric has lost over half of the text")
