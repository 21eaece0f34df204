"""A model's assessment of a spec's evals."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, create_model

from gatebook.git import paths
from gatebook.intent.assessment import Assessment, Contradiction, Remark
from gatebook.intent.authoring import rubric
from gatebook.intent.authoring.target import Reading
from gatebook.intent.cards.by_model import applicable
from gatebook.intent.cards.writing import FLAG_KINDS
from gatebook.intent.scoring.flags import Dimension
from gatebook.llm.asking import ask
from gatebook.llm.model import Model
from gatebook.model import Severity
from gatebook.secrets import quoted

_THE_SPEC = "spec"
_LONGEST_TEXT = 600
_MOST_ENTRIES = 12


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


def _line(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return quoted(text, _LONGEST_TEXT)


# Lengths are asked for but not enforced: a wordy reply is still a usable one.
_Text = Annotated[str, Field(json_schema_extra={"maxLength": _LONGEST_TEXT}), AfterValidator(_line)]


def _from_one_to(highest: int) -> Any:
    return Annotated[int, Field(ge=1, le=highest), BeforeValidator(_no_boolean)]


def _one_of(names: Iterable[str]) -> Any:
    return Literal[tuple(names)]


def _record(name: str, **types: Any) -> type[BaseModel]:
    required: dict[str, Any] = {field: (each, ...) for field, each in types.items()}
    return create_model(name, **required)


def _list_of(name: str, **fields: Any) -> Any:
    entry = _record(name, **fields)
    return Annotated[list[entry], Field(json_schema_extra={"maxItems": _MOST_ENTRIES})]  # type: ignore[valid-type]


def assess(model: Model, reading: Reading) -> Assessment:
    dimensions, evals = applicable(reading.spec), _named(reading.texts)
    excused = {each.behaviour for each in reading.system.amended}
    behaviours = [each for each in reading.system.behaviours if evals and each not in excused]
    prompt = rubric.prompt(reading, dimensions, evals, behaviours)
    reply = ask(model, prompt, _reply_type(dimensions, list(evals), len(behaviours))).model_dump()

    files = evals | {_THE_SPEC: reading.spec.path}
    remarks = [Remark(FLAG_KINDS[f["severity"]], files[f["file"]], f["message"]) for f in reply["flags"]]
    contradictions = []
    for conflict in reply.get("conflicts", ()):
        path, behaviour = evals[conflict["file"]], behaviours[conflict["behaviour"] - 1]
        if reading.spec.is_finished:  # the system may rightly have moved on since
            message = f'the eval contradicts the system spec\'s "{behaviour.text}": {conflict["explanation"]}'
            remarks.append(Remark(Severity.WARNING, path, message))
        else:
            contradictions.append(
                Contradiction(path, behaviour.section, behaviour.text, conflict["explanation"])
            )
    return Assessment(
        model.name,
        {each: reply[each.value]["score"] for each in dimensions},
        {each: reply[each.value]["reasoning"] for each in dimensions},
        list(dict.fromkeys(remarks)),
        list(dict.fromkeys(contradictions)),
    )


def _named(evals: Iterable[str]) -> dict[str, str]:
    """Names go into the schema, outside any fence, so an unusual or repeated one gives way to a number."""
    named: dict[str, str] = {}
    for number, path in enumerate(evals, 1):
        name = paths.name(path)
        is_plain = re.fullmatch(r"[\w.-]{1,100}\.\w+", name) and name not in named
        named[name if is_plain else f"eval-{number}"] = path
    return named


def _reply_type(dimensions: Sequence[Dimension], evals: Sequence[str], behaviours: int) -> type[BaseModel]:
    """It admits only files and behaviours that exist."""
    judgment = _record("Judgment", reasoning=_Text, score=_from_one_to(10))
    fields: dict[str, Any] = {each.value: judgment for each in dimensions}
    fields["flags"] = _list_of(
        "Flag", file=_one_of([*evals, _THE_SPEC]), message=_Text, severity=_one_of(FLAG_KINDS)
    )
    if behaviours:
        fields["conflicts"] = _list_of(
            "Conflict", file=_one_of(evals), behaviour=_from_one_to(behaviours), explanation=_Text
        )
    return _record("Review", **fields)
