"""`gatebook judge`"""

import click

from gatebook.terminal.lazy import LazyGroup

_COMMANDS = {
    "The stages, in order": ("init", "capture", "parity", "panel", "calibrate", "improve", "register"),
    "For any judge": ("stats",),
}


@click.group(
    cls=LazyGroup,
    modules={name: f"{__name__}.{name}" for names in _COMMANDS.values() for name in names},
    sections=_COMMANDS,
)
def judge() -> None:
    """Build a model judge, and measure how far it can be trusted.

    \b
    Example:
      gatebook judge stats --anchors anchors.jsonl --runs runs.jsonl
    """
