"""Checks of one eval by itself: whether it is empty, pasted, vague, or at odds with its criterion."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product, takewhile

from gatebook.intent import rules
from gatebook.intent.evals import Eval, Part
from gatebook.intent.scoring import words
from gatebook.intent.scoring.dimensions import Flag
from gatebook.intent.scoring.pairing import EvalPair, Statement, is_placeholder
from gatebook.model import Finding, Severity

_VAGUE_PHRASE = re.compile(
    r"\b(?:as (?:expected|intended|designed|described|specified|required|planned|it should|they should)"
    r"|(?:in)?correctly|(?:im)?properly|(?:in)?appropriately|smoothly|seamless(?:ly)?|gracefully|successfully"
    r"|works?|working|behaves?|go(?:es)? wrong|is (?:broken|wrong|fine|met|satisfied)|not (?:met|satisfied)"
    r"|(?:good|bad|poor|great|positive|pleasant) (?:user )?experience|(?:un)?happy|(?:dis)?satisfied)\b",
    re.IGNORECASE,
)
_UNFILLED = re.compile(
    r"(?<![`\w])(?:<[A-Z][A-Z _]+>|\[(?i:insert|describe|expected|your) [^\[\]]*\])|\b(?:TBD|TBC)\b"
)
# Fewer specific words of its own than this, and an eval has added nothing to its criterion.
_LEAST_ADDED = 2
_MOSTLY = 0.7
_TERSE = 5
# Nobody writes this many terms of their own without leaving the spec's vocabulary.
_MANY_TERMS = 20
# Code, a quotation, or a name in mid-sentence.
_PARTICULAR = re.compile(r"`[^`]+`|[\"\u201c][^\"\u201d]+[\"\u201d]|(?<=[a-z,] )[A-Z][a-z]+")

# Comparing an outcome's numbers and negations with its criterion's.
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d_][^\W_]*|[$\u20ac\u00a3%]")
_MOST_COMPARED = 50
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


def check_empty(each: Eval, key: str) -> Finding | None:
    """Return the finding for an empty or placeholder eval. This needs neither a criterion nor English."""
    outcome = each.outcome
    if not each.passages:
        return rules.EMPTY_EVAL.finding(each.path, 1, "the eval is empty", key=key)
    if not outcome:
        message = "the eval states no observable success"
        return rules.EMPTY_EVAL.finding(each.path, each.passages[0].line, message, key=key)
    if all(map(is_placeholder, outcome)):
        message = f"the observable success is a placeholder: {words.quote(outcome[0].text)}"
        return rules.PLACEHOLDER.finding(each.path, outcome[0].line, message, key=key)
    return None


def check_verbatim(pair: EvalPair) -> Finding | None:
    """Return the finding for an eval that is its criterion word for word. This holds in any language."""
    asked = words.split(pair.criterion.text)
    written = [word for statement in pair.claims for word in statement.words]
    new = set(written) - set(asked)
    # In a script without spaces, one "word" is a whole clause.
    if asked and set(asked) <= set(written) and len(new) <= _LEAST_ADDED and len("".join(new).encode()) <= 45:
        return _restated(pair)
    return None


def check_pasted(pair: EvalPair) -> Finding | None:
    """Return the finding for an eval that consists of the spec's keywords or text."""
    path, key = pair.eval.path, pair.criterion.id
    added = pair.added(Part.SUCCESS, Part.FAILURE)
    if _marked_share(pair.claims, lambda s: s.in_keyword_list) >= 0.5:
        first = next(s.passage for s in pair.claims if any(s.in_keyword_list))
        message = f"the eval is a string of the spec's keywords: {words.quote(first.text)}"
        return rules.KEYWORD_LIST.finding(path, first.line, message, key=key)
    copied = _marked_share(pair.claims, lambda s: s.from_spec)
    specific = pair.terms - words.GENERIC
    beyond = specific - pair.criterion_terms
    if copied < _MOSTLY and len(beyond) >= _MANY_TERMS and words.share(beyond, pair.spec_terms) >= 0.9:
        message = f"the eval only rearranges the spec's words: {words.quote(pair.claims[0].passage.text)}"
        return rules.KEYWORD_LIST.finding(path, pair.claims[0].passage.line, message, key=key)
    if copied >= _MOSTLY:
        pasted = [s for s in pair.claims if any(s.from_spec)]
        if all(words.share(s.terms - words.GENERIC, pair.criterion_terms) >= 0.5 for s in pasted):
            return _restated(pair) if len(added) <= _LEAST_ADDED and not pair.has_own_value else None
        if len(added) <= 2 * _LEAST_ADDED or copied >= 0.8:
            first = pasted[0].passage
            quote = words.quote(first.text)
            message = f"{copied:.0%} of the eval is copied from the spec: {quote}"
            return rules.PASTED_SPEC.finding(path, first.line, message, key=key)
    return None


