"""Does an outcome give another number than its criterion, or say the opposite? Never sure, so it warns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product, takewhile

from gatebook.intent import rules
from gatebook.intent.reading.evals import Part
from gatebook.intent.scoring import words
from gatebook.intent.scoring.flags import Flag
from gatebook.intent.scoring.samples import Sample

_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_][^\W_]*|[$\u20ac\u00a3%]")
_MOST = 50
_CURRENCIES = frozenset("$\u20ac\u00a3")
_SHORT_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "percent": "%"}
_CODE = re.compile(r"\b(?:exits?|code|status|http|returns?|responds?|response|gets?|answers?)(?: \w+){0,2} $")
_CEILING = re.compile(r"\b(?:up to|at most|within|under|(?:no|not) (?:more|later|longer) than|maximum of) $")
_BOUND = re.compile(
    r"\b(?:at least|over|above|below|than|exceeds?|exceeding|reach(?:es)?|beyond|minimum of) $"
)
_TRAILING_LIMIT = re.compile(
    r"(?:\S+ ){0,2}or (?:(?P<ceiling>less|fewer|under|below)|(?P<bound>more|over|above|older))"
)
# Denying these asserts something, and a relative clause only describes.
_NO_DENIAL = re.compile(
    r"(?i)\b(?:missing|lost|left|skipped|dropped|open|(?:that|which|who) (?:\w+ not|\w+n.t))\b"
)
_CLAUSE_END = re.compile(
    r"[.,;:|] |\b(?:and|but|while|then|when|if|so|until|unless|because)\b", re.IGNORECASE
)
_NEGATIONS = frozenset(
    {"no", "not", "never", "cannot", "cant", "without", "nothing", "none", "nobody", "neither", "nor"}
    | {"doesnt", "dont", "isnt", "arent", "wont", "unable"}
)
_REFUSALS = words.terms(
    ["refuse", "block", "prevent", "fail", "hide", "exclude", "omit", "disable", "error", "stop", "skip"]
)
_OPPOSITES = [
    (words.terms(one.split()), words.terms(other.split()))
    for one, other in (
        ("refuse block", "accept allow approve succeed"),
        ("hide mask redact", "show"),
        ("delete", "keep remain"),
        ("exclude omit", "include"),
        ("disable", "enable"),
        ("lock", "unlock"),
        ("ascending", "descending"),
        ("newest", "oldest"),
        ("private", "public"),
    )
]


@dataclass(frozen=True)
class _Quantity:
    value: float
    unit: str
    written: str
    # "ceiling", "bound", or "" for an exact amount.
    limit: str


def check(sample: Sample) -> Iterator[Flag]:
    outcome = [statement.passage for statement in sample.part(Part.SUCCESS)]
    asked, said = sample.criterion.text, " ".join(passage.text for passage in outcome)
    label, key = sample.criterion.label, sample.criterion.id
    if clash := _other_number(asked, said):
        wanted, given = clash
        line = next((p.line for p in outcome if given in _quantities(p.text)), sample.line)
        message = f"the observable success has {given.written} where {label} has {wanted.written}"
    elif clause := _opposite(asked, said):
        line = next((p.line for p in outcome if clause in p.text), sample.line)
        message = f"the observable success may say the opposite of {label}: {words.quote(clause)}"
    else:
        return
    yield Flag(rules.WRONG_OUTCOME.finding(sample.eval.path, line, message, key=key), cost=2, unit=key)


def _quantities(text: str) -> list[_Quantity]:
    found = []
    tokens = _TOKEN.findall(text.lower())
    for at, token in enumerate(tokens):
        number = words.term(token).replace(",", "")
        if token == "one" or not re.fullmatch(r"\d{1,12}(?:\.\d+)?", number):
            continue
        is_money = at > 0 and tokens[at - 1] in _CURRENCIES
        before = " ".join(tokens[max(at - 5, 0) : at - is_money]) + " "
        limit = "ceiling" if _CEILING.search(before) else "bound" if _BOUND.search(before) else ""
        if trailing := _TRAILING_LIMIT.match(" ".join(tokens[at + 1 : at + 5])):
            limit = str(trailing.lastgroup)
        if is_money:
            units = [(tokens[at - 1], tokens[at - 1] + token)]
        else:
            # "5 failed attempts" and "5 wrong attempts" count the same thing.
            following = list(takewhile(_is_unit, tokens[at + 1 : at + 3]))
            units = [(words.term(_SHORT_UNITS.get(w, w)), f"{token} {w}") for w in following]
            units += [(f"code of {len(token)}", token)] if _CODE.search(before) and token.isdigit() else []
        found += [_Quantity(float(number), unit, written, limit) for unit, written in units]
    return found


def _is_unit(token: str) -> bool:
    return token not in words.FUNCTION_WORDS and not token[0].isdigit()


def _other_number(asked: str, said: str) -> tuple[_Quantity, _Quantity] | None:
    wanted, given = _quantities(asked)[:_MOST], _quantities(said)[:_MOST]
    known, used = {each.value for each in wanted}, {each.value for each in given}
    is_refusal = _is_negative(said)
    for want, give in product(wanted, given):
        if want.unit != give.unit or want.value in used or give.value in known:
            continue
        if want.limit:  # an example may lie anywhere on the right side of a limit
            is_beyond = want.limit == "ceiling" and give.value > want.value and not is_refusal
            if is_beyond or (give.limit == want.limit and (give.value > want.value or give.limit == "bound")):
                return want, give
        elif want.unit.startswith("code ") or want.value < 7 or abs(give.value - want.value) != 1:
            return want, give  # but minute 31 is how one tests minute 30
    return None


def _is_negative(text: str) -> bool:
    split = words.split(text)
    return not (_NEGATIONS.isdisjoint(split) and _REFUSALS.isdisjoint(words.terms(split)))


def _denied(clause: str) -> list[str]:
    """The terms that follow a negation, and the subject too where only a verb follows."""
    split = words.split(clause)
    at = next((at for at, word in enumerate(split) if word in _NEGATIONS), None)
    if at is None:
        return []
    after = [term for word in split[at + 1 :] for term in words.specific([word])][:3]
    if len(after) > 1 or split[at] in ("no", "without"):
        return after
    return after + sorted(words.specific(split[max(at - 3, 0) : at]))


def _opposite(asked: str, said: str) -> str | None:
    """The outcome's clause that denies what the criterion asks, or asserts what it forbids."""
    clauses = {each.strip(): words.terms(words.split(each)) for each in _CLAUSE_END.split(said)[:_MOST]}
    asked_terms, said_terms = words.terms(words.split(asked)), words.terms(words.split(said))
    asserted = {term for clause, terms in clauses.items() if not _is_negative(clause) for term in terms}
    required = set() if _is_negative(asked) else asked_terms - asserted
    denials = [] if _is_negative(said) else map(_denied, _CLAUSE_END.split(asked)[:_MOST])
    forbidden = {terms[0] for terms in denials if terms and words.share(set(terms), said_terms) >= 0.5}
    flipped = set() if _NEGATIONS & set(words.split(asked)) else _flipped(asked_terms, said_terms)
    for clause, terms in clauses.items():
        denied = set(_denied(clause))
        is_denial = words.share(denied, required) >= 0.5 and not _NO_DENIAL.search(clause)
        if is_denial or forbidden & terms or (flipped & terms and asked_terms & terms and not denied):
            return clause
    return None


def _flipped(asked: set[str], said: set[str]) -> set[str]:
    """The opposites of those terms of the criterion that the outcome lacks."""
    pairs = (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES))
    return {
        term for one, other in pairs if one & asked and not (one & said or other & asked) for term in other
    }
