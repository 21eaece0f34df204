"""Which files make up the system spec, and which of them apply to a spec."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebook.formats.errors import Unreadable
from gatebook.formats.outline import Block, Shape
from gatebook.git import paths
from gatebook.git.tree import Kind, Tree
from gatebook.intent.folders import SYSTEM_FILE
from gatebook.intent.reading.criteria import slug
from gatebook.intent.system import behaviours, rules, statements
from gatebook.intent.system.behaviours import Behaviour
from gatebook.intent.system.once import once_per_tree
from gatebook.intent.system.statements import Statement
from gatebook.model import Finding, Severity

_FILE = re.compile(r"(?<![^\s`|])[^\s`|]+\.md\b", re.IGNORECASE)
_LINK_TARGET = re.compile(r"\]\(<?([^\s()<>#]+\.md)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Page:
    """One file of the system spec."""

    path: str
    behaviours: Sequence[Behaviour] = ()
    headings: Sequence[str] = ()
    # The rows of its table of domains: the domain, the file and the line.
    listed: Sequence[tuple[str, str, int]] = ()
    fault: Finding | None = None

    @cached_property
    def claims(self) -> list[tuple[Behaviour, Statement]]:
        return [(each, statement) for each in self.behaviours for statement in statements.read(each.text)]

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """For each term, where in `claims` it occurs."""
        found: dict[str, list[int]] = {}
        for position, (_, statement) in enumerate(self.claims):
            for term in set(statement.terms):
                found.setdefault(term, []).append(position)
        return found


@dataclass(frozen=True)
class SystemSpec:
    # The files whose behaviours apply.
    pages: Sequence[Page] = ()
    faults: Sequence[Finding] = ()
    inputs: Sequence[str] = ()


def read(tree: Tree, folder: str, domains: Sequence[str] = ()) -> SystemSpec:
    """The files of these domains; all files where there are none, or one of them has no file."""
    index, files, missing = _layout(tree, folder)
    wanted = {slug(domain) for domain in domains}
    is_narrowed = wanted and wanted <= {domain for domain, _ in files}
    chosen = dict.fromkeys(path for domain, path in files if domain in wanted or not is_narrowed)
    pages = [_page(tree, path) for path in chosen]
    opened = [index, *pages] if index else pages
    faults = [page.fault for page in opened if page.fault]
    return SystemSpec(
        pages if is_narrowed else opened,
        faults if is_narrowed else [*faults, *missing],
        [page.path for page in opened],
    )


@once_per_tree
def _layout(tree: Tree, folder: str) -> tuple[Page | None, list[tuple[str, str]], list[Finding]]:
    """The index, each domain with its file, and the index's rows that lead nowhere."""
    folder = tree.resolve(folder) or folder
    names = ((SYSTEM_FILE.fullmatch(name), paths.join(folder, name)) for name in tree.children(folder))
    found = [(match["domain"], path) for match, path in names if match and tree.kind(path) is not Kind.FOLDER]
    index = next((_page(tree, path) for domain, path in found if not domain), None)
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


@once_per_tree
def _page(tree: Tree, path: str) -> Page:
    try:
        text = tree.text(path)
    except Unreadable as error:
        rule, key = rules.UNREADABLE_SYSTEM_SPEC, paths.name(path)
        return Page(path, fault=rule.finding(path, error.line, error.message, hint=error.hint, key=key))
    blocks = behaviours.blocks_of(text)
    headings = [block.text for block in blocks if block.shape is Shape.HEADING]
    return Page(path, list(behaviours.find(path, blocks)), headings, list(_listed(blocks, text.split("\n"))))


def _listed(blocks: Sequence[Block], source: Sequence[str]) -> Iterator[tuple[str, str, int]]:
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
