"""`gatebook judge`"""

from pathlib import Path

import click

from gatebook.terminal.lazy import LazyGroup

_WITH_MODEL = "panel", "calibrate", "improve"
_COMMANDS = {
    "The stages, in order": ("init", "capture", "parity", "panel", "calibrate", "improve", "register"),
    "For any judge": ("stats",),
}


@click.group(
    cls=LazyGroup,
    modules={
        name: f"{__name__}.{'with_model' if name in _WITH_MODEL else 'local'}"
        for names in _COMMANDS.values()
        for name in names
    },
    sections=_COMMANDS,
)
def judge() -> None:
    """Build a model judge, and measure how far it can be trusted.

    \b
    Example:
      gatebook judge stats --anchors anchors.jsonl --runs runs.jsonl
    """


def complete_judge_name(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Return the judges' names that start with what was typed. It runs at each tab, so it never fails."""
    from gatebook.judges.layout import AGENTS

    try:
        here = Path.cwd()
        homes = (folder / AGENTS for folder in (here, *here.parents))
        names = [path.name for path in next(filter(Path.is_dir, homes)).iterdir() if path.is_dir()]
    except (OSError, StopIteration):
        return []
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())
