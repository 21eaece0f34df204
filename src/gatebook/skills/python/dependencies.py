"""What a file depends on: the network, other packages, the clock and randomness."""

# ruff: noqa: SIM905 - a list of words reads best as text

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from gatebook.skills.python.effects import PROCESSES
from gatebook.skills.python.program import IMPORTERS, Program, is_standard
from gatebook.skills.python.scopes import Import, Scope, Variable, expressions, text_of

_NETWORK_MODULES = frozenset(
    """
    socket socketserver ssl http.client http.server urllib.request urllib.robotparser xmlrpc.client
    xmlrpc.server ftplib imaplib nntplib poplib smtplib telnetlib webbrowser wsgiref.simple_server
    requests httpx httplib2 urllib3 aiohttp websocket websockets grpc paramiko pycurl boto3 botocore
    openai anthropic playwright selenium scrapy huggingface_hub googleapiclient slack_sdk yfinance
""".split()
)
_NETWORK_CALLS = frozenset(
    """
    asyncio.open_connection asyncio.start_server urllib.request.urlopen urllib.request.urlretrieve
    http.client.HTTPConnection http.client.HTTPSConnection
""".split()
)
_NETWORK_PROGRAM = re.compile(
    r"(?:^|[;&|(\n] ?|sh -l?c )(?:sudo )?(?:[\w/.]{0,80}/)?"
    r"(?:(?P<program>curl|wget|ssh|scp|sftp|ftp|telnet|nc|ncat|ping|dig|nslookup|gh|aws|gcloud|npx|uvx)"
    r"|(?:\S{1,80} -m )?(?P<tool>git (?:clone|fetch|pull|push|ls-remote)|(?:pip3?|npm|apt-get|apt) install))"
    r"(?:\.exe)?(?!\S)"
)

_CLOCKS = frozenset(
    """
    time.time time.time_ns time.monotonic time.monotonic_ns time.perf_counter time.perf_counter_ns
    time.process_time time.clock_gettime timeit.default_timer datetime.datetime.now
    datetime.datetime.utcnow datetime.datetime.today datetime.date.today pandas.Timestamp.now
    pandas.Timestamp.today
""".split()
)
# These read the clock when they are given this many arguments.
_CLOCKS_BY_DEFAULT = {
    "time.localtime": 0,
    "time.gmtime": 0,
    "time.ctime": 0,
    "time.asctime": 0,
    "time.strftime": 1,
}

_SEEDABLE = frozenset("random numpy.random".split())
_GENERATORS = frozenset("random.Random numpy.random.default_rng numpy.random.RandomState".split())
_UNSEEDABLE = frozenset(
    """
    random.SystemRandom os.urandom os.getrandom uuid.uuid1 uuid.uuid4 uuid.uuid7 secrets.choice
    secrets.randbelow secrets.randbits secrets.token_bytes secrets.token_hex secrets.token_urlsafe
    secrets.SystemRandom
""".split()
)

_WATCHED_BUILTINS = frozenset({"__import__"})
_WATCHED_MODULES = frozenset(
    """
    asyncio datetime http importlib numpy os pandas pytest random secrets subprocess time timeit urllib uuid
""".split()
)

_Use = tuple[str, ast.expr, ast.Call | None]


class Kind(Enum):
    NETWORK = "network"
    PACKAGE = "package"
    CLOCK = "clock"
    RANDOMNESS = "randomness"


@dataclass(frozen=True)
class Dependency:
    kind: Kind
    path: str
    line: int
    name: str


def dependencies_of(program: Program, module: Scope) -> list[Dependency]:
    """Return the first use of each dependency in the file."""
    scopes = list(module.descendants())
    imports = [wanted for scope in scopes for wanted in scope.names.imports]
    found = [dependency for wanted in imports for dependency in _of_import(program, wanted)]
    names = _WATCHED_BUILTINS.union(*map(_watched_names, scopes))
    nodes = {scope: expressions(scope) for scope in scopes}
    uses = [use for scope in scopes for use in _external_uses(program, scope, nodes[scope], names)]
    seeded = {
        name.removesuffix("seed") for name, _, call in uses if name.endswith(".seed") and _has_argument(call)
    }
    for name, node, call in uses:
        if kind := _kind_of(name, call, seeded):
            found.append(Dependency(kind, module.path, node.lineno, _network_module(name) or name))
        elif name in IMPORTERS and call and call.args and (wanted := text_of(call.args[0])):
            level = int(wanted.startswith("."))
            found += _of_import(program, Import(wanted.strip("."), level, node.lineno, module.path))
    if any(name.startswith(PROCESSES) for name, *_ in uses):
        found += [
            dependency for scope in scopes for dependency in _network_programs(program, scope, nodes[scope])
        ]
    first = {
        (dependency.kind, dependency.name): dependency
        for dependency in sorted(found, key=lambda dependency: -dependency.line)
    }
    return sorted(
        first.values(), key=lambda dependency: (dependency.line, dependency.name, dependency.kind.value)
    )


