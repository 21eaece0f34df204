"""gepa's reflection, with the model seam behind it and users' text kept as data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from gepa.proposer.reflective_mutation.reflection_lm import ReflectionProposal, StatelessReflectionLM
from pydantic import BaseModel, Field

from gatebook.judges.directives import DIRECTIVES
from gatebook.judges.stages.improve.adapter import RUBRIC
from gatebook.judges.stages.improve.result import Round
from gatebook.judges.stages.improve.screening import Screen
from gatebook.llm.asking import as_data, ask
from gatebook.llm.model import Model

# gepa would fill in its placeholder inside the rubric too.
_PLACEHOLDER, _ESCAPED = "<side_info>", r"<side\_info>"
_DEMANDS = "\n".join(f"- {directive.demand}" for directive in DIRECTIVES)
_TEMPLATE = f"""\
You revise a rubric. A judge uses it to score two outputs for one input, and to choose the better.

<curr_param>

Below are the pairs that the judge did worst on. It was not told which output is the better. In a \
`self-compare` or `near-paraphrase` test it saw the better output twice, and should have called a tie.

<side_info>

Find the general rule that the judge is missing, and write the whole rubric again with that rule in it. \
Change no more than you must. It will be tested on other pairs, so quote and describe none of these. \
Keep the scores of good and bad outputs well apart. Keep each of these that the rubric already does:
{_DEMANDS}"""


class Revision(BaseModel):
    rubric: str = Field(description="The whole revised rubric, in Markdown.")


@dataclass
class Reflection:
    """gepa would hide an error here and call the model again, so errors go to `on_error` instead."""

    proposer: Model
    screen: Screen
    earlier: Sequence[Round]
    on_error: Callable[[Exception], None]

    def reflect(
        self,
        candidate: dict[str, str],
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> tuple[ReflectionProposal, Self]:
        fenced = as_data("rubric", candidate[RUBRIC].replace(_PLACEHOLDER, _ESCAPED))
        try:
            reflection = StatelessReflectionLM(self._revise, _TEMPLATE)
            return reflection.reflect({RUBRIC: fenced}, reflective_dataset, components_to_update)[0], self
        except Exception as error:
            self.on_error(error)
            return ReflectionProposal({}), self

    def _revise(self, prompt: str | list[dict[str, Any]]) -> str:
        if self.earlier:
            history = "\n".join(f"{each.verdict}: {each.reason}" for each in self.earlier)
            prompt = f"{prompt}\n\nEarlier revisions fared so:\n{as_data('earlier rounds', history)}"
        reply = ask(self.proposer, str(prompt), Revision, check=lambda each: self.screen.check(each.rubric))
        text = reply.rubric.replace("\r\n", "\n").replace(_ESCAPED, _PLACEHOLDER)
        # gepa takes what is between the first fence and the last.
        return f"```\n{text}\n```"
