"""Where a skill's content comes from, and on what terms: `license` and `standards`."""

from collections.abc import Iterator
from typing import NamedTuple

from gatebook.formats.errors import Unreadable
from gatebook.formats.text import quoted
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.conformance.values import is_blank, kind_of
from gatebook.skills.discovery import STANDARDS_MAP
from gatebook.skills.skill import Skill
from gatebook.skills.standards_map import standard_id

NO_LICENSE = Rule(
    "skills/no-license",
    Severity.NOTE,
    "The skill has no `license`",
    "A skill is copied and served apart from its repository, and its terms must travel with it.",
    "Add `license:` with an SPDX id such as `MIT`, or the name of a bundled licence file.",
)
NO_STANDARDS = Rule(
    "skills/no-standards",
    Severity.NOTE,
    "The skill has no list of `standards`, or an entry in it has no id",
    "The list tells a reviewer what the skill's instructions answer to.",
    "List the ids of the standards that it follows, under `standards` or `metadata.standards`.",
    "name: issue-refund",
    "name: issue-refund\nmetadata:\n  standards: refund-policy, pci-dss",
)
UNKNOWN_STANDARD = Rule(
    "skills/unknown-standard",
    Severity.NOTE,
    f"A standard's id is not in the repository's `{STANDARDS_MAP}`",
    "An id that the map lacks is a typo, or cites something that nobody has vetted.",
    f"Correct the id, or add it to `{STANDARDS_MAP}`.",
)
UNREADABLE_MAP = Rule(
    "skills/unreadable-standards-map",
    Severity.NOTE,
    f"`{STANDARDS_MAP}` cannot be read",
    "Until it can, no skill's standards can be checked.",
    "Mend the file at the line given.",
)
RULES = (NO_LICENSE, NO_STANDARDS, UNKNOWN_STANDARD, UNREADABLE_MAP)


class Citation(NamedTuple):
    id: str | None
    line: int


def cited(skill: Skill) -> list[Citation]:
    top, metadata = skill.fields.get("standards"), skill.fields.get("metadata")
    inner = metadata.get("standards") if isinstance(metadata, dict) else None
    if isinstance(inner, str):
        inner = [part for part in inner.split(",") if part.strip()]
    return [
        Citation(standard_id(entry), skill.line(*keys, position))
        for keys, entries in ((["standards"], top), (["metadata", "standards"], inner))
        if isinstance(entries, list)
        for position, entry in enumerate(entries)
    ]


def check(skill: Skill) -> Iterator[Finding]:
    terms = skill.fields.get("license")
    if not terms or is_blank(terms):
        yield NO_LICENSE.finding(skill.path, skill.line("license"), "there is no `license`")
    citations = cited(skill)
    if not citations:
        written = skill.fields.get("standards")
        message = (
            f"`standards` is {kind_of(written)}, not a list" if written else "there is no `standards` list"
        )
        yield NO_STANDARDS.finding(skill.path, skill.line("standards"), message)
        return
    known = skill.catalog.standards
    if isinstance(known, Unreadable):
        message = f"the skill's standards cannot be looked up: {known.message}"
        yield UNREADABLE_MAP.finding(STANDARDS_MAP, known.line, message, hint=known.hint)
    for name, line in dict(reversed(citations)).items():
        if name is None:
            hint = "Write the entry as the id itself, or as `id: ...`."
            yield NO_STANDARDS.finding(
                skill.path, line, "a `standards` entry has no id", hint=hint, key="entry"
            )
        elif isinstance(known, frozenset) and name.casefold() not in known:
            message = f"the standard {quoted(name)} is not in `{STANDARDS_MAP}`"
            yield UNKNOWN_STANDARD.finding(skill.path, line, message, key=name)