def check_vague(pair: EvalPair) -> Finding | None:
    """Return the finding for an eval that has only the criterion, boilerplate or generalities."""
    added = pair.added(Part.SUCCESS, Part.FAILURE, Part.OTHER)
    is_concrete = any(_is_concrete(statement, pair) for statement in pair.claims)
    outcome = pair.part(Part.SUCCESS)
    is_quoted = _marked_share(outcome, lambda s: s.from_spec) >= 0.5
    is_concrete = is_concrete and not all(_is_only_opinion(each, pair) for each in pair.claims)
    if (len(added) >= _LEAST_ADDED + is_quoted and is_concrete) or pair.has_own_value:
        return None
    if (
        words.share(pair.criterion_terms, {term for statement in outcome for term in statement.terms})
        >= _MOSTLY
    ):
        return _restated(pair)
    if added - words.PADDING and _is_terse(outcome):
        return None
    is_boilerplate = _marked_share(pair.claims, lambda s: s.repeated) >= 0.5
    fault = "is the same boilerplate as others in the set" if is_boilerplate else "names nothing to observe"
    message = f"the eval {fault}: {words.quote(outcome[0].passage.text)}"
    return rules.VAGUE_EVAL.finding(pair.eval.path, pair.line, message, key=pair.criterion.id)


def check_weaknesses(pair: EvalPair) -> Iterator[Flag]:
    """Yield warnings about a weak outcome, and about the lack of a concrete way to fail."""
    path, key = pair.eval.path, pair.criterion.id
    outcome, failures = pair.part(Part.SUCCESS), pair.part(Part.FAILURE)
    quote = words.quote(outcome[0].passage.text)
    unfilled = next((s.passage for s in outcome if _UNFILLED.search(s.passage.text)), None)
    if unfilled:
        message = f"the observable success has a blank left in it: {words.quote(unfilled.text)}"
        finding = rules.PLACEHOLDER.finding(
            path, unfilled.line, message, key=f"{key} in doubt", severity=Severity.WARNING
        )
        yield Flag(finding, cost=2, unit=key)
    elif weakness := _outcome_weakness(outcome, pair):
        fault, cost = weakness
        message = f"the observable success {fault}: {quote}"
        yield Flag(rules.WEAK_OUTCOME.finding(path, pair.line, message, key=key), cost=cost, unit=key)
    if not failures:
        line, message = pair.eval.passages[-1].line, "the eval does not say what would make it fail"
        yield Flag(rules.NO_FAILURE.finding(path, line, message, key=key), cost=2, unit=key)
    elif not any(_is_observable(statement, pair, least=1) for statement in failures):
        first = failures[0].passage
        message = f"the eval names no concrete way to fail: {words.quote(first.text)}"
        yield Flag(rules.NO_FAILURE.finding(path, first.line, message, key=key), cost=2, unit=key)


def check_outcome(pair: EvalPair) -> Iterator[Flag]:
    """Yield a flag if the outcome has another number than its criterion, or says the opposite.

    The comparison is never certain, so it only warns.
    """
    outcome = [statement.passage for statement in pair.part(Part.SUCCESS)]
    asked, said = pair.criterion.text, " ".join(passage.text for passage in outcome)
    label, key = pair.criterion.label, pair.criterion.id
    if differing := _differing_number(asked, said):
        wanted, given = differing
        line = next((p.line for p in outcome if given in _quantities(p.text)), pair.line)
        message = f"the observable success has {given.written} where {label} has {wanted.written}"
    elif clause := _opposite_clause(asked, said):
        line = next((p.line for p in outcome if clause in p.text), pair.line)
        message = f"the observable success may say the opposite of {label}: {words.quote(clause)}"
    else:
        return
    yield Flag(rules.WRONG_OUTCOME.finding(pair.eval.path, line, message, key=key), cost=2, unit=key)


@dataclass(frozen=True)
class _Quantity:
    value: float
    unit: str
    written: str
    # "ceiling", "bound", or "" for an exact amount.
    limit: str


def _outcome_weakness(outcome: Sequence[Statement], pair: EvalPair) -> tuple[str, int] | None:
    """Return what is wrong with the outcome, and its cost."""
    if not any(_is_observable(statement, pair) for statement in outcome):
        return "names nothing to observe", 2 if _is_terse(outcome) else 4
    if _marked_share(outcome, lambda s: s.from_spec) >= 0.9:
        return "only repeats the spec", 4
    said = {term for statement in outcome for term in statement.terms}
    new = said - pair.criterion_terms - words.GENERIC - words.PADDING
    is_reworded = len(new) <= max(1, len(said) / 5) and not any(map(str.isdigit, new))
    if is_reworded and words.share(pair.criterion_terms, said) >= 0.6:
        return f"only rewords {pair.criterion.label}", 2
    if (
        _marked_share(outcome, lambda s: s.from_spec) >= _MOSTLY
        and len(pair.added(Part.SUCCESS)) < _LEAST_ADDED
    ):
        return "mostly repeats the spec", 2
    return None


