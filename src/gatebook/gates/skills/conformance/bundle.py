"""The files that come with a skill: are they there, and does their Python compile?"""

import warnings
from collections.abc import Iterator

from gatebook.gates.skills.skill import Skill
from gatebook.gates.skills.targets import missing
from gatebook.git import paths
from gatebook.model import Finding, Rule, Severity
from gatebook.readers.errors import Unreadable
from gatebook.readers.text import quoted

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
    "Mend the script. If it uses the syntax of a newer Python, run gatebook on that version.",
)
RULES = (MISSING_FILE, SCRIPT_SYNTAX)


def check(skill: Skill) -> Iterator[Finding]:
    yield from _missing_files(skill)
    for path in skill.scripts:
        if finding := _script_fault(skill, path):
            yield finding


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


def _script_fault(skill: Skill, path: str) -> Finding | None:
    key = paths.relative(path, skill.folder)
    try:
        code = skill.tree.document(path)
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<script>", "exec", dont_inherit=True)
    except Unreadable as fault:
        return SCRIPT_SYNTAX.finding(path, fault.line, fault.message, hint=fault.hint, key=key)
    except SyntaxError as error:
        line, cause = error.lineno or None, error.msg
    except ValueError as error:
        line, cause = None, str(error)
    except (RecursionError, MemoryError):
        line, cause = None, "it is nested too deeply"
    else:
        return None
    return SCRIPT_SYNTAX.finding(path, line, f"the script does not compile: {cause}", key=key)
