"""Names in an eval that only someone who reads the source would know."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gatebook.intent import rules
from gatebook.intent.evals import Eval
from gatebook.intent.scoring.dimensions import FULL_COST, Dimension, Flag
from gatebook.intent.spec import Spec
from gatebook.model import Severity

_SOURCE = r"py|tsx?|jsx|go|rs|java|kt|rb|cs|cpp|cc|hpp|swift|scala|exs?|vue|svelte|dart"
# Users run these, or their browser fetches them.
_SCRIPT = r"m?js|sh|php|sql|c|h"
_START = r"(?<![\w./-])"
_LAYERS = r"Service|Controller|Repository|Manager|Handler|Factory|Helper|Provider|Reducer|Serializer|Impl|Dao"
_NAME = re.compile(r"[\w./-]+")
_ADDRESS = re.compile(r"\b(?:https?|file)://\S+|(?<![\w.-])[\w.-]{1,64}@[\w.-]+")
_EXAMPLE = re.compile(r"(?i)(?:named|called|such as|like|e\.g\.,?|uploads?|uploading|types?|user) [`\"']?$")
# To a linter or a compiler, source files are the user's own data.
_READS_CODE = re.compile(
    r"(?i)\b(?:(?:source|python|typescript|go|rust|java|code|changed|staged) files?|stack trace|lint|compil"
    r"|source code|code review|formatter|test (?:file|suite|runner)|pull request|monorepo|git )"
)
# To a programmer, the fields of a response and the calls of a library are the product.
_SERVES_FIELDS = re.compile(
    r"\b(?:GET|POST|PUT|PATCH|DELETE|API|JSON|HTTP|GraphQL|YAML"
    r"|(?i:endpoint|webhook|payload|config|manifest))"
)
_SERVES_CALLS = re.compile(
    r"\bSDK\b|(?i:\b(?:client library|public (?:api|method|function)|spreadsheet|formula))"
)
_PRODUCTS = frozenset(
    {"macbook", "youtube", "paypal", "github", "gitlab", "javascript", "typescript", "linkedin", "whatsapp"}
    | {"camelcase", "openai", "opensuse", "easyjet", "inmail", "devops", "comscore", "reactjs", "deviantart"}
)
_LONGEST_WORD = 200
_MOST_PER_EVAL = 10


@dataclass(frozen=True)
class _NameKind:
    what: str
    pattern: re.Pattern[str]
    is_sure: bool = True
    # True where a product whose criteria use such names anywhere shows more of them to its users.
    is_convention: bool = False


_END = r"(?![\w/-]|\.\w)"
_SOURCE_PATH = _NameKind(
    "the source file",
    re.compile(
        rf"{_START}(?:\./)?(?:(?:[\w.-]+/)+[\w.-]+\.(?:{_SOURCE})"
        rf"|(?:src|lib|pkg|internal|tests?|__tests__|app)/[\w./-]+\.(?:{_SCRIPT})"
        rf"|(?:src|pkg|__tests__)/[\w/-]+){_END}"
    ),
)
_SOURCE_NAME = _NameKind("the source file", re.compile(rf"{_START}[\w.-]*\w\w\.(?:{_SOURCE}){_END}"))
_CALL = _NameKind(
    "the call",
    re.compile(
        rf"{_START}(?:[A-Za-z_][\w.]*\(\)|(?=[\w.]*(?:_|[a-z][A-Z]|[a-z]\.[a-z]{{3}}))"
        r"[A-Za-z_][\w.]*\((?!e?s\))[^()]{1,80}\))"
    ),
)
_CAMEL_CASE = _NameKind(
    "the identifier", re.compile(r"(?<![\w/@#=-])[a-z]{2,}(?:[A-Z][a-z]{1,}\d*)+\b"), is_convention=True
)
_NAME_KINDS = (
    _SOURCE_PATH,
    _SOURCE_NAME,
    _CALL,
    _NameKind(
        "the query", re.compile(r"\b(?:SELECT [^.]{1,60}? FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET) \w+")
    ),
    _NameKind("the class", re.compile(rf"\b(?:[A-Z][a-z]+)+(?:{_LAYERS})\b")),
    _CAMEL_CASE,
    _NameKind(
        "the identifier",
        re.compile(
            r"\b[a-z]+(?:_[a-z\d]+)+(?=`? (?:table|function|method|variable|class|module|helper|handler)\b)"
            r"|\btest(?:_[a-z\d]+){2,}\b(?!\.)"
        ),
        is_convention=True,
    ),
    _NameKind(
        "the script", re.compile(rf"{_START}(?:[\w.-]+/)+[\w.-]+\.(?:{_SCRIPT})(?![\w/-]|\.\w)"), False
    ),
    _NameKind(
        "the name",
        re.compile(
            r"(?<=`)[\w.]+(?=` (?:table|collection|queue|topic|class|module|function|method|worker|job)\b)"
            r"|\b[a-z]+(?:[_.][a-z\d]+)+(?=`? (?:(?:column|flag|field|row) )?"
            r"(?:is |to )(?i:null|nil|true|false)\b)"
            r"|\b(?:[A-Z][a-z]+)+(?:Store|Worker|Job|Queue|Cache|Model|Component|Client|Exception|Middleware)\b"
        ),
        is_sure=False,
    ),
    _NameKind(
        "the implementation's",
        re.compile(
            r"(?i)\b(?:(?:private|helper|internal) (?:method|function|variable|class)"
            r"|database (?:table|row|column)|foreign key|(?<=in the )(?:database|db)"
            r"|redis|memcached|kafka|rabbitmq|celery|sidekiq|postgres(?:ql)?|mysql|mongodb|dynamodb|sqs"
            r"|elasticsearch|redux|react (?:component|state|hook)|cron job|mutex|orm|middleware|hash ?map"
            r"|(?:unit tests?|mocks?|stubs?|spy)(?= (?:is|are|was|pass|passes|returns?|receives?)\b)"
            r"|(?:function|method)(?= (?:is called|is invoked|returns|throws|raises)\b))\b"
        ),
        is_sure=False,
    ),
)


class UserVisibleNames:
    """The names that a spec shows to users: those in its criteria, journeys, anti-patterns and glossary."""

    def __init__(self, spec: Spec) -> None:
        criteria = " ".join(f"{criterion.text} {criterion.context}" for criterion in spec.criteria)
        entries = (entry.text for entry in (*spec.journeys, *spec.anti_patterns))
        self.shown = _names(" ".join((criteria, *entries, spec.glossary)))
        self.mentioned = _names(spec.text)
        self.reads_code = bool(_READS_CODE.search(criteria))
        self.conventions = _kinds_in(criteria)
        self.serves_fields = bool(_SERVES_FIELDS.search(spec.text))
        self.serves_calls = _CALL in self.conventions or bool(_SERVES_CALLS.search(spec.text))

    def flags(self, each: Eval, id_: str, criterion: str) -> Iterator[Flag]:
        seen: set[str] = set()
        expected_kinds = _kinds_in(criterion) - {_SOURCE_PATH}
        expected_kinds |= {_SOURCE_PATH, _SOURCE_NAME} if self.reads_code else set()
        expected_kinds |= {_CAMEL_CASE} if self.serves_fields or self.serves_calls else set()
        expected_kinds |= {_CALL} if self.serves_calls else set()
        for line in (line for passage in each.passages for line in passage.lines):
            for kind, written, is_example in _matches(line.text):
                name = written.partition("(")[0].lower().removeprefix("./")
                parts = set(name.split())
                if name in seen or name in _PRODUCTS or parts <= self.shown or len(seen) >= _MOST_PER_EVAL:
                    continue
                seen.add(name)
                is_plausible = kind in expected_kinds or (
                    kind.is_convention and (kind in self.conventions or name in self.mentioned)
                )
                yield _flag(each, line.number, kind, written, id_, is_plausible or is_example)


def _flag(each: Eval, line: int, kind: _NameKind, written: str, id_: str, is_plausible: bool) -> Flag:
    is_sure = kind.is_sure and not is_plausible
    verb = "depends" if is_sure else "may depend"
    finding = rules.INTERNALS.finding(
        each.path,
        line,
        f"the eval {verb} on {kind.what} `{written.replace('`', '')}`, which no criterion mentions",
        key=f"{id_} {written}" + ("" if is_sure else " in doubt"),
        severity=Severity.ERROR if is_sure else Severity.WARNING,
    )
    return Flag(finding, Dimension.INDEPENDENCE, FULL_COST if is_sure else 1, id_)


def _matches(text: str) -> Iterator[tuple[_NameKind, str, bool]]:
    """Yield each name once, with the first kind that matches it and whether it is given as an example."""
    text = _ADDRESS.sub(" ", " ".join(word for word in text.split() if len(word) <= _LONGEST_WORD))
    for kind in _NAME_KINDS:
        for match in kind.pattern.finditer(text):
            yield kind, match[0], bool(_EXAMPLE.search(text[max(match.start() - 12, 0) : match.start()]))
        text = kind.pattern.sub(" ", text)


def _kinds_in(text: str) -> set[_NameKind]:
    return {kind for kind, _, _ in _matches(text)}


def _names(text: str) -> set[str]:
    """Return each name whole and in its parts, so that `a.b: c` makes `a.b`, `b` and `c` visible."""
    names = set()
    for found in set(_NAME.findall(text.lower())):
        whole = found.strip(".").removeprefix("/")
        names |= {whole, whole.rpartition("/")[2], *re.split(r"[./-]", whole)}
    return names
