"""The files that come with a skill: are they there, and does their Python compile?"""

from collections.abc import Iterator

from gatebook.formats.text import quoted
from gatebook.git import paths
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.script import SYNTAX_HINT
from gatebook.skills.skill import Skill
from gatebook.skills.targets import missing

MISSING_FILE = Rule(
    "skills/missing-file",
    Severity.WARNING,
    "A link or command names a bundled file that is not there",
    "The agent follows the instruction, finds nothing, and improvises.",
    "Add the file to the skill, or correct the path. Paths start at the skill's folder.",
    "Run `python scripts/refunds.py`.",
    "Run `python scripts/refund.py`.",
)
SCRIPT_SYNTAX = Rule(
    "skills/script-syntax",
    Severity.WARNING,
    "A bundled Python script does not compile",
    "The script fails as soon as the agent runs it.",
    SYNTAX_HINT,
)
RULES = (MISSING_FILE, SCRIPT_SYNTAX)


def check(skill: Skill) -> Iterator[Finding]:
    yield from _missing_files(skill)
    for script in skill.python:
        if fault := script.fault:
            key = paths.relative(script.path, skill.folder)
            yield SCRIPT_SYNTAX.finding(script.path, fault.line, fault.message, hint=fault.hint, key=key)


def _missing_files(skill: Skill) -> Iterator[Finding]:
    by_name: dict[str, str] | None = None
    for target, reference in missing(skill):
        by_name = by_name or {paths.name(path).lower(): path for path in skill.package}
        name, namesake = paths.relative(target, skill.folder), by_name.get(paths.name(target).lower())
        hint = None
        if namesake and namesake != target:
            hint = f"If you mean {quoted(paths.relative(namesake, skill.folder))}, correct the path."
        what = "link" if reference.is_link else "command"
        message = f"the {what} names {quoted(name)}, which is not in the skill"
        yield MISSING_FILE.finding(skill.path, reference.line, message, hint=hint, key=name)
