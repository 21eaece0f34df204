"""The tags that say what stood in a task's way."""

import re
from collections.abc import Iterable

TAXONOMY = (
    "stale-context",
    "missing-context",
    "missing-skill",
    "wrong-approach",
    "missing-verification",
    "missing-artifact",
    "missing-confidence-footer",
    "user-correction",
    "tool-failure",
    "scope-creep",
)


def normalized(tags: Iterable[str]) -> tuple[str, ...]:
    """`Stale_Context` is `stale-context`, and `none` is no tag."""
    spelled = (re.sub(r"[\s_]+", "-", tag.strip().casefold()) for tag in tags)
    return tuple(dict.fromkeys(tag for tag in spelled if tag not in ("", "none")))


def known(own: Iterable[str]) -> tuple[str, ...]:
    return normalized((*TAXONOMY, *own))
