"""What SEP-2640, the skills extension of MCP, needs in order to serve a skill."""

from collections.abc import Iterator

from yaml import MappingNode, Node, SequenceNode

from gatebook.formats.errors import MIB
from gatebook.formats.text import quoted
from gatebook.formats.yaml import TAG
from gatebook.model import Finding, Rule, Severity
from gatebook.skills.skill import Skill

MAX_FILES = 512
MAX_BYTES = 16 * MIB
RESERVED_PREFIX = "io.modelcontextprotocol/"
_NOT_JSON = {TAG + "timestamp": "an unquoted date", TAG + "binary": "binary data", TAG + "set": "a set"}

TOO_LARGE = Rule(
    "skills/package-too-large",
    Severity.WARNING,
    f"The skill has over {MAX_FILES} files or {MAX_BYTES // MIB} MiB, nested skills included",
    "An MCP host need not accept a larger skill.",
    "Move bulky data out of the folder, or split the skill into separate ones.",
)
RESERVED = Rule(
    "skills/reserved-metadata",
    Severity.WARNING,
    f"A `metadata` key starts with `{RESERVED_PREFIX}`",
    "MCP keeps that prefix for itself, and may give the key a meaning of its own.",
    "Use a prefix of your own, such as your domain name reversed.",
    f"metadata:\n  {RESERVED_PREFIX}team: billing",
    "metadata:\n  com.example/team: billing",
)
NOT_JSON = Rule(
    "skills/not-json",
    Severity.WARNING,
    "The frontmatter has a value that JSON cannot carry",
    "MCP lists a skill's frontmatter as JSON, and a host checks that listing against the file.",
    "Put the value in quotes, so that it is text.",
    "reviewed: 2026-01-31",
    'reviewed: "2026-01-31"',
)
RULES = (TOO_LARGE, RESERVED, NOT_JSON)


def check_size(skill: Skill) -> Iterator[Finding]:
    if (count := len(skill.package)) > MAX_FILES:
        yield TOO_LARGE.finding(
            skill.path, None, f"the skill has {count:,} files, over {MAX_FILES}", key="files"
        )
    if (size := sum(skill.package.values())) > MAX_BYTES:
        message = f"the skill is {size:,} bytes, over {MAX_BYTES // MIB} MiB"
        yield TOO_LARGE.finding(skill.path, None, message, key="bytes")


def check_fields(skill: Skill) -> Iterator[Finding]:
    header = skill.source.header
    if header is None or header.root is None:
        return
    for key in header.pairs(header.node("metadata")):
        if key.startswith(RESERVED_PREFIX):
            message = f"the `metadata` key {quoted(key)} has a prefix that MCP reserves"
            yield RESERVED.finding(skill.path, skill.line("metadata", key), message, key=key)
    for name, node in _nodes(header.root):
        if what := _beyond_json(node):
            message = f"{quoted(name)} holds {what}, which JSON cannot carry"
            yield NOT_JSON.finding(skill.path, header.line_of(node), message, key=name)


def _nodes(root: Node) -> Iterator[tuple[str, Node]]:
    """Each key and value once, however often it is aliased, with the dotted name of its field."""
    pending, seen = [("", root)], set()
    while pending:
        name, node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        yield name, node
        if isinstance(node, SequenceNode):
            pending.extend((name, item) for item in reversed(node.value))
        elif isinstance(node, MappingNode):
            for key, value in reversed(node.value):
                inner = (f"{name}.{key.value}" if name else str(key.value))[:200]
                pending += (inner, value), (inner, key)


def _beyond_json(node: Node) -> str | None:
    if node.tag == TAG + "float" and str(node.value).lower().endswith(("inf", "nan")):
        return quoted(node.value)
    return _NOT_JSON.get(node.tag)
