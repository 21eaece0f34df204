"""Parsing prose into statements, each with its terms, negation, condition and amounts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isclose

from gatebook.intent.scoring import words

# Statements.
_NEGATIONS = ("not", "never", "no", "none", "nobody", "neither")
# Small words that make two statements be about different cases.
_LIMITS = frozenset(
    """without only unless until before after over under atmost atleast other others another own again yet
    except some more less outside off""".split()  # noqa: SIM905
)
_RELATIONS = ("after", "within", "atmost", "atleast", "over", "under", "every", "before", "for")
_LABELS = ("tier", "level", "gate", "phase", "step", "version", "stage", "plan")
_FILLERS = ("automatically", "simply", "exactly", "anymore", "currently", "actually")
_PRONOUNS = ("it", "they", "he", "she")
_BACK_REFERENCES = (*_PRONOUNS, "the", "this", "that", "these", "those", "their", "its", "his", "her")
_AUXILIARIES = ("is", "are", "can", "does", "do", "must", "shall", "will", "may", "never")

# Clauses.
_LONGEST_SENTENCE = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ")
_TOKEN = re.compile(r"\d\d?:\d\d(?:[ap]m)?|\d+(?:\.\d+)+[a-z]*|[^\W_]+|[$%\u20ac\u00a3]")
_CONDITIONAL = r"(?:when|whenever|if|given|while|unless|where)\b"
_AMOUNT = r"(?:\d|[\w-]+ (?:second|minute|hour|day|week|month|year)s?\b)"
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\u2019", "'"),
        (rf"(?<!\w)\((?!{_CONDITIONAL}|only|except|for )[^()]*\)", " "),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        # What the sentence sets itself against is not what it claims.
        (r",? (?:instead of|rather than|(?:up|down) from) [^,;]*|, not [^,;]*", ""),
        (r", even (?:if|when|with|after|for) [^,;]*|\bany more\b|^(?:after|with) this change,? ", ""),
        (r": (?=[^` ]*`)", " "),
        (r"\bno longer\b", "never"),
        (r"\b(?:needs?|have|has) to\b", "must"),
        (r"\b(?:cannot|can't|won't|shan't)\b|n't\b", " does not"),
        (r"'s\b", ""),
        (r"\b(?:is|are) unable to\b", "does not"),
        (r"\b(?:able|allowed|permitted) to\b", "can"),
        (r"\b(is|are|be|stays?|remains?) (?:disabled|off)\b", r"\1 not enabled"),
        (r"\b(is|are|be|stays?|remains?) hidden\b", r"\1 not shown"),
        (r"\b(is|are|be) optional\b", r"\1 not required"),
        (r"\b(is|are|be) (?:refused|rejected|denied|forbidden)\b", r"\1 not allowed"),
        (r"\b(is|are|be) accepted\b", r"\1 allowed"),
        (
            rf"\b(?:(?:is|are|stays?|remains?) valid(?: for)?|lasts?(?: for)?|expires? in)(?= {_AMOUNT})",
            "expires after",
        ),
        (r"\b(?:up to|at most|no more than|a maximum of)\b", "atmost"),
        (r"\b(?:limited to|capped at)\b", "limited atmost"),
        (r"\b(?:at least|no (?:fewer|less) than|a minimum of)\b", "atleast"),
        (r"\b(?:more|greater|larger|longer|older) than\b|\babove\b", "over"),
        (r"\b(?:less|fewer|smaller|shorter) than\b|\bbelow\b", "under"),
        (r"\bat once\b|\bright away\b", "immediately"),
        (r"\b(?:every|each|once a|once an|once per) (minute|hour|day|week|month|year)\b", r"every 1 \1"),
        (r"\b(hour|week|month|year)ly\b(?= *(?:$|[.,;]|at |on |and ))", r"every 1 \1"),
        (r"\bdaily\b(?= *(?:$|[.,;]|at |and ))", "every 1 day"),
        (r"\b(times?|\w+s) an? (?=minute|hour|day|week|month|year)(?<!lasts a )(?<!takes a )", r"\1 per "),
        (r"\btwice\b", "2 times"),
        (r"\bonce(?= *(?:$|[.,;]|per |and ))", "1 time"),
        (r"(\d) (business|working|calendar) (days?|hours?)", r"\1 \3 \2"),
    )
]
_OPENING = re.compile(rf"({_CONDITIONAL}.*(?=\bthen\b)|{_CONDITIONAL}[^,]*(?=,))(?:,|then)")
_BREAK = re.compile(
    r";|: | [\u2013\u2014-] |\u2014|, (?:and|but|so|which)\b| so that\b|,? because\b"
    r"|,? (?:and|but) (?=(?:the|an?|it|they|no|is|are|can|must|will|does|do|never|sees?|gets?)\b)"
    r"| or (?=(?:the|their|its)\b)|, (?=\w+(?:ed|ing) (?:with|as|by|in|the|an?) )"
    r"|\b(?:sees?|finds?|notices?|confirms?|shows?|says?|told|learns?) that\b"
)

# Quantities.
_COUNT = "count"
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: value for value, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_FACTORS = {"dozen": 12, "hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6, "billion": 10**9}
_DAY = 86_400
_SCALES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "d day": _DAY,
        "week": 7 * _DAY,
        "fortnight": 14 * _DAY,
        "month": 30 * _DAY,
        "year": 365 * _DAY,
    },
    "size": {
        "byte": 1,
        "kb kib kilobyte": 1e3,
        "mb mib megabyte": 1e6,
        "gb gib gigabyte": 1e9,
        "tb tib": 1e12,
    },
    "length": {"mm": 0.001, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1000},
    "weight": {"mg": 0.001, "g gram": 1, "kg kilogram": 1000},
    "dollars": {"$ usd dollar": 1, "cent": 0.01},
    "euros": {"\u20ac eur euro": 1},
    "pounds": {"\u00a3 gbp pound": 1},
    "share": {"% percent": 1},
}
_UNITS = {
    name + plural: (kind, scale)
    for kind, scales in _SCALES.items()
    for names, scale in scales.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
_DIGITS = re.compile(r"(\d{1,15}(?:\.\d{1,9})?)([a-z]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?([ap]m)?")
# A month is 28 to 31 days, and a megabyte 1000 or 1024 kilobytes.
_LOOSE_SCALES = (30 * _DAY, 365 * _DAY, 1e3, 1e6, 1e9, 1e12)
_LOOSENESS = 0.075


@dataclass(frozen=True)
class Quantity:
    """A number with its unit, so that `24 hours`, `twenty-four hours` and `a day` are equal."""

    value: float
    kind: str = _COUNT
    scale: float = 1

    def equals(self, other: "Quantity") -> bool:
        is_loose = self.scale != other.scale and max(self.scale, other.scale) in _LOOSE_SCALES
        tolerance = _LOOSENESS if is_loose and self.kind in ("time", "size") else 1e-9
        return self.kind == other.kind and isclose(self.value, other.value, rel_tol=tolerance)


@dataclass(frozen=True)
class Amount:
    quantity: Quantity
    # `after`, `atmost` and the like, which make a rule of it. Without one it may be a mere example.
    relation: str
    # The term before it, and the terms that it counts.
    anchor: str
    counted: frozenset[str]
    # It says which case is meant, as in `a file of 5 MB is accepted`.
    is_case: bool


@dataclass
class Statement:
    sentence: str
    terms: list[str] = field(default_factory=list)
    # Terms that stand side by side, as in a compound noun.
    pairs: set[tuple[str, str]] = field(default_factory=set)
    limits: set[str] = field(default_factory=set)
    amounts: list[Amount] = field(default_factory=list)
    negations: int = 0
    # The terms, limits and numbers of its `when` or `if`.
    condition: frozenset[str] = frozenset()
    # It says `always` or `never`, and so allows no special case.
    is_absolute: bool = False
    # It says `never` or `does not`, where `has not` would tell of one moment.
    is_flat_denial: bool = False
    # It opens with `the` or a pronoun, and so may mean one case that was set up before.
    refers_back: bool = False

    @property
    def is_negated(self) -> bool:
        return self.negations % 2 == 1


def parse_statements(text: str) -> Iterator[Statement]:
    subject: Sequence[str] = ()
    for clause in _split_clauses(text):
        tokens = clause.tokens
        if tokens[0] in _PRONOUNS or tokens[0] in _AUXILIARIES:
            tokens = (*subject, *tokens)
        else:
            verb = next((at for at, token in enumerate(tokens) if token in _AUXILIARIES), len(tokens))
            subject = [token for token in tokens[:verb] if token not in _NEGATIONS]
        statement, condition = _parse_tokens(tokens, clause.sentence), _parse_tokens(clause.condition, "")
        numbers = (f"{each.quantity.value} {each.quantity.kind}" for each in condition.amounts)
        negation = ["not"] if condition.is_negated else []
        statement.condition = frozenset((*condition.terms, *condition.limits, *numbers, *negation))
        statement.is_absolute = "always" in tokens or "never" in tokens
        statement.is_flat_denial = statement.is_negated and not {"never", "does", "do"}.isdisjoint(tokens)
        statement.refers_back = clause.tokens[0] in _BACK_REFERENCES
        yield statement


def parse_quantity(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    """Return the quantity that starts at this token, and the position after it."""
    found = _clock_time(tokens, start) or _number_with_unit(tokens, start)
    if found and found[0].kind == "time":
        first, end = found
        rest = _number_with_unit(tokens, end + (_token_at(tokens, end) == "and"))
        if rest and rest[0].kind == "time" and rest[0].scale < first.scale:
            return Quantity(first.value + rest[0].value, "time", rest[0].scale), rest[1]
    return found


@dataclass(frozen=True)
class _Clause:
    """The tokens of one clause, and of the condition that it stands under."""

    tokens: tuple[str, ...]
    condition: tuple[str, ...]
    # The sentence that it is part of, as written.
    sentence: str


def _parse_tokens(tokens: Sequence[str], sentence: str) -> Statement:
    statement = Statement(sentence)
    position, neighbour = 0, ""
    while position < len(tokens):
        token, term = tokens[position], ""
        before = tokens[max(position - 4, 0) : position]
        found = parse_quantity(tokens, position)
        if found and not _is_name(found[0], neighbour, len(statement.terms)):
            quantity, position = found
            anchor = statement.terms[-1] if statement.terms else ""
            statement.amounts.append(_amount(quantity, before, tokens[position:], anchor))
            neighbour = ""
            continue
        if token in _LIMITS or (token in _NEGATIONS and _describes_a_case(before)):
            statement.limits.add(token)
        elif token in _NEGATIONS:
            statement.negations += 1
        elif (words.is_content(token) or (neighbour and len(token) == 1 and token != "a")) and (
            token not in _FILLERS
        ):
            term = words.term(token)
            statement.terms.append(term)
            statement.pairs |= {(neighbour, term)} if neighbour else set()
        position, neighbour = position + 1, term
    return statement


def _is_name(quantity: Quantity, neighbour: str, terms_before: int) -> bool:
    """Return whether a number names a thing, as in `Error 404`, and does not count, as in `20 results`."""
    is_label = terms_before == 1 or neighbour in map(words.term, _LABELS)
    return quantity.kind == _COUNT and bool(neighbour) and is_label


def _amount(quantity: Quantity, before: Sequence[str], rest: Sequence[str], anchor: str) -> Amount:
    relation = next((word for word in reversed(before[-2:]) if word in _RELATIONS), "")
    if not relation and quantity.kind == "time" and "after" in rest[:1]:
        relation = "after"
    counted = _counted(rest[:3]) if quantity.kind == _COUNT else frozenset()
    is_in_subject = not anchor or any(token in _AUXILIARIES for token in rest)
    return Amount(quantity, relation, anchor, counted, is_in_subject and relation in ("", "for"))


def _counted(following: Sequence[str]) -> frozenset[str]:
    end = next((at for at, token in enumerate(following) if not words.is_content(token)), len(following))
    return frozenset(map(words.term, following[:end]))


def _describes_a_case(before: Sequence[str]) -> bool:
    """Return whether a negation only describes, as in `members who are not verified` or `with no items`."""
    opener = next((token for token in reversed(before) if token not in (*_AUXILIARIES, "has", "have")), "")
    return opener in ("who", "that", "which", "with") or "whose" in before


def _split_clauses(text: str) -> Iterator[_Clause]:
    for sentence in _SENTENCE_END.split(text):
        plain = sentence[:_LONGEST_SENTENCE].lower()
        for pattern, replacement in _REWRITES:
            plain = pattern.sub(replacement, plain)
        opening = _OPENING.match(plain)
        condition = _TOKEN.findall(opening[1]) if opening else []
        for piece in _BREAK.split(plain[opening.end() :] if opening else plain):
            main, *closing = re.split(rf" (?={_CONDITIONAL})", piece, maxsplit=1)
            if tokens := _TOKEN.findall(main):
                yield _Clause(tuple(tokens), (*condition, *_TOKEN.findall("".join(closing))), sentence)


def _token_at(tokens: Sequence[str], position: int) -> str:
    return tokens[position] if 0 <= position < len(tokens) else ""


def _clock_time(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    end = start + 1 + (_token_at(tokens, start + 1) in ("am", "pm"))
    match = _CLOCK.fullmatch("".join(tokens[start:end]))
    if not match or not (match[2] or match[3]):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return Quantity(hour * 60 + int(match[2] or 0), "clock"), end


def _number_with_unit(tokens: Sequence[str], start: int) -> tuple[Quantity, int] | None:
    unit = _token_at(tokens, start) if _token_at(tokens, start) in ("$", "\u20ac", "\u00a3") else ""
    end = start + bool(unit)
    word, following = _token_at(tokens, end), _token_at(tokens, end + 1)
    if match := _DIGITS.fullmatch(word):
        if match[2] and match[2] not in _UNITS and match[2] not in _FACTORS:
            return None
        value, end = float(match[1]) * _FACTORS.get(match[2], 1), end + 1
        unit = match[2] if match[2] in _UNITS else unit
    elif word in _NUMBERS:
        value, end = _NUMBERS[word], end + 1
    elif word == "half" and following in ("a", "an"):
        value, end = 0.5, end + 2
    elif word in ("a", "an") and following != "second" and (following in _UNITS or following in _FACTORS):
        value, end = 1, end + 1
    else:
        return None
    value, end = _continue_spelled_number(value, tokens, end)
    if not unit and _token_at(tokens, end) in _UNITS:
        unit, end = tokens[end], end + 1
    kind, scale = _UNITS.get(unit, (_COUNT, 1))
    return Quantity(value * scale, kind, scale), end


def _continue_spelled_number(value: float, tokens: Sequence[str], end: int) -> tuple[float, int]:
    """Return the value and the end of a number of several words, such as `two hundred and fifty`."""
    for _ in range(8):
        word, last = _token_at(tokens, end), tokens[end - 1]
        if word in _FACTORS:
            lower = value % _FACTORS[word] or value
            value += lower * (_FACTORS[word] - 1)
        elif word in _NUMBERS and (last in (*_FACTORS, "and") or _NUMBERS.get(last, 0) >= 20):
            value += _NUMBERS[word]
        elif not (word == "and" and last in _FACTORS and _token_at(tokens, end + 1) in _NUMBERS):
            break
        end += 1
    return value, end
