"""`gatebook judge`"""

import click

from gatebook.cli.lazy import LazyGroup


@click.group(
    cls=LazyGroup,
    package=__name__,
    sections={
        "The stages, in order": ("init", "capture", "parity", "panel", "calibrate", "improve", "register"),
        "For any judge": ("stats",),
    },
)
def judge() -> None:
    """Build a model judge, and measure how far it can be trusted.

    \b
    Example:
      gatebook judge stats --anchors anchors.jsonl --runs runs.jsonl
    """
