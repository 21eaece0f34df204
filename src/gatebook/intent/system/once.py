"""Work that hundreds of specs share is done once for each tree."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from gatebook.git.tree import Tree

Value = TypeVar("Value")


def once_per_tree(read: Callable[[Tree, str], Value]) -> Callable[[Tree, str], Value]:
    """The value must not refer to the tree, or neither is ever freed."""
    known: WeakKeyDictionary[Tree, dict[str, Value]] = WeakKeyDictionary()

    @wraps(read)
    def remembered(tree: Tree, path: str) -> Value:
        values = known.setdefault(tree, {})
        if path not in values:
            values[path] = read(tree, path)
        return values[path]

    return remembered
