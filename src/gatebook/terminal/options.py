"""Options that several commands take."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from gatebook.render.formats import FORMATS

Command = TypeVar("Command", bound=Callable[..., object])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Combine several options into one decorator, in the order that the help lists them."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def report_options(gate_names: Sequence[str]) -> Callable[[Command], Command]:
    """Return the options that every checking command takes."""
    return together(
        click.option(
            "--format",
            "format_name",
            type=click.Choice(FORMATS, case_sensitive=False),
            default="text",
            help="How to print the report.",
        ),
        click.option(
            "--only",
            multiple=True,
            type=click.Choice(gate_names, case_sensitive=False),
            help="Run this gate only. Repeatable.",
        ),
        click.option(
            "--evidence",
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            help="Write evidence YAML here.",
        ),
    )


verbose_option = click.option(
    "-v", "--verbose", is_flag=True, help="Also show notes, old debt and what passed."
)
