"""The commands `predict`, `reflect` and `trends`."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import BinaryIO, TypeVar

import click
from pydantic.alias_generators import to_camel

from gatebook.formats import jsonl
from gatebook.formats.errors import MAX_NESTING, MAX_ROW_BYTES, MIB
from gatebook.model import CannotCheck
from gatebook.predictions import predicting, reflecting, trend_wording, trending
from gatebook.predictions.inputs import Input, PredictInput, ReflectInput
from gatebook.predictions.settings import CALIBRATION
from gatebook.terminal import console, places

_Model = TypeVar("_Model", bound=Input)

input_option = click.option(
    "--input",
    "document",
    type=click.File("rb"),
    metavar="FILE",
    help="Take the fields from this JSON file; `-` is standard input.",
)


def gathered(model: type[_Model], options: Mapping[str, object], document: BinaryIO | None) -> _Model:
    """Each option's name in Python is that of its field."""
    context = click.get_current_context()
    labels = {to_camel(param.name or ""): _label(param) for param in context.command.params}
    typed = {to_camel(name): value for name, value in options.items() if value not in (None, False, ())}
    if document:
        written = _read(document)
        if twice := sorted(typed.keys() & written.keys()):
            raise click.UsageError(f"{labels[twice[0]]} is given, and the JSON has `{twice[0]}`. Keep one.")
        return model.read(written | typed)
    try:
        return model.read(typed)
    except CannotCheck as error:
        cause = re.sub(r"(?:^|(?<=; ))`(\w+)`", lambda found: labels.get(found[1], found[0]), error.cause)
        raise CannotCheck(cause, f"See `{context.command_path} --help`.") from None


def _label(param: click.Parameter) -> str:
    return param.opts[0] if isinstance(param, click.Option) else "TASK"


def _read(document: BinaryIO) -> dict[str, object]:
    name = getattr(document, "name", "<stdin>")
    cure = "Give one JSON object, in UTF-8."
    data = document.read(MAX_ROW_BYTES + 1)
    if len(data) > MAX_ROW_BYTES:
        raise CannotCheck(f"{name} is over the {MAX_ROW_BYTES // MIB} MiB that a row may have", "Shorten it.")
    try:
        text = data.decode(json.detect_encoding(data))
        if jsonl.is_too_deep(text.encode()):
            raise CannotCheck(f"{name} is nested more than {MAX_NESTING} deep", "Flatten it.")
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise CannotCheck(f"{name}:{error.lineno}:{error.colno} is not JSON: {error.msg}", cure) from None
    except ValueError as error:
        raise CannotCheck(f"cannot read {name}: {error}", cure) from None
    if not isinstance(fields, dict):
        raise CannotCheck(f"{name} is not a JSON object", cure)
    return fields


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise CannotCheck(f"the JSON has the key `{key}` twice", "Keep one of them.")
    return dict(pairs)


@click.command()
@click.argument("task_id", metavar="TASK", required=False)
@click.option("--agent", "agent_type", metavar="NAME", help="The agent that will do the work.")
@click.option("--type", "task_type", metavar="KIND", help="The kind of work, such as implementation.")
@click.option(
    "--estimate",
    "estimates",
    multiple=True,
    metavar="NAME=NUMBER",
    help="How much of a quantity it will take. Repeatable; at least one.",
)
@click.option("--outcome", metavar="TEXT", help="What the task should bring about.")
@click.option(
    "--blocker", "blockers", multiple=True, metavar="TEXT", help="What may get in the way. Repeatable."
)
@click.option("--confidence", metavar="WORD", help="How sure you are, such as Medium.")
@input_option
@console.format_option
def predict(document: BinaryIO | None, format_name: str, **options: object) -> None:
    """Write down what a task will take, before starting it.

    Commit the prediction before the work: git is the proof that it came first. A task has one
    prediction. `gatebook trends` shows how earlier estimates turned out.

    \b
    Example:
      gatebook predict task-1 --agent developer --type implementation \\
        --estimate tokens=5000 --estimate files=3
    """
    given = gathered(PredictInput, options, document)
    with places.project() as project:
        result = predicting.predict(project, given)
    console.show(format_name, result, trend_wording.prediction(result), result.warnings)


@click.command()
@click.argument("task_id", metavar="TASK", required=False)
@click.option(
    "--actual",
    "actuals",
    multiple=True,
    metavar="NAME=NUMBER",
    help="How much of a quantity it took. Repeatable.",
)
@click.option(
    "--measure-files", is_flag=True, help="Count `files` in git, from the prediction's commit to HEAD."
)
@click.option("--rework-loops", metavar="N", help="How often work had to be done again. Required.")
@click.option(
    "--prediction-quality", metavar="0..1", help="How well you foresaw the outcome and the blockers."
)
@click.option("--outcome", metavar="TEXT", help="What the task brought about.")
@click.option("--blocker", "blockers", multiple=True, metavar="TEXT", help="What got in the way. Repeatable.")
@click.option("--failed", is_flag=True, help="The task failed.")
@click.option("--notes", metavar="TEXT", help="What the next planner should know.")
@input_option
@console.format_option
def reflect(document: BinaryIO | None, format_name: str, **options: object) -> None:
    """Score a finished task against its prediction.

    A task has one record. A large miss is good data, and never blocks.

    \b
    Example:
      gatebook reflect task-1 --actual tokens=7200 --actual files=5 --rework-loops 1
    """
    given = gathered(ReflectInput, options, document)
    with places.project() as project:
        result = reflecting.reflect(project, given)
    console.show(format_name, result, trend_wording.reflection(result), result.warnings)


@click.command()
@click.option("--agent", metavar="NAME", help="Only this agent.")
@click.option("--type", "task_type", metavar="KIND", help="Only this kind of work.")
@click.option(
    "--last",
    type=int,
    default=trending.LAST,
    show_default=True,
    metavar="N",
    help="How many records to use, for each agent and task type.",
)
@click.option(
    "--max-groups",
    type=int,
    default=trending.MAX_GROUPS,
    show_default=True,
    metavar="N",
    help="How many pairs of agent and task type to show, of the most recently active.",
)
@console.format_option
def trends(agent: str | None, task_type: str | None, last: int, max_groups: int, format_name: str) -> None:
    """Show how estimates turned out, and how to correct the next one.

    Each agent and task type is shown apart, and needs five records.

    \b
    Example:
      gatebook trends --agent developer --type implementation
    """
    with places.project() as project:
        result = trending.trends(project, agent, task_type, last, max_groups)
        warnings = project.ignore_warnings([CALIBRATION])
    console.show(format_name, result, trend_wording.trends(result), warnings)
