"""How the commands that give no verdict print their results."""

from collections.abc import Iterable

import click

from gatebook.cli import console
from gatebook.render import records
from gatebook.render.data import json_text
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
        console.say(json_text(records.as_data(result)))
    else:
        console.say(inert("".join(f"{printable(line)}\n" for line in lines)))
    for warning in warnings:
        click.echo(inert(f"gatebook: warning: {printable(warning)}"), err=True)