def _network_module(name: str) -> str | None:
    parts = name.split(".")
    return next((found for found in (parts[0], ".".join(parts[:2])) if found in _NETWORK_MODULES), None)


def _of_import(program: Program, wanted: Import) -> Iterator[Dependency]:
    if program.layout.find(wanted):
        return
    if network := _network_module(wanted.name):
        yield Dependency(Kind.NETWORK, wanted.path, wanted.line, network)
    top = wanted.name.partition(".")[0]
    if not is_standard(top) and (wanted.path in program.logic or top not in ("pytest", "_pytest")):
        yield Dependency(Kind.PACKAGE, wanted.path, wanted.line, top)


def _watched_names(scope: Scope) -> set[str]:
    """Return the names of this scope that are imported from a watched module."""
    imports = ((name, b) for name, bound in scope.names.bound.items() for b in bound if isinstance(b, Import))
    return {name for name, wanted in imports if wanted.name.partition(".")[0] in _WATCHED_MODULES}


def _external_uses(
    program: Program, scope: Scope, nodes: Sequence[ast.expr], names: frozenset[str]
) -> Iterator[_Use]:
    """Yield the dotted name, the node and the call, if any, of each use of something outside the skill."""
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


def _kind_of(name: str, call: ast.Call | None, seeded: set[str]) -> Kind | None:
    if name in _CLOCKS or (call and len(call.args) == _CLOCKS_BY_DEFAULT.get(name)):
        return Kind.CLOCK
    if name in _GENERATORS:
        return Kind.RANDOMNESS if call and not _has_argument(call) else None
    family, _, member = name.rpartition(".")
    is_drawn = family in _SEEDABLE and member.islower() and member not in ("seed", "getstate", "setstate")
    if name in _UNSEEDABLE or (is_drawn and f"{family}." not in seeded):
        return Kind.RANDOMNESS
    return Kind.NETWORK if name in _NETWORK_CALLS else None


def _has_argument(call: ast.Call | None) -> bool:
    given = [*call.args, *(word.value for word in call.keywords)] if call else []
    return bool(given) and not (isinstance(given[0], ast.Constant) and given[0].value is None)


def _network_programs(program: Program, scope: Scope, nodes: Sequence[ast.expr]) -> Iterator[Dependency]:
    for call in nodes:
        if not isinstance(call, ast.Call):
            continue
        given = [
            *call.args,
            *(word.value for word in call.keywords if word.arg in ("args", "cmd", "command")),
        ]
        starts = program.external_name(call.func, scope).startswith(PROCESSES)
        # A function of the skill's own that is handed a list is most likely a wrapper.
        wraps = any(isinstance(value, Scope) for value in program.values(call.func, scope))
        if given and (starts or (wraps and isinstance(given[0], ast.List))):
            command = " ".join(_command_text(part, program, scope, 3) for part in given)
            if match := _NETWORK_PROGRAM.search(re.sub(r"[ \t]+", " ", command[:2000]).lstrip()):
                yield Dependency(Kind.NETWORK, scope.path, call.lineno, match["program"] or match["tool"])


def _command_text(node: ast.AST, program: Program, scope: Scope, hops: int) -> str:
    """Return a command's text, with `?` for the parts that vary."""
    match node:
        case ast.Constant(str() as text):
            return text
        case ast.List(parts) | ast.Tuple(parts) | ast.JoinedStr(parts):
            return " ".join(_command_text(part, program, scope, hops) for part in parts[:12])
        case (
            ast.BinOp(left=start)
            | ast.Starred(start)
            | ast.Call(ast.Attribute(start, "format" | "split"), [])
        ):
            return _command_text(start, program, scope, hops)
        case ast.Call(ast.Attribute(ast.Constant() as start)) | ast.Call(args=[start]):
            return _command_text(start, program, scope, hops)
        case ast.Name() if hops:
            held = [m for m in program.lookup(node.id, scope) if isinstance(m, Variable) and m.exact]
            return "\n".join(_command_text(m.value, program, m.scope, hops - 1) for m in held[:3]) or "?"
    return "?"
