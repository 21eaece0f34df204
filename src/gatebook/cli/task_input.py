"""The input of `predict` and `reflect`: their options, a JSON document, or some of each."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import BinaryIO, TypeVar

import click
from pydantic.alias_generators import to_camel

from gatebook.authoring.predictions.inputs import Input
from gatebook.model import CannotCheck
from gatebook.readers import jsonl
from gatebook.readers.errors import MAX_NESTING, MAX_ROW_BYTES, MIB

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
