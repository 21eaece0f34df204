"""What a name or an expression stands for, across the files of one skill."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from gatebook.git import paths
from gatebook.skills.python.layout import Layout, is_logic
from gatebook.skills.python.scopes import Binding, Import, Parameter, Scope, Variable, text_of


@dataclass(frozen=True)
class Module:
    place: str


@dataclass(frozen=True)
class Instance:
    of: Scope


# A string is the dotted name of something outside the skill. None is anything that cannot be told.
Value = Module | Instance | Scope | str | None
Meaning = Value | Variable | Parameter
IMPORTERS = frozenset({"importlib.import_module", "__import__", "pytest.importorskip"})
# Past this many, what a name may stand for is as good as unknown, and costly to carry along.
_MAX_MEANINGS = 32


class Program:
    def __init__(self, folder: str, syntax: Mapping[str, ast.Module], layout: Layout) -> None:
        self.layout = layout
        self.modules = {path: Scope(path, tree) for path, tree in syntax.items()}
        self.logic = frozenset(path for path in syntax if is_logic(path, folder))
        self._values: dict[ast.expr, Sequence[Value]] = {}
        self._lineages: dict[Scope, list[Scope | str]] = {}
        self._globals: dict[tuple[Scope, str], Sequence[Meaning]] = {}

    def module_at(self, place: str) -> Scope | None:
        return self.modules.get(self.layout.files.get(place, ""))

    def meanings(self, node: ast.expr, scope: Scope) -> Sequence[Meaning]:
        """Like `values`, but stops at a variable or parameter."""
        if isinstance(node, ast.Name):
            return self.lookup(node.id, scope)
        if isinstance(node, ast.Attribute):
            return _few(m for owner in self.values(node.value, scope) for m in self.member(owner, node.attr))
        if isinstance(node, ast.Call):
            return _few(self._result(called, node, scope) for called in self.values(node.func, scope))
        return (None,)

    def values(self, node: ast.expr, scope: Scope) -> Sequence[Value]:
        if node not in self._values:
            self._values[node] = (None,)  # for a name that is defined by itself
            found = (value for meaning in self.meanings(node, scope) for value in self._follow(meaning))
            self._values[node] = tuple(dict.fromkeys(found))[:_MAX_MEANINGS]
        return self._values[node]

    def outside(self, node: ast.expr, scope: Scope) -> str:
        """The dotted name of a builtin or of something imported from outside the skill, or else ''."""
        return next((value for value in self.values(node, scope) if isinstance(value, str)), "")

    def lookup(self, name: str, scope: Scope) -> Sequence[Meaning]:
        here = scope
        while here.parent:
            if name in here.names.bound and (here is scope or not here.is_class):
                return self._bound(here.names.bound[name])
            here = here.parent
        if found := self._global(here, name):
            return found
        stars = [f"{star.name}.{name}" for star in here.names.stars if not self.layout.find(star)]
        return (name, *stars)

    def member(self, owner: Value, name: str) -> Sequence[Meaning]:
        if isinstance(owner, str):
            return (f"{owner}.{name}",)
        if isinstance(owner, Module):
            module, inner = self.module_at(owner.place), paths.join(owner.place, name)
            found = self._global(module, name) if module else ()
            return found or (Module(inner) if inner in self.layout.places else None,)
        kind = owner.of if isinstance(owner, Instance) else owner
        for base in self.classes(kind) if kind and kind.is_class else ():
            if bindings := [*base.names.bound.get(name, ()), *base.fields.get(name, ())[:_MAX_MEANINGS]]:
                return self._bound(bindings)
        return (None,)

    def lineage(self, kind: Scope) -> Sequence[Scope | str]:
        """A class and its bases, nearest first."""
        if kind not in self._lineages:
            line: list[Scope | str] = [kind]
            self._lineages[kind] = [kind]
            for base in kind.node.bases if isinstance(kind.node, ast.ClassDef) else ():
                named = base.value if isinstance(base, ast.Subscript) else base
                for value in self.values(named, kind.parent or kind):
                    if isinstance(value, Scope):
                        line += self.lineage(value)
                    elif isinstance(value, str):
                        line.append(value)
            self._lineages[kind] = list(dict.fromkeys(line))[:_MAX_MEANINGS]
        return self._lineages[kind]

    def classes(self, kind: Scope) -> list[Scope]:
        return [base for base in self.lineage(kind) if isinstance(base, Scope)]

    def _global(self, module: Scope, name: str) -> Sequence[Meaning]:
        if (module, name) not in self._globals:
            self._globals[module, name] = ()  # for modules that import each other
            bindings = module.names.bound.get(name, [])
            # A definition at the margin replaces whatever had the name before.
            if (
                bindings
                and isinstance(last := bindings[-1], Scope)
                and not getattr(last.node, "col_offset", 0)
            ):
                bindings = [last]
            found = self._bound(bindings)
            for star in module.names.stars if not found else ():
                sources = [self.module_at(m.place) for m in self._imported(star) if isinstance(m, Module)]
                found = [m for source in sources if source for m in self._global(source, name)] or found
            self._globals[module, name] = found
        return self._globals[module, name]

    def _bound(self, bindings: Sequence[Binding]) -> Sequence[Meaning]:
        last = bindings[-_MAX_MEANINGS:]
        return _few(m for b in last for m in (self._imported(b) if isinstance(b, Import) else (b,)))

    def _imported(self, wanted: Import) -> Sequence[Meaning]:
        found = self.layout.find(wanted)
        if not found:
            return (wanted.name,)
        meanings: Sequence[Meaning] = (Module(found[0]),)
        for name in found[1]:
            meanings = _few(m for one in meanings for v in self._follow(one) for m in self.member(v, name))
        return meanings

    def _follow(self, meaning: Meaning) -> Sequence[Value]:
        if isinstance(meaning, Variable):
            return self.values(meaning.value, meaning.scope) if meaning.exact else (None,)
        if isinstance(meaning, Parameter):
            owner = meaning.scope.parent
            is_self = meaning.is_first and meaning.name in ("self", "cls")
            return (Instance(owner) if owner and owner.is_class and is_self else None,)
        return (meaning,)

    def _result(self, called: Value, call: ast.Call, scope: Scope) -> Meaning:
        if isinstance(called, Scope) and called.is_class:
            return Instance(called)
        if called in IMPORTERS and call.args and (name := text_of(call.args[0])) and name.strip("."):
            return self._imported(Import(name.strip("."), 0, call.lineno, scope.path))[0]
        return None


def _few(meanings: Iterable[Meaning]) -> Sequence[Meaning]:
    return tuple(dict.fromkeys(meanings))[:_MAX_MEANINGS]
