"""Whether target.md says what is being judged, and whether the templates were filled in."""

import re
from collections.abc import Iterator

from gatebook.formats import outline
from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.judges import target_parts
from gatebook.judges.layout import Layout
from gatebook.model import Finding, Rule, Severity

TARGET_PART = Rule(
    "judges/target-part",
    Severity.WARNING,
    "target.md lacks one of its six parts.",
    "A rubric is written from the target: its purpose, output contract, success criteria, failure modes, "
    "surfaces and hidden conditioning. What the target leaves out, nobody checks the rubric for.",
    "Add the part under a heading of its own.",
)
PLACEHOLDER = Rule(
    "judges/placeholder",
    Severity.WARNING,
    "target.md or evaluator.md still holds a `TODO:`.",
    "A template has the right shape and says nothing about the agent.",
    "Replace each `TODO:` with your own words.",
)
RULES = (TARGET_PART, PLACEHOLDER)

_WHAT_TO_WRITE = {
    "purpose": "what the agent is for",
    "output contract": "what one output is, and its exact shape",
    "success criteria": "what a user would call a good output",
    "failure modes": "the ways in which outputs are known to go wrong",
    target_parts.SURFACES: "each input that the agent sees",
    target_parts.CONDITIONING: "what else shapes an output, such as reasoning, tool calls and sampling",
}
_TODO = re.compile(r"(?<!`)\bTODO:")


def findings(tree: Tree, layout: Layout) -> list[Finding]:
    """A file that is missing or unreadable is left to the check of deliverables."""
    found: list[Finding] = []
    for path in layout.target, layout.rubric:
        try:
            text = tree.text(path)
        except Unreadable:
            continue
        if path == layout.target:
            found += _missing_parts(path, target_parts.read(text))
        found += _placeholders(path, text)
    return found


def _missing_parts(path: str, target: target_parts.Target) -> Iterator[Finding]:
    for part, content in _WHAT_TO_WRITE.items():
        if not target.parts.get(part):
            line = target.title_lines.get(part)
            message = f"the part on {part} is empty" if line else f"the target has no part on {part}"
            hint = f"Under the heading `## {part.capitalize()}`, say {content}."
            yield TARGET_PART.finding(path, line, message, hint=hint, key=part)


def _placeholders(path: str, text: str) -> Iterator[Finding]:
    blocks = outline.read(text) if "TODO:" in text else []
    if lines := [line.number for block in blocks for line in block.lines if _TODO.search(line.text)]:
        message = f"{len(lines):,} `TODO:` line{' is' if len(lines) == 1 else 's are'} still to be filled in"
        yield PLACEHOLDER.finding(path, lines[0], message, key=paths.name(path))
