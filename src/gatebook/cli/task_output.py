"""How `predict`, `reflect` and `trends` print their results."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass

import click
from pydantic.alias_generators import to_camel

from gatebook.cli import console
from gatebook.render.printable import inert, printable

format_option = click.option(
    "--format",
    "format_name",
    type=click.Choice(("text", "json"), case_sensitive=False),
    default="text",
    help="How to print the result.",
)


def show(format_name: str, result: object, lines: Iterable[str], warnings: Iterable[str]) -> None:
    """`result` is a dataclass, and `lines` say the same as text."""
    if format_name == "json":
        text = json.dumps({"schema": 1, **_keyed(result)}, indent=2, default=_keyed)
        # A CI runner obeys `##[command]` anywhere in a line; the escape reads back as the same text.
        console.say(text.replace("##[", "##\\u005b") + "\n")
    else:
        console.say(inert("".join(f"{printable(line)}\n" for line in lines)))
    for warning in warnings:
        click.echo(inert(f"gatebook: warning: {printable(warning)}"), err=True)


def _keyed(result: object) -> Mapping[str, object]:
    assert is_dataclass(result)
    return {to_camel(field.name): getattr(result, field.name) for field in fields(result)}
