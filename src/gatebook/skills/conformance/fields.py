"""The optional fields: their names and types."""

import re
from collections.abc import Iterator
from functools import lru_cache

from gatebook.formats.text import quoted
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.conformance.values import kind_of
from gatebook.skills.skill import Skill

MAX_COMPATIBILITY = 500

_TEXT, _FLAG, _TEXTS = ("text",), ("a boolean",), ("text", "a list")
# The kinds of value that each known field takes; none where any will do or another rule decides.
KNOWN: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("name", "description", "metadata", "standards", "compliance"), ()),
    **dict.fromkeys(("license", "compatibility", "when_to_use", "argument-hint"), _TEXT),
    **dict.fromkeys(("model", "context", "agent", "shell"), _TEXT),
    **dict.fromkeys(("allowed-tools", "disallowed-tools", "arguments", "paths"), _TEXTS),
    **dict.fromkeys(("gated", "disable-model-invocation", "user-invocable", "background"), _FLAG),
    "effort": ("text", "a number"),
    "hooks": ("a map",),
}
# Words in their own right that happen to be close to a known field.
_NO_TYPOS = frozenset({"mode", "models", "content", "contents", "contact", "agents", "mean"})

COMPATIBILITY = Rule(
    "skills/compatibility-too-long",
    Severity.ERROR,
    f"`compatibility` is over {MAX_COMPATIBILITY} characters",
    "The format sets this limit, and hosts that enforce it refuse the skill.",
    "Name only what the skill needs from its environment, and move the rest into the body.",
)
METADATA = Rule(
    "skills/metadata-type",
    Severity.WARNING,
    "`metadata` is not a map of strings",
    "The format allows only strings there. Hosts drop or change anything else: `1.10` becomes `1.1`.",
    "Give each key one piece of text, in quotes.",
    "metadata:\n  version: 1.10\n  tags: [billing, refunds]",
    'metadata:\n  version: "1.10"\n  tags: "billing, refunds"',
)
TYPE = Rule(
    "skills/field-type",
    Severity.WARNING,
    "A known field has a value of the wrong type",
    "A host ignores such a field, or fails to load the skill.",
    "Put text in quotes, and write `true` or `false` without them.",
    "argument-hint: [order-id]",
    'argument-hint: "[order-id]"',
)
TYPO = Rule(
    "skills/misspelled-field",
    Severity.WARNING,
    "An unknown field looks like a typo of a known one",
    "Hosts ignore the field, so what it was meant to set or restrict stays as it was.",
    "Correct the field's name.",
    "allowed_tools: Read",
    "allowed-tools: Read",
)
UNKNOWN = Rule(
    "skills/unknown-field",
    Severity.NOTE,
    "A field is not one that the format or a common host defines",
    "Most hosts ignore it, and the strictest refuse the skill.",
    "Move it under `metadata`, which is there for fields of your own.",
    "owner: billing",
    "metadata:\n  owner: billing",
)
RULES = (COMPATIBILITY, METADATA, TYPE, TYPO, UNKNOWN)


def check(skill: Skill) -> Iterator[Finding]:
    header = skill.source.header
    for key in header.pairs(header.root) if header else ():
        if key not in KNOWN:
            yield _unknown(skill, key)
        elif wrong := _wrong_type(skill.fields.get(key), KNOWN[key]):
            yield TYPE.finding(skill.path, skill.line(key), f"`{key}` {wrong}", key=key)
    if (length := len(str(skill.fields.get("compatibility", "")))) > MAX_COMPATIBILITY:
        message = f"`compatibility` is {length:,} characters, over {MAX_COMPATIBILITY}"
        yield COMPATIBILITY.finding(skill.path, skill.line("compatibility"), message)
    yield from _metadata(skill)


def _wrong_type(value: object, kinds: tuple[str, ...]) -> str | None:
    if value is None or not kinds:
        return None
    if kind_of(value) not in kinds:
        return f"is {kind_of(value)}, not {' or '.join(kinds)}"
    items = value if isinstance(value, list) else ()
    return next(
        (f"has an item that is {kind_of(i)}, not text" for i in items if not isinstance(i, str)), None
    )


def _metadata(skill: Skill) -> Iterator[Finding]:
    metadata = skill.fields.get("metadata")
    if isinstance(metadata, dict):
        for key, value in metadata.items():
            name = str(key)
            if not isinstance(key, str):
                message = f"the `metadata` key {quoted(name)} is {kind_of(key)}, not text"
            elif not isinstance(value, str) and not (key == "standards" and isinstance(value, list)):
                message = f"{quoted('metadata.' + name)} is {kind_of(value)}, not text"
            else:
                continue
            yield METADATA.finding(skill.path, skill.line("metadata", name), message, key=name)
    elif metadata is not None:
        message = f"`metadata` is {kind_of(metadata)}, not a map"
        hint = "Write indented `key: value` lines under it."
        yield METADATA.finding(skill.path, skill.line("metadata"), message, hint=hint)


def _unknown(skill: Skill, key: str) -> Finding:
    meant = _meant(key)
    if meant and meant not in skill.fields:
        message = f"the field {quoted(key)} looks like a typo of `{meant}`"
        return TYPO.finding(skill.path, skill.line(key), message, hint=f"Rename it to `{meant}`.", key=key)
    return UNKNOWN.finding(skill.path, skill.line(key), f"the field {quoted(key)} is unknown", key=key)


def _letters(key: str) -> str:
    return re.sub(r"[-_ ]", "", key).lower()


_BY_LETTERS = {_letters(known): known for known in KNOWN}


@lru_cache(maxsize=1024)
def _meant(key: str) -> str | None:
    """The known field that differs from `key` by case, separators, swapped letters or a slip or two."""
    letters = _letters(key)
    if letters in _BY_LETTERS or letters in _NO_TYPOS:
        return _BY_LETTERS.get(letters)
    if re.split("[-_]", key)[0] in KNOWN:  # a field of its own, such as `description_fr` or `license-url`
        return None
    from difflib import get_close_matches

    close = [
        known for known in _BY_LETTERS if len(known) == len(letters) and sorted(known) == sorted(letters)
    ]
    close = close or get_close_matches(letters[:40], _BY_LETTERS, n=1, cutoff=0.83)
    return _BY_LETTERS[close[0]] if close else None
