"""The `description` field."""

import re
from collections.abc import Iterator

from gatebook.formats.text import quoted
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.conformance.values import is_blank, kind_of
from gatebook.skills.skill import Skill
from gatebook.skills.triggers import has_trigger

MAX_LENGTH = 1024
_COMMENT = re.compile(r"[ \t]*+(#.*)")

MISSING = Rule(
    "skills/description-missing",
    Severity.ERROR,
    "`description` is missing, empty or not text",
    "An agent decides whether to use a skill from its description alone.",
    "Add a `description:` that says what the skill does and when to use it.",
)
TOO_LONG = Rule(
    "skills/description-too-long",
    Severity.ERROR,
    f"`description` is over {MAX_LENGTH:,} characters",
    "The format sets this limit; past it, hosts refuse the skill or cut the text.",
    "Keep what the skill does and when to use it, and move the rest into the body.",
)
CUT = Rule(
    "skills/description-cut",
    Severity.WARNING,
    "An unquoted ` #` cuts `description` short",
    "YAML takes the rest of the line for a comment, so no agent ever sees it.",
    "Quote the whole description, or run `gatebook fix`. Move a real comment to a line of its own.",
    "description: Posts to #support. Use when a ticket is urgent.",
    'description: "Posts to #support. Use when a ticket is urgent."',
)
NO_TRIGGER = Rule(
    "skills/no-trigger",
    Severity.WARNING,
    "`description` does not say when to use the skill",
    "Without a trigger clause, an agent has to guess which requests the skill is for.",
    'Add a sentence such as "Use when the user asks for ...".',
    "description: Issues refunds.",
    "description: Issues refunds. Use when a customer asks for money back.",
)
RULES = (MISSING, TOO_LONG, CUT, NO_TRIGGER)


def check(skill: Skill) -> Iterator[Finding]:
    path, line, text = skill.path, skill.line("description"), skill.fields.get("description")
    if lost := _comment_after(skill):
        yield CUT.finding(path, line, f"`description` ends at an unquoted ` #`, and loses {quoted(lost)}")
    if "description" not in skill.fields:
        yield MISSING.finding(path, line, "there is no `description`")
    elif is_blank(text):
        yield MISSING.finding(path, line, "`description` is empty")
    elif not isinstance(text, str):
        hint = "Write it as one piece of text, in quotes."
        yield MISSING.finding(path, line, f"`description` is {kind_of(text)}, not text", hint=hint)
    else:
        if (length := len(text.strip())) > MAX_LENGTH:
            yield TOO_LONG.finding(path, line, f"`description` is {length:,} characters, over {MAX_LENGTH:,}")
        if not has_trigger(text):
            yield NO_TRIGGER.finding(path, line, "`description` does not say when to use the skill")


def _comment_after(skill: Skill) -> str | None:
    header, page = skill.source.header, skill.source.page
    node = header.node("description") if header else None
    # A style is a quote or a block indicator; lists and maps have none to ask for.
    if node is None or page is None or getattr(node, "style", True):
        return None
    comment = _COMMENT.match(page.frontmatter or "", node.end_mark.index)
    return comment[1].strip() if comment else None
