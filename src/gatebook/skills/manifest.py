"""A skill's entry in a listing of SEP-2640, the skills extension of MCP."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from yaml import MappingNode, Node, ScalarNode, SequenceNode
from yaml.constructor import SafeConstructor

from gatebook.formats.text import quoted
from gatebook.formats.yaml import TAG, Document
from gatebook.git import paths
from gatebook.git.tree import Kind
from gatebook.model import CannotCheck, Finding, Severity
from gatebook.skills import conformance
from gatebook.skills.conformance import delivery
from gatebook.skills.skill import Skill

# A file's SHA-256 in hex, and its size.
Measure = Callable[[str], tuple[str, int]]

_TYPED = frozenset(TAG + kind for kind in ("null", "bool", "int", "float"))
# What YAML 1.1 and 1.2 both read as a null, a boolean or a number, and alike.
_AGREED = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[\da-fA-F]+"
    r"|[-+]?(?:0|[1-9]\d*+)|(?:[-+]?\d++\.\d*+|\.\d++)(?:[eE][-+]\d++)?"
)
_NUMBER_SINCE_1_2 = re.compile(r"0o[0-7]++|[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?")


def obstacles(skill: Skill) -> list[Finding]:
    """Why the skill can have no entry: it breaks the Agent Skills format, or JSON cannot carry it."""
    findings = conformance.check(skill, "agentskills")
    return [f for f in findings if f.severity is Severity.ERROR or f.rule == delivery.NOT_JSON.id]


def doubts(skill: Skill) -> Iterator[Finding]:
    """Why a host might turn the entry down."""
    yield from delivery.check_size(skill)
    header = _header(skill)
    for node in dict.fromkeys(_scalars(header.root)):
        is_typed = node.tag in _TYPED
        if not node.style and (not _AGREED.fullmatch(node.value) if is_typed else _is_number(node.value)):
            message = f"YAML 1.1 and 1.2 read the unquoted {quoted(node.value)} differently"
            hint = "Put it in quotes, or write `true`, `false` or a plain decimal number."
            yield delivery.NOT_JSON.finding(skill.path, header.line_of(node), message, hint=hint)


def entry(skill: Skill, measure: Measure, prefix: Sequence[str] = ()) -> dict[str, object]:
    """For a skill with no `obstacles`."""
    segments = [*prefix, str(skill.fields["name"])]
    root = "skill://" + "/".join(quote(segment, safe="", errors="surrogateescape") for segment in segments)

    def uri(path: str) -> str:
        return f"{root}/{quote(paths.relative(path, skill.folder), errors='surrogateescape')}"

    resources = []
    for path in sorted(skill.package, key=lambda path: (path != skill.path, path)):
        digest, size = measure(_regular_file(skill, path))
        resources.append({"uri": uri(path), "digest": f"sha256:{digest}", "size": size})
    header = _header(skill)
    return {"uri": uri(skill.path), "frontmatter": _as_json(header.root, header), "resources": resources}


def _header(skill: Skill) -> Document:
    assert skill.source.header is not None
    return skill.source.header


def _regular_file(skill: Skill, path: str) -> str:
    target = skill.tree.resolve(path)
    if target is None or skill.tree.kind(target) is not Kind.FILE:
        cause = f"{quoted(path)} is neither a file nor a link to one of the project's files"
        raise CannotCheck(cause, "A listing has to be complete. Replace it with the files, or remove it.")
    return target


def _as_json(node: Node | None, header: Document) -> object:
    """From the nodes, so that a key such as `on` or `1.10` stays as it was written."""
    if isinstance(node, MappingNode):
        return {key: _as_json(value, header) for key, (_, value) in header.pairs(node).items()}
    if isinstance(node, SequenceNode):
        return [_as_json(item, header) for item in node.value]
    assert node is not None
    value = SafeConstructor().construct_object(node) if node.tag in _TYPED else node.value
    if isinstance(value, float) and not math.isfinite(value):
        cause = f"the number on line {header.line_of(node)} of the frontmatter is too large for JSON"
        raise CannotCheck(cause, "Put it in quotes.")
    return value


def _scalars(node: Node | None) -> Iterator[ScalarNode]:
    if isinstance(node, ScalarNode):
        yield node
    elif node is not None:
        for child in node.value:
            yield from _scalars(child[1] if isinstance(node, MappingNode) else child)


def _is_number(text: str) -> bool:
    return bool(_NUMBER_SINCE_1_2.fullmatch(text))
