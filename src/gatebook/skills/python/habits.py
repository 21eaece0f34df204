"""What a file depends on: the network, other packages, the clock and chance."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from gatebook.skills.python import known
from gatebook.skills.python.effects import PROCESSES
from gatebook.skills.python.expressions import expressions
from gatebook.skills.python.layout import is_standard
from gatebook.skills.python.program import IMPORTERS, Program
from gatebook.skills.python.scopes import Import, Scope, Variable, text_of


class Need(Enum):
    NETWORK = "network"
    PACKAGE = "package"
    CLOCK = "clock"
    CHANCE = "chance"


@dataclass(frozen=True)
class Habit:
    need: Need
    path: str
    line: int
    name: str


def habits(program: Program, module: Scope) -> list[Habit]:
    """The first use of each thing in the file."""
    scopes = list(module.descendants())
    imports = [wanted for scope in scopes for wanted in scope.names.imports]
    found = [habit for wanted in imports for habit in _of_import(program, wanted)]
    names = known.TELLTALES.union(*map(_aliases, scopes))
    nodes = {scope: expressions(scope) for scope in scopes}
    uses = [use for scope in scopes for use in _uses(program, scope, nodes[scope], names)]
    seeded = {
        name.removesuffix("seed") for name, _, call in uses if name.endswith(".seed") and _has_value(call)
    }
    for name, node, call in uses:
        if need := _need(name, call, seeded):
            found.append(Habit(need, module.path, node.lineno, known.network_module(name) or name))
        elif name in IMPORTERS and call and call.args and (wanted := text_of(call.args[0])):
            level = int(wanted.startswith("."))
            found += _of_import(program, Import(wanted.strip("."), level, node.lineno, module.path))
    if any(name.startswith(PROCESSES) for name, *_ in uses):
        found += [habit for scope in scopes for habit in _programs(program, scope, nodes[scope])]
    first = {(habit.need, habit.name): habit for habit in sorted(found, key=lambda habit: -habit.line)}
    return sorted(first.values(), key=lambda habit: (habit.line, habit.name, habit.need.value))


def _of_import(program: Program, wanted: Import) -> Iterator[Habit]:
    if program.layout.find(wanted):
        return
    if network := known.network_module(wanted.name):
        yield Habit(Need.NETWORK, wanted.path, wanted.line, network)
    top = wanted.name.partition(".")[0]
    if not is_standard(top) and (wanted.path in program.logic or top not in ("pytest", "_pytest")):
        yield Habit(Need.PACKAGE, wanted.path, wanted.line, top)


def _aliases(scope: Scope) -> set[str]:
    """The names of this scope that may lead to something worth a look."""
    imports = ((name, b) for name, bound in scope.names.bound.items() for b in bound if isinstance(b, Import))
    return {name for name, wanted in imports if wanted.name.partition(".")[0] in known.WATCHED}


_Use = tuple[str, ast.expr, ast.Call | None]


def _uses(program: Program, scope: Scope, nodes: Sequence[ast.expr], names: frozenset[str]) -> Iterator[_Use]:
    calls: dict[ast.expr, ast.Call] = {}
    owners: set[ast.expr] = set()
    has_stars = bool(scope.module.names.stars)
    for node in nodes:
        if type(node) is ast.Call:
            calls[node.func] = node
        elif node not in owners:
            root = node
            while type(root) is ast.Attribute:
                owners.add(root := root.value)
            if type(root) is not ast.Name or root.id in names or has_stars:
                found = program.values(node, scope)
                yield from ((name, node, calls.get(node)) for name in found if isinstance(name, str))


def _need(name: str, call: ast.Call | None, seeded: set[str]) -> Need | None:
    if name in known.CLOCKS or (call and len(call.args) == known.CLOCKS_BY_DEFAULT.get(name)):
        return Need.CLOCK
    if name in known.GENERATORS:
        return Need.CHANCE if call and not _has_value(call) else None
    family, _, member = name.rpartition(".")
    is_drawn = (
        family in known.SEEDABLE and member.islower() and member not in ("seed", "getstate", "setstate")
    )
    if name in known.UNSEEDABLE or (is_drawn and f"{family}." not in seeded):
        return Need.CHANCE
    return Need.NETWORK if name in known.NETWORK_CALLS else None


def _has_value(call: ast.Call | None) -> bool:
    given = [*call.args, *(word.value for word in call.keywords)] if call else []
    return bool(given) and not (isinstance(given[0], ast.Constant) and given[0].value is None)


def _programs(program: Program, scope: Scope, nodes: Sequence[ast.expr]) -> Iterator[Habit]:
    for call in nodes:
        if not isinstance(call, ast.Call):
            continue
        given = [
            *call.args,
            *(word.value for word in call.keywords if word.arg in ("args", "cmd", "command")),
        ]
        starts = program.outside(call.func, scope).startswith(PROCESSES)
        # A function of the skill's own that is handed a list is most likely a wrapper.
        wraps = any(isinstance(value, Scope) for value in program.values(call.func, scope))
        if given and (starts or (wraps and isinstance(given[0], ast.List))):
            command = " ".join(_spelled(part, program, scope, 3) for part in given)
            if match := known.NETWORK_PROGRAM.search(re.sub(r"[ \t]+", " ", command[:2000]).lstrip()):
                yield Habit(Need.NETWORK, scope.path, call.lineno, match["program"] or match["tool"])


def _spelled(node: ast.AST, program: Program, scope: Scope, hops: int) -> str:
    """A command's text, with `?` for the parts that vary."""
    match node:
        case ast.Constant(str() as text):
            return text
        case ast.List(parts) | ast.Tuple(parts) | ast.JoinedStr(parts):
            return " ".join(_spelled(part, program, scope, hops) for part in parts[:12])
        case (
            ast.BinOp(left=start)
            | ast.Starred(start)
            | ast.Call(ast.Attribute(start, "format" | "split"), [])
        ):
            return _spelled(start, program, scope, hops)
        case ast.Call(ast.Attribute(ast.Constant() as start)) | ast.Call(args=[start]):
            return _spelled(start, program, scope, hops)
        case ast.Name() if hops:
            held = [m for m in program.lookup(node.id, scope) if isinstance(m, Variable) and m.exact]
            return "\n".join(_spelled(m.value, program, m.scope, hops - 1) for m in held[:3]) or "?"
    return "?"
