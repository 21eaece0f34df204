"""Reading the system spec, which lists what the product already does: its files and their behaviours."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from gatebook.formats.errors import Unreadable
from gatebook.formats.outline import Block, Shape
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.intent import rules
from gatebook.intent.criteria import slug
from gatebook.intent.scoring import words
from gatebook.intent.sections import body_blocks
from gatebook.intent.settings import SYSTEM_FILE
from gatebook.intent.spec import Spec
from gatebook.intent.statements import Statement, parse_statements
from gatebook.model import Finding, Severity

_Value = TypeVar("_Value")
_PROVENANCE = re.compile(r" ?[\[(](?:from|amended(?: by)?) ?:([^\[\]]{0,500})[\])]", re.IGNORECASE)
_SOURCE = re.compile(r"[^\W_][\w./-]*")
_JOINING_WORDS = ("from", "amended", "by", "and")
_FILE = re.compile(r"(?<![^\s`|])[^\s`|]+\.md\b", re.IGNORECASE)
_LINK_TARGET = re.compile(r"\]\(<?([^\s()<>#]+\.md)", re.IGNORECASE)


@dataclass(frozen=True)
class Behaviour:
    section: str
    # Without its `[from: ...]` note.
    text: str
    path: str
    line: int
    # The ids of the specs that contributed or amended it.
    sources: tuple[str, ...] = ()
    # Every heading above it, outermost first.
    headings: tuple[str, ...] = ()

    @cached_property
    def terms(self) -> set[str]:
        return words.terms(words.split(self.text))

    def is_from(self, spec: Spec) -> bool:
        return bool(self.sources) and not _spec_ids(spec).isdisjoint(map(_normalised_id, self.sources))


@dataclass(frozen=True, eq=False)
class SystemFile:
    """One file of the system spec."""

    path: str
    behaviours: Sequence[Behaviour] = ()
    headings: Sequence[str] = ()
    # The rows of its table of domains: the domain, the file and the line.
    listed: Sequence[tuple[str, str, int]] = ()
    fault: Finding | None = None

    @cached_property
    def claims(self) -> list[tuple[Behaviour, Statement]]:
        return [(each, statement) for each in self.behaviours for statement in parse_statements(each.text)]

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Return, for each term, where in `claims` it occurs."""
        found: dict[str, list[int]] = {}
        for position, (_, statement) in enumerate(self.claims):
            for term in set(statement.terms):
                found.setdefault(term, []).append(position)
        return found


@dataclass(frozen=True)
class SystemSpec:
    # The files whose behaviours apply.
    files: Sequence[SystemFile] = ()
    faults: Sequence[Finding] = ()
    inputs: Sequence[str] = ()


def read_system_spec(tree: Tree, folder: str, domains: Sequence[str] = ()) -> SystemSpec:
    """Return the files of these domains, or all files if none is given or one of them has no file."""
    index, files, missing = _layout(tree, folder)
    wanted = {slug(domain) for domain in domains}
    is_narrowed = wanted and wanted <= {domain for domain, _ in files}
    chosen = dict.fromkeys(path for domain, path in files if domain in wanted or not is_narrowed)
    selected = [_read_file(tree, path) for path in chosen]
    opened = [index, *selected] if index else selected
    faults = [file.fault for file in opened if file.fault]
    return SystemSpec(
        selected if is_narrowed else opened,
        faults if is_narrowed else [*faults, *missing],
        [file.path for file in opened],
    )


def cached_per_tree(read: Callable[[Tree, str], _Value]) -> Callable[[Tree, str], _Value]:
    """Cache a function's value for each tree and path, since hundreds of specs share it.

    The value must not refer to the tree, or neither is ever freed.
    """
    known: WeakKeyDictionary[Tree, dict[str, _Value]] = WeakKeyDictionary()

    @wraps(read)
    def cached(tree: Tree, path: str) -> _Value:
        values = known.setdefault(tree, {})
        if path not in values:
            values[path] = read(tree, path)
        return values[path]

    return cached


def without_provenance(text: str) -> str:
    return _PROVENANCE.sub("", text).strip()


