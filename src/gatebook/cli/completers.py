"""What the shell offers for an argument. These run at each tab, and must never complain."""

from pathlib import Path

import click
from click.shell_completion import CompletionItem


def rules(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    from gatebook.engine.registry import all_rules

    found = (rule for name, rule in sorted(all_rules().items()) if name.startswith(typed.lower()))
    return [CompletionItem(rule.id, help=rule.summary) for rule in found]


def waivable_rules(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [item for item in rules(context, parameter, typed) if not item.value.startswith("policy/")]


def judges(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from gatebook.gates.judges.layout import AGENTS

    try:
        here = Path.cwd()
        homes = (folder / AGENTS for folder in (here, *here.parents))
        names = [path.name for path in next(filter(Path.is_dir, homes)).iterdir() if path.is_dir()]
    except (OSError, StopIteration):
        return []
    return sorted(name for name in names if name.startswith(typed) and name.isprintable())
