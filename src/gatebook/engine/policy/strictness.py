"""Where one policy is weaker than another."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

from gatebook.engine.policy.model import Level, Policy, Settings
from gatebook.gates.ledger.settings import DEFAULTS, LedgerEntry
from gatebook.git import patterns

_LEVELS: tuple[Level, ...] = get_args(Level)


@dataclass(frozen=True)
class Loosening:
    # Where the new policy says it; a schema's edit has the schema's path instead.
    keys: tuple[str | int, ...]
    message: str
    schema: str | None = None


def loosenings(old: Policy, new: Policy) -> Iterator[Loosening]:
    yield from _ledgers(old.settings.ledgers, new.settings.ledgers)
    for path, schema in old.schemas.items():
        if new.schemas.get(path, schema) != schema:
            yield Loosening((), "the schema is edited, and may now accept rows that it refused", path)
    for section, name in _weakened_settings(old.settings, new.settings):
        before, after = (_shown(getattr(getattr(policy.settings, section), name)) for policy in (old, new))
        yield Loosening((section, name), f"`{section}.{name}` goes from {before} to {after}")
    for rule, before, after in _lowered_rules(old.settings, new.settings):
        yield Loosening(("rules", rule), f"the rule `{rule}` goes from {before} to {after}")
    yield from _exclusions(old.settings.exclude, new.settings.exclude)


def tightened(defaults: Policy, proposed: Policy) -> Policy:
    """A first policy, less whatever in it is weaker than what base had without one."""
    old, new = defaults.settings, proposed.settings
    sections: dict[str, Any] = {}
    for section, name in _weakened_settings(old, new):
        sections.setdefault(section, {})[name] = getattr(getattr(old, section), name)
    lowered = {rule for rule, _, _ in _lowered_rules(old, new)}
    settings = replace(
        new,
        rules={rule: level for rule, level in new.rules.items() if rule not in lowered},
        exclude=old.exclude,
        ledgers=tuple(
            replace(entry, archive=None) if _archives_a_default(entry) else entry for entry in new.ledgers
        ),
        **{
            section: _restored(getattr(new, section), getattr(old, section), kept)
            for section, kept in sections.items()
        },
    )
    return replace(proposed, settings=settings)


def _restored(new: Any, old: Any, values: dict[str, object]) -> Any:
    try:
        return replace(new, **values)
    except ValueError:  # the two do not fit together
        return old


def _weakened_settings(old: Settings, new: Settings) -> Iterator[tuple[str, str]]:
    for section in dataclasses.fields(Settings):
        before, after = getattr(old, section.name), getattr(new, section.name)
        for setting in dataclasses.fields(before) if dataclasses.is_dataclass(before) else ():
            if not setting.metadata["as_strict"](getattr(before, setting.name), getattr(after, setting.name)):
                yield section.name, setting.name


def _lowered_rules(old: Settings, new: Settings) -> Iterator[tuple[str, str, str]]:
    from gatebook.engine.registry import default_severity

    for rule in sorted({*old.rules, *new.rules}):
        before, after = (
            settings.rules.get(rule) or default_severity(rule, settings).value for settings in (old, new)
        )
        if _LEVELS.index(after) < _LEVELS.index(before):
            yield rule, before, after


def _ledgers(old: tuple[LedgerEntry, ...], new: tuple[LedgerEntry, ...]) -> Iterator[Loosening]:
    for entry in old:
        heirs = [(n, other) for n, other in enumerate(new) if _includes(other, entry)]
        if not heirs and not any(_includes(default, entry) for default in DEFAULTS):
            yield Loosening(("ledgers",), f"`{entry.path}` is no longer a ledger")
            continue
        keys = ("ledgers", heirs[0][0]) if heirs else ("ledgers",)
        for name in ("schema", "unique", "strict", "archive"):
            value = getattr(entry, name)
            if value and all(getattr(other, name) != value for _, other in heirs):
                yield Loosening(keys, f"`{entry.path}` loses `{name}: {_shown(value)}`")
    for n, entry in enumerate(new):
        protected = [other for other in (*old, *DEFAULTS) if _overlap(entry, other)]
        if entry.archive and protected and all(other.archive != entry.archive for other in protected):
            yield Loosening(
                ("ledgers", n, "archive"), f"rows of `{entry.path}` may now move to `{entry.archive}`"
            )


def _includes(wide: LedgerEntry, narrow: LedgerEntry) -> bool:
    """Whether every file of one entry is plainly among the other's. When in doubt, it is not."""
    pattern, other = narrow.patterns[0], wide.patterns[0]
    anchored = "/" in pattern.rstrip("/") or "/" not in other.rstrip("/")
    simple = not any(mark in pattern for mark in ("**", "[")) and not any(mark in other for mark in "?[")
    return pattern == other or (anchored and simple and patterns.matches([other], pattern.lstrip("/")))


def _overlap(one: LedgerEntry, other: LedgerEntry) -> bool:
    first, second = one.patterns[0], other.patterns[0]
    return patterns.matches([first], second.lstrip("/")) or patterns.matches([second], first.lstrip("/"))


def _archives_a_default(entry: LedgerEntry) -> bool:
    return bool(entry.archive) and any(_overlap(entry, default) for default in DEFAULTS)


def _exclusions(old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[Loosening]:
    for n, pattern in enumerate(new):
        if pattern not in old and not pattern.startswith("!"):
            yield Loosening(("exclude", n), f"`{pattern}` is now excluded")
    for n, pattern in enumerate(old):
        # A `!` line undoes only the lines above it, so it may neither go nor fall behind one of them.
        if pattern.startswith("!"):
            undone = [above for above in old[:n] if above in new and not above.startswith("!")]
            after = new[len(new) - new[::-1].index(pattern) :] if pattern in new else new
            if any(above in after for above in undone):
                yield Loosening(
                    ("exclude",), f"`{pattern[1:]}` is no longer brought back from the exclusions"
                )


def _shown(value: Any) -> str:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return "{" + ", ".join(f"{key}: {inner}" for key, inner in dataclasses.asdict(value).items()) + "}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(str, value))}]"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