def _find_behaviours(path: str, blocks: Sequence[Block]) -> Iterator[Behaviour]:
    """Yield each bullet, and each paragraph or row that says which spec it came from."""
    headings: list[Block] = []
    # The open bullets by depth: a nested one comes from the same specs as its parent.
    inherited: dict[int, tuple[str, ...]] = {}
    for block in blocks:
        if block.shape is Shape.HEADING:
            headings = [*(above for above in headings if above.level < block.level), block]
            continue
        named = (word for match in _PROVENANCE.findall(block.text) for word in _SOURCE.findall(match))
        sources = tuple(word.rstrip(".") for word in named if word.lower() not in _JOINING_WORDS)
        if block.shape is Shape.ITEM or (sources and block.shape in (Shape.PARAGRAPH, Shape.ROW)):
            inherited[block.depth] = sources or (
                inherited.get(block.depth - 1, ()) if block.depth > 1 else ()
            )
            section = next(
                (above for above in headings if above.level > 1), headings[0] if headings else None
            )
            yield Behaviour(
                section.text if section else "",
                without_provenance(block.text),
                path,
                block.line,
                inherited[block.depth],
                tuple(above.text for above in headings),
            )


def _spec_ids(spec: Spec) -> set[str]:
    return {_normalised_id(spec.id), _normalised_id(paths.name(paths.parent(spec.path)))}


@lru_cache(maxsize=10_000)
def _normalised_id(written: str) -> str:
    """Return the id without prefix or leading zeros, so that `SPEC-002`, `spec-2` and `2` are equal."""
    return re.sub(r"^(?:spec[-_ ]?)?0*(?=\d)", "", written.strip().lower())


@cached_per_tree
def _layout(tree: Tree, folder: str) -> tuple[SystemFile | None, list[tuple[str, str]], list[Finding]]:
    """Return the index, each domain with its file, and findings for the listed files that are missing."""
    folder = tree.resolve(folder) or folder
    names = ((SYSTEM_FILE.fullmatch(name), paths.join(folder, name)) for name in tree.children(folder))
    found = [(match["domain"], path) for match, path in names if match and tree.kind(path) is not Kind.FOLDER]
    index = next((_read_file(tree, path) for domain, path in found if not domain), None)
    files = [(slug(domain), path) for domain, path in found if domain]
    if not index:
        return None, files, []
    missing = []
    for domain, name, line in index.listed:
        places = (paths.join(folder, name), paths.join(name.lstrip("/")))
        if path := next(filter(None, map(tree.resolve, places)), None):
            files += [(domain, path)] if path != index.path else []
        elif domain not in dict(files):
            message = f"the index lists `{name}`, and there is no such file"
            hint = "Add the file, or correct its row in the table."
            missing.append(
                rules.UNREADABLE_SYSTEM_SPEC.finding(
                    index.path, line, message, hint=hint, key=name, severity=Severity.WARNING
                )
            )
    return index, files, missing


@cached_per_tree
def _read_file(tree: Tree, path: str) -> SystemFile:
    try:
        text = tree.text(path)
    except Unreadable as error:
        rule, key = rules.UNREADABLE_SYSTEM_SPEC, paths.name(path)
        return SystemFile(path, fault=rule.finding(path, error.line, error.message, hint=error.hint, key=key))
    blocks = body_blocks(text)
    headings = [block.text for block in blocks if block.shape is Shape.HEADING]
    return SystemFile(
        path, list(_find_behaviours(path, blocks)), headings, list(_index_rows(blocks, text.split("\n")))
    )


def _index_rows(blocks: Sequence[Block], source: Sequence[str]) -> Iterator[tuple[str, str, int]]:
    columns: list[str] = []
    for block in blocks:
        cells = [cell.strip() for cell in block.text.split("|")]
        if block.shape is Shape.HEADER_ROW:
            columns = [slug(cell) for cell in cells]
        elif block.shape is Shape.ROW and {"domain", "file"} <= set(columns):
            row = dict(zip(columns, cells, strict=False))
            # Blocks keep a link's words and drop its target.
            linked = _LINK_TARGET.findall(source[block.line - 1])
            if names := linked or _FILE.findall(row.get("file", "")):
                yield slug(row.get("domain", "")), names[0], block.line
