"""`gatebook skills manifest`: a skill's entry in a listing of SEP-2640, MCP's skills extension."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from yaml import MappingNode, Node, SequenceNode
from yaml.constructor import SafeConstructor

from gatebook.formats.text import quoted
from gatebook.formats.yaml import TAG, Document
from gatebook.git import changes, paths
from gatebook.git.repository import Repository
from gatebook.git.tree import Kind, Tree
from gatebook.model import CannotCheck, Finding, Severity
from gatebook.skills import conformance, rules
from gatebook.skills.discovery import SKILL_FILE, skill_file
from gatebook.skills.skill import Catalog, Skill, scalars

_TYPED = frozenset(TAG + kind for kind in ("null", "bool", "int", "float"))
# What YAML 1.1 and 1.2 both read as a null, a boolean or a number, and alike.
_SAME_IN_BOTH_VERSIONS = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[\da-fA-F]+"
    r"|[-+]?(?:0|[1-9]\d*+)|(?:[-+]?\d++\.\d*+|\.\d++)(?:[eE][-+]\d++)?"
)
_NUMBER_SINCE_1_2 = re.compile(r"0o[0-7]++|[-+]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?")


def find_skill(location: Path, repo: Repository | None) -> tuple[Path, Skill]:
    """Return the root of the skill's tree on disk, and the skill. Raises CannotCheck if it is none."""
    if repo:
        tree = changes.working_tree(repo).head
        if skill := _skill_in(tree, location.relative_to(repo.root).as_posix()):
            return repo.root, skill
    # Also for a skill that git ignores, such as a build's output.
    if location.is_dir() and (skill := _skill_in(changes.folder(location).head, paths.ROOT)):
        return location, skill
    raise CannotCheck(f"{location} is not a folder with a {SKILL_FILE}", "Name the folder of one skill.")


def blocking_findings(skill: Skill) -> list[Finding]:
    """Return why the skill can have no entry: it breaks the Agent Skills format, or JSON cannot carry it."""
    findings = conformance.check(skill, "agentskills")
    return [f for f in findings if f.severity is Severity.ERROR or f.rule == rules.NOT_JSON.id]


def warning_findings(skill: Skill) -> Iterator[Finding]:
    """Yield why a host might turn the entry down."""
    yield from conformance.check_size(skill)
    header = _header(skill)
    for node in dict.fromkeys(scalars(header.root)):
        is_typed = node.tag in _TYPED
        if not node.style and (
            not _SAME_IN_BOTH_VERSIONS.fullmatch(node.value) if is_typed else _is_number(node.value)
        ):
            message = f"YAML 1.1 and 1.2 read the unquoted {quoted(node.value)} differently"
            hint = "Put it in quotes, or write `true`, `false` or a plain decimal number."
            yield rules.NOT_JSON.finding(skill.path, header.line_of(node), message, hint=hint)


def entry(skill: Skill, root: Path, prefix: Sequence[str] = ()) -> dict[str, object]:
    """Return the entry of a skill that has no `blocking_findings`. `root` is where its tree lies on disk."""
    segments = [*prefix, str(skill.fields["name"])]
    base = "skill://" + "/".join(quote(segment, safe="", errors="surrogateescape") for segment in segments)

    def uri(path: str) -> str:
        return f"{base}/{quote(paths.relative(path, skill.folder), errors='surrogateescape')}"

    resources = []
    for path in sorted(skill.package, key=lambda path: (path != skill.path, path)):
        digest, size = _digest_and_size(root, skill.tree, _regular_file(skill, path))
        resources.append({"uri": uri(path), "digest": f"sha256:{digest}", "size": size})
    header = _header(skill)
    return {"uri": uri(skill.path), "frontmatter": _as_json(header.root, header), "resources": resources}


def _skill_in(tree: Tree, folder: str) -> Skill | None:
    path = skill_file(tree, folder)
    if path is None:
        return None
    files = tree.files(folder)
    package = dict(zip(files, tree.sizes(files), strict=True))
    return Skill(Catalog(tree, lambda path: False), folder, path, package)


def _digest_and_size(root: Path, tree: Tree, path: str) -> tuple[str, int]:
    """Return the SHA-256 and size of the bytes on disk, which a server sends. Git may hold others."""
    try:
        with (root / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    except FileNotFoundError:  # outside a sparse checkout
        data = tree.read(path)
        return hashlib.sha256(data).hexdigest(), len(data)
    except OSError as error:
        raise CannotCheck(
            f"cannot read {path}: {error.strerror}", "Make it readable and try again."
        ) from None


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
    """Return a node as JSON data, in which a key such as `on` or `1.10` stays as it was written."""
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


def _is_number(text: str) -> bool:
    return bool(_NUMBER_SINCE_1_2.fullmatch(text))
