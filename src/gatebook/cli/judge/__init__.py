"""`gatebook judge`"""

import click

from gatebook.cli.lazy import LazyGroup


@click.group(
    cls=LazyGroup,
    package=__name__,
    names=("init", "capture", "parity", "panel", "calibrate", "improve", "register", "stats"),
)
def judge() -> None:
    """Build a model judge, and measure how far it can be trusted.

    \b
    Example:
      gatebook judge stats --anchors anchors.jsonl --runs runs.jsonl
    """
