"""Holding written settings to the policy's format, and their patterns and rule ids to what exists."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from gatebook.engine.policy import plain, rules
from gatebook.engine.policy.model import Settings
from gatebook.git import patterns
from gatebook.model import BadPolicy
from gatebook.readers.text import quoted

Keys = tuple[str | int, ...]
Place = Callable[[Keys], tuple[str, int | None]]
# What YAML makes of a backslash in double quotes, a word processor's quotes, and a drive letter.
_MISTYPED = re.compile(r"[\x00-\x1f\x85\u2028\u2029]|^[\u2018\u201c].*[\u2019\u201d]$|^[A-Za-z]:/")


def validate(data: dict[str, Any], place: Place) -> Settings:
    if (settings := plain.settings(data)) is None:
        from gatebook.engine.policy import full

        settings = full.settings(data, place)
    _check_patterns(settings, place)
    _check_rule_ids(settings, place)
    return settings


def nearest(word: str, known: Iterable[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(word.lower(), list(known), n=1)), None)


def _check_patterns(settings: Settings, place: Place) -> None:
    written: list[tuple[Keys, str]]
    written = [(("exclude", n), patterns.tidy(pattern)) for n, pattern in enumerate(settings.exclude)]
    written += [
        (("ledgers", n), pattern) for n, entry in enumerate(settings.ledgers) for pattern in entry.patterns
    ]
    spec_dir: tuple[Keys, str] = ("intent", "spec_dir"), settings.intent.spec_dir
    for keys, path in *written, spec_dir:
        if _MISTYPED.search(path):
            hint = "Write it from the repository's root, with `/` between folders, and plain quotes or none."
            raise BadPolicy(*place(keys), f"{quoted(path)} is not a path in the repository", hint)
    for keys, pattern in written:
        if not patterns.is_valid(pattern):
            raise BadPolicy(*place(keys), f"`{pattern}` is not a valid pattern", "Write it as in .gitignore.")


def _check_rule_ids(settings: Settings, place: Place) -> None:
    if not settings.rules:
        return
    from gatebook.engine.registry import all_rules, rule_named

    for rule, level in settings.rules.items():
        if not (known := rule_named(rule)):
            guess = nearest(rule, all_rules())
            hint = f"{f'Did you mean `{guess}`? ' if guess else ''}`gatebook explain` lists the rules."
            raise BadPolicy(*place(("rules", rule)), f"unknown rule `{rule}`", hint)
        if rule in (rules.NEEDS_APPROVAL.id, rules.APPROVED.id) or (known.is_exception and level == "off"):
            hint = "To do without approvals, set `overrides: {approval: none}`."
            raise BadPolicy(*place(("rules", rule)), f"`{rule}` cannot be set to `{level}`", hint)
