"""What the shell offers for an argument. These run at each tab, and must never complain."""

from pathlib import Path

import click


def judges(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from gatebook.judges.layout import AGENTS

    try:
        here = Path.cwd()
        homes = (folder / AGENTS for folder in (here, *here.parents))
        names = [path.name for path in next(filter(Path.is_dir, homes)).iterdir() if path.is_dir()]
    except (OSError, StopIteration):
        return []
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())
