"""What a test replaces, and so cannot be testing."""

import ast

from gatebook.git import paths
from gatebook.skills.python.program import Instance, Module, Program
from gatebook.skills.python.scopes import Scope, last_name, text_of

# The name of the module or class that is patched, '' where that cannot be told, and the member's name.
Mock = tuple[str, str]


def is_patch(call: ast.Call) -> bool:
    name = last_name(call)
    of_patch = isinstance(call.func, ast.Attribute) and last_name(call.func.value) == "patch"
    return name in ("patch", "setattr", "create_autospec") or (of_patch and name in ("object", "multiple"))


def patched(call: ast.Call, program: Program, scope: Scope) -> list[Mock]:
    given = [word.arg for word in call.keywords if word.arg]
    if not call.args or "wraps" in given:
        return []
    target, *rest = call.args
    if last_name(call) == "multiple":
        return [mock for name in given for mock in replaced(target, name, program, scope)]
    if dotted := text_of(target):
        owner, _, name = dotted.rpartition(".")
        return [(owner.rpartition(".")[2], name)]
    member = text_of(rest[0]) if rest else None
    return replaced(target, member, program, scope) if member else []


def replaced(owner: ast.expr, name: str, program: Program, scope: Scope) -> list[Mock]:
    found = []
    for value in program.values(owner, scope):
        kind = value.of if isinstance(value, Instance) else value
        if isinstance(kind, Module):
            found.append((paths.name(kind.place), name))
        elif isinstance(kind, Scope) and kind.path in program.logic:
            found += [(base.name, name) for base in program.classes(kind)]
        elif kind is None and not _is_stand_in(owner):
            found.append(("", name))
    return found


def hides(mocks: frozenset[Mock], scope: Scope, module_names: frozenset[str]) -> bool:
    """A function is often patched in the module that imported it, so any module's name will do."""
    if not scope.parent:
        return False
    if ("", scope.name) in mocks:
        return True
    if scope.parent.is_class:
        return (scope.parent.name, scope.name) in mocks
    return any(name == scope.name and owner in module_names for owner, name in mocks)


def _is_stand_in(owner: ast.expr) -> bool:
    """Setting up a mock, as in `fake.return_value.total = 3`, replaces nothing of the logic."""
    names = (last_name(node).lower() for node in ast.walk(owner))
    return any(word in name for name in names for word in ("mock", "fake", "stub", "return_value"))