def _is_terse(outcome: Sequence[Statement]) -> bool:
    """Return whether the outcome is a few words, like "Account gone", which can be checked without detail."""
    return sum(len(statement.words) for statement in outcome) <= _TERSE


def _is_observable(statement: Statement, pair: EvalPair, least: int = 2) -> bool:
    return _is_concrete(statement, pair, least) and not _is_only_opinion(statement, pair)


def _restated(pair: EvalPair) -> Finding:
    quote = words.quote(pair.part(Part.SUCCESS)[0].passage.text)
    message = f"the eval only repeats {pair.criterion.label}: {quote}"
    return rules.RESTATED_CRITERION.finding(pair.eval.path, pair.line, message, key=pair.criterion.id)


def _marked_share(statements: Sequence[Statement], marks: Callable[[Statement], Sequence[bool]]) -> float:
    total = sum(len(statement.words) for statement in statements)
    return sum(sum(marks(statement)) for statement in statements) / total if total else 0


def _is_concrete(statement: Statement, pair: EvalPair, least: int = 2) -> bool:
    """Return whether a sentence has specific terms. One with "works" or "as expected" needs more of them."""
    for sentence in words.sentences(statement.passage.text):
        every = words.terms(words.split(sentence)) & statement.terms
        specific = every - words.GENERIC
        if any(map(str.isdigit, (specific & statement.own_terms) - pair.criterion_terms)):
            return True
        if _VAGUE_PHRASE.search(sentence):
            if len((specific & statement.own_terms) - pair.criterion_terms) > least and len(
                specific
            ) >= 0.5 * len(every):
                return True
        elif len(specific) >= max(least, 0.4 * len(every)):
            return True
    return False


def _is_only_opinion(statement: Statement, pair: EvalPair) -> bool:
    """Return whether the statement has hardly more details of its own than words like "helpful" or "easy"."""
    judgments = sum(word in words.JUDGING for word in statement.words)
    if not judgments:
        return False
    details = statement.terms - words.GENERIC - words.PADDING - pair.criterion_terms
    particulars = words.terms(words.split(" ".join(_PARTICULAR.findall(statement.passage.text))))
    if any(word.isdigit() and word in details for word in statement.words) or details & particulars:
        return False
    # The spec's own words put it on topic, but count for less than something new.
    return len(details) - len(details & pair.spec_terms) / 2 <= 1.5 * judgments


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


def _differing_number(asked: str, said: str) -> tuple[_Quantity, _Quantity] | None:
    wanted, given = _quantities(asked)[:_MOST_COMPARED], _quantities(said)[:_MOST_COMPARED]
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


def _denied_terms(clause: str) -> list[str]:
    """Return the terms that follow a negation, and the subject too where only a verb follows."""
    split = words.split(clause)
    at = next((at for at, word in enumerate(split) if word in _NEGATIONS), None)
    if at is None:
        return []
    after = [term for word in split[at + 1 :] for term in words.specific([word])][:3]
    if len(after) > 1 or split[at] in ("no", "without"):
        return after
    return after + sorted(words.specific(split[max(at - 3, 0) : at]))


def _opposite_clause(asked: str, said: str) -> str | None:
    """Return the outcome's clause that denies what the criterion asks, or asserts what it forbids."""
    clauses = {
        each.strip(): words.terms(words.split(each)) for each in _CLAUSE_END.split(said)[:_MOST_COMPARED]
    }
    asked_terms, said_terms = words.terms(words.split(asked)), words.terms(words.split(said))
    asserted = {term for clause, terms in clauses.items() if not _is_negative(clause) for term in terms}
    required = set() if _is_negative(asked) else asked_terms - asserted
    denials = [] if _is_negative(said) else map(_denied_terms, _CLAUSE_END.split(asked)[:_MOST_COMPARED])
    forbidden = {terms[0] for terms in denials if terms and words.share(set(terms), said_terms) >= 0.5}
    opposed = set() if _NEGATIONS & set(words.split(asked)) else _antonym_terms(asked_terms, said_terms)
    for clause, terms in clauses.items():
        denied = set(_denied_terms(clause))
        is_denial = words.share(denied, required) >= 0.5 and not _NO_DENIAL.search(clause)
        if is_denial or forbidden & terms or (opposed & terms and asked_terms & terms and not denied):
            return clause
    return None


def _antonym_terms(asked: set[str], said: set[str]) -> set[str]:
    """Return the opposites of those terms of the criterion that the outcome lacks."""
    antonyms = (*_OPPOSITES, *(pair[::-1] for pair in _OPPOSITES))
    return {
        term for one, other in antonyms if one & asked and not (one & said or other & asked) for term in other
    }
