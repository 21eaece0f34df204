"""SKILL.md itself: can a host find it and load it?"""

import re
from collections.abc import Iterator
from dataclasses import replace

from gatebook.formats.errors import Cause
from gatebook.git import paths
from gatebook.git.tree import Kind
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.discovery import SKILL_FILE
from gatebook.skills.identity import faulty_fields
from gatebook.skills.skill import Skill

MAX_BODY_LINES = 500

FILE_NAME = Rule(
    "skills/file-name",
    Severity.ERROR,
    "The skill's file is not called exactly `SKILL.md`",
    "On a file system that tells upper from lower case, hosts do not find the skill.",
    "Run `gatebook fix`, or rename it with `git mv`, which also works where the file system ignores case.",
    "skills/refunds/skill.md",
    "skills/refunds/SKILL.md",
)
UNREADABLE = Rule(
    "skills/unreadable",
    Severity.ERROR,
    "`SKILL.md` leads to no file, or is past a limit on size, nesting or aliases",
    "A skill that cannot be read cannot be checked, and so cannot pass.",
    "Make it a regular file within the limit that the message names.",
)
ENCODING = Rule(
    "skills/encoding",
    Severity.ERROR,
    "`SKILL.md` is not UTF-8",
    "Hosts read it as UTF-8, and either refuse other bytes or garble them.",
    "Save the file as UTF-8.",
)
BOM = Rule(
    "skills/bom",
    Severity.ERROR,
    "`SKILL.md` starts with a byte order mark",
    "A host that expects `---` as the first three bytes sees no frontmatter.",
    "Run `gatebook fix`, or save the file as UTF-8 without a byte order mark (BOM).",
)
NO_FRONTMATTER = Rule(
    "skills/no-frontmatter",
    Severity.ERROR,
    "`SKILL.md` does not start with a block between two `---` lines",
    "The block holds the name and description, which are all that an agent sees when it picks a skill.",
    "Start the file with a `---` line, then `name:` and `description:`, then another `---` line.",
    "# Refunds",
    "---\nname: refunds\ndescription: Issues refunds. Use when a customer wants money back.\n---\n# Refunds",
)
INVALID_YAML = Rule(
    "skills/invalid-yaml",
    Severity.ERROR,
    "The frontmatter is not a valid YAML map",
    "A host with a strict parser drops the skill, usually without a word.",
    "Put a value in quotes if it holds `: ` or starts with punctuation such as `*`. `gatebook fix` can.",
    "description: Issues refunds. Trigger: refund\npaths: *.csv",
    'description: "Issues refunds. Trigger: refund"\npaths: "*.csv"',
)
DUPLICATE_KEY = Rule(
    "skills/duplicate-key",
    Severity.ERROR,
    "A key appears twice in the frontmatter",
    "Some parsers refuse the file and others keep the last value, so hosts disagree about the skill.",
    "Keep one of the two.",
    "license: MIT\nlicense: Apache-2.0",
    "license: Apache-2.0",
)
SYMLINK = Rule(
    "skills/symlink",
    Severity.WARNING,
    "`SKILL.md` is a symlink",
    "Some hosts skip a symlinked `SKILL.md`, and git on Windows may check it out as plain text.",
    "Replace the link with the file, or link the skill's whole folder instead.",
)
LONG_BODY = Rule(
    "skills/long-body",
    Severity.NOTE,
    f"The body is over {MAX_BODY_LINES} lines",
    "The whole body enters the agent's context each time the skill is used.",
    "Move detail into files under `references/` and link to them.",
)
RULES = (
    FILE_NAME,
    UNREADABLE,
    ENCODING,
    BOM,
    NO_FRONTMATTER,
    INVALID_YAML,
    DUPLICATE_KEY,
    SYMLINK,
    LONG_BODY,
)
_RULE_FOR = {Cause.ENCODING: ENCODING, Cause.SYNTAX: INVALID_YAML, Cause.DUPLICATE_KEY: DUPLICATE_KEY}


def check(skill: Skill) -> Iterator[Finding]:
    path, source, page = skill.path, skill.source, skill.source.page
    if paths.name(path) != SKILL_FILE:
        yield FILE_NAME.finding(path, None, f"the file is called `{paths.name(path)}`, not `{SKILL_FILE}`")
    if source.text is not None and skill.tree.kind(path) is Kind.SYMLINK:
        yield SYMLINK.finding(path, None, "the file is a symlink, which some hosts skip")
    if source.has_bom:
        yield BOM.finding(path, 1, "the file starts with a byte order mark")
    if fault := source.fault:
        is_unclosed = source.text is not None and page is None
        rule = NO_FRONTMATTER if is_unclosed else _RULE_FOR.get(fault.cause, UNREADABLE)
        offer = " Or run `gatebook fix`." if rule is INVALID_YAML and _can_be_mended(source.text) else ""
        fields = faulty_fields(page.frontmatter or "") if page and rule is not UNREADABLE else ()
        yield replace(rule.finding(path, fault.line, fault.message, hint=fault.hint + offer), parts=fields)
    if page is None:
        return
    if page.frontmatter is None:
        yield _no_frontmatter(path, page.body)
    if (lines := page.body.strip("\n").count("\n") + 1) > MAX_BODY_LINES:
        yield LONG_BODY.finding(path, page.body_line, f"the body is {lines:,} lines, over {MAX_BODY_LINES}")


def _can_be_mended(text: str | None) -> bool:
    from gatebook.skills.repairs import repair

    return text is not None and repair(text.encode()).fault is None


def _no_frontmatter(path: str, text: str) -> Finding:
    if not text.strip():
        return NO_FRONTMATTER.finding(path, 1, "the file is empty")
    if re.search(r"^[ \t]*+---[ \t]*+\n[ \t]*+(?:name|description):", text[:2000], re.MULTILINE):
        hint = "Remove whatever comes before the opening `---`, blank lines and spaces too."
        return NO_FRONTMATTER.finding(
            path, 1, "the frontmatter is not at the very start of the file", hint=hint
        )
    return NO_FRONTMATTER.finding(path, 1, "the file has no frontmatter")
