"""Ledgers that tools reach by name through a symlinked folder, where no gate would look for them."""

from collections.abc import Iterator

from gatebook.gates.ledger.settings import READ_BY_NAME
from gatebook.git import paths, patterns
from gatebook.git.change import Change
from gatebook.git.tree import Kind, Tree
from gatebook.model import Mode


def find(change: Change) -> dict[str, str]:
    """For each that the change concerns, the file that really holds its rows."""
    head, found = change.head, {}
    for pattern in () if change.mode is Mode.AUDIT else READ_BY_NAME:
        for path in _spelled_out(head, pattern):
            folder = paths.parent(path)
            real = head.resolve(path) if head.resolve(folder) not in (None, folder) else None
            if not real or head.kind(real) is not Kind.FILE or patterns.matches(READ_BY_NAME, real):
                continue
            if change.checks_everything or real in change.changed or change.base.resolve(path) != real:
                found[path] = real
    return found


def _spelled_out(tree: Tree, pattern: str) -> Iterator[str]:
    start, wildcard, rest = pattern.partition("/*/")
    if not wildcard:
        yield pattern
    elif (folder := tree.resolve(start)) and tree.kind(folder) is Kind.FOLDER:
        yield from (f"{start}/{name}/{rest}" for name in tree.children(folder))
