"""Having a model write or revise one eval."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel, Field

from gatebook.intent import eval_files
from gatebook.intent.author import Task
from gatebook.intent.eval_files import EvalForm
from gatebook.intent.evals import Part
from gatebook.intent.target import Snapshot
from gatebook.llm.asking import as_data, ask
from gatebook.llm.model import Model
from gatebook.render.printable import printable

# So that a long spec still fits a small model. The criterion and the lists are always sent whole.
_SPEC_LENGTH, _OTHERS_LENGTH = 8000, 6000
_INSTRUCTIONS = """\
Write the eval for one acceptance criterion of a software spec. An eval tells a reviewer what a user would
observe if the criterion held, so that work which meets its letter and misses its point is caught.

- observable_success: one concrete case in two or three sentences: who does what, with which values, and what
  they then see. Name the things that the criterion is about, but do not repeat its sentence. Where one of the
  journeys passes through this criterion, follow it from its trigger to its outcome.
- anti_patterns_caught: each of the spec's anti-patterns that bears on this criterion, in words close to the
  spec's, with what the user would see of it. Every anti-pattern has to be caught by some eval of the set.
- would_fail_if: two to four things that a user would see if the criterion did not hold.

The eval has to hold for any valid implementation: no source files, functions, tables or other internals.
Where the spec amends a behaviour, describe the new one. Write in the language of the spec."""
_REVISING = "This eval exists. Mend each point of the feedback, and keep what is sound."


class Draft(BaseModel):
    observable_success: str = Field(min_length=1)
    anti_patterns_caught: list[str]
    would_fail_if: list[str] = Field(min_length=1)


def draft(model: Model, task: Task, snapshot: Snapshot, texts: Mapping[str, str]) -> str:
    """Return the model's text for the task's eval. `texts` has each criterion's eval so far."""
    data = (as_data(name, text) for name, text in _prompt_data(task, snapshot, texts) if text)
    prompt = "\n\n".join([_INSTRUCTIONS, *([_REVISING] if task.text else []), *data])
    reply = ask(model, prompt, Draft, check=_require_content)
    written = EvalForm(EvalForm.parse(task.text).opening or EvalForm.blank(task.criterion).opening, {})
    for part, items in (
        (Part.SUCCESS, [reply.observable_success]),
        (Part.CAUGHT, reply.anti_patterns_caught),
        (Part.FAILURE, reply.would_fail_if),
    ):
        written = written.answered(
            part, [printable(" ".join(each.split())) for each in items if each.strip()]
        )
    return written.text()


def _require_content(reply: Draft) -> None:
    if not (eval_files.has_content(reply.observable_success) and "".join(reply.would_fail_if).strip()):
        raise ValueError("`observable_success` and `would_fail_if` must not be blank")


def _prompt_data(task: Task, snapshot: Snapshot, texts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    spec = snapshot.spec
    amended = (each for each in snapshot.system.amended if not each.problem)
    others = (text for id_, text in texts.items() if text and id_ != task.criterion.id)
    yield "spec", spec.text[:_SPEC_LENGTH]
    yield "anti-patterns", "\n".join(f"- {entry.text}" for entry in spec.anti_patterns)
    yield "journeys", "\n".join(f"- {entry.text}" for entry in spec.journeys)
    yield "amended behaviours", "\n".join(f"- Was: {each.text} Change: {each.change}" for each in amended)
    yield "other evals of the set", "\n".join(others)[-_OTHERS_LENGTH:]
    yield "the criterion", f"{task.criterion.label}: {task.criterion.text}"
    yield "the eval as it stands", task.text
    yield "feedback", "\n".join(f"- {note}" for note in task.feedback)
