"""The `name` field."""

from collections.abc import Iterator

from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.catalog import normal
from gatebook.skills.conformance.values import is_blank, kind_of
from gatebook.skills.skill import Skill

MAX_LENGTH = 64

MISSING = Rule(
    "skills/name-missing",
    Severity.ERROR,
    "The skill has no `name`",
    "Hosts list and call a skill by its name.",
    "Add `name:` with the name of the skill's folder.",
)
TOO_LONG = Rule(
    "skills/name-too-long",
    Severity.ERROR,
    f"`name` is over {MAX_LENGTH} characters",
    "The format sets this limit, and hosts that enforce it refuse the skill.",
    "Shorten the name, and rename the folder to match.",
)
INVALID = Rule(
    "skills/name-invalid",
    Severity.ERROR,
    "`name` is not lower-case letters and digits joined by single hyphens",
    "The name becomes a command and part of a URI, so the format allows nothing else.",
    "Use lower-case letters and digits joined by single hyphens, for the name and the folder alike.",
    "name: Issue_Refund",
    "name: issue-refund",
)
MISMATCH = Rule(
    "skills/name-mismatch",
    Severity.ERROR,
    "`name` is not the name of the skill's folder",
    "Some hosts go by the folder and some by the field, so the format requires them to agree.",
    "Change `name` to the folder's name, or rename the folder.",
    "# skills/issue-refund/SKILL.md\nname: refunds",
    "# skills/issue-refund/SKILL.md\nname: issue-refund",
)
NOT_ASCII = Rule(
    "skills/name-not-ascii",
    Severity.WARNING,
    "`name` has letters outside ASCII",
    "The format allows them, but some hosts accept only `a-z`, `0-9` and hyphens.",
    "Spell the name and the folder with `a-z`, `0-9` and hyphens.",
    "name: résumé-review",
    "name: resume-review",
)
DUPLICATE = Rule(
    "skills/name-duplicate",
    Severity.WARNING,
    "Another skill has the same name",
    "A host that loads both keeps one and hides the other.",
    "Rename or remove one of them. If one is a copy for another host, add it to `exclude` in the policy.",
)
RULES = (MISSING, TOO_LONG, INVALID, MISMATCH, NOT_ASCII, DUPLICATE)


def check(skill: Skill) -> Iterator[Finding]:
    path, line, written = skill.path, skill.line("name"), skill.fields.get("name")
    if is_blank(written):
        yield MISSING.finding(
            path, line, "`name` is empty" if "name" in skill.fields else "there is no `name`"
        )
        return
    if not isinstance(written, str):
        yield INVALID.finding(path, line, f"`name` is {kind_of(written)}, not text", hint="Put it in quotes.")
        return
    name, folder = normal(written), normal(paths.name(skill.place))
    if len(name) > MAX_LENGTH:
        yield TOO_LONG.finding(path, line, f"`name` is {len(name):,} characters, over {MAX_LENGTH}")
    if not _is_well_formed(name):
        message = f"the name {quoted(written)} is not lower-case letters and digits joined by single hyphens"
        yield INVALID.finding(path, line, message)
    elif not written.isascii():
        yield NOT_ASCII.finding(path, line, f"the name {quoted(written)} is not ASCII")
    # The root folder's name is whatever the clone was called.
    if skill.place != paths.ROOT and name != folder:
        can_adopt = _is_well_formed(folder) and len(folder) <= MAX_LENGTH
        hint = (
            f"Write `name: {folder}`, or rename the folder." if can_adopt else "Rename the folder to match."
        )
        message = f"the name {quoted(written)} is not the folder's name, {quoted(folder)}"
        yield MISMATCH.finding(path, line, message, hint=hint)
    if other := skill.catalog.namesake(name, skill.folder):
        yield DUPLICATE.finding(path, line, f"the skill in {quoted(other)} is also called {quoted(written)}")


def _is_well_formed(name: str) -> bool:
    return name == name.lower() and all(part.isalnum() for part in name.split("-"))
