"""Does an eval, taken alone, say anything?"""

import re
from collections.abc import Callable, Iterator, Sequence

from gatebook.intent import rules
from gatebook.intent.reading.evals import Eval, Part
from gatebook.intent.scoring import vagueness, words
from gatebook.intent.scoring.flags import Flag
from gatebook.intent.scoring.samples import Sample, Statement, is_blank
from gatebook.model import Finding, Severity

_HAND_WAVING = re.compile(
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


def blank(each: Eval, key: str) -> Finding | None:
    """The checks that need neither a criterion nor English."""
    outcome = [passage for passage in each.passages if passage.part is Part.SUCCESS]
    if not each.passages:
        return rules.EMPTY_EVAL.finding(each.path, 1, "the eval is empty", key=key)
    if not outcome:
        message = "the eval states no observable success"
        return rules.EMPTY_EVAL.finding(each.path, each.passages[0].line, message, key=key)
    if all(map(is_blank, outcome)):
        message = f"the observable success is a placeholder: {words.quote(outcome[0].text)}"
        return rules.PLACEHOLDER.finding(each.path, outcome[0].line, message, key=key)
    return None


def verbatim(sample: Sample) -> Finding | None:
    """Holds in any language: the criterion word for word, and next to nothing else."""
    asked = words.split(sample.criterion.text)
    written = [word for statement in sample.claims for word in statement.words]
    new = set(written) - set(asked)
    # In a script without spaces, one "word" is a whole clause.
    if asked and set(asked) <= set(written) and len(new) <= _LEAST_ADDED and len("".join(new).encode()) <= 45:
        return _restated(sample)
    return None


def borrowed(sample: Sample) -> Finding | None:
    """Keywords or the spec's text, in place of an eval."""
    path, key = sample.eval.path, sample.criterion.id
    added = sample.added(Part.SUCCESS, Part.FAILURE)
    if _share(sample.claims, lambda s: s.stuffed) >= 0.5:
        first = next(s.passage for s in sample.claims if any(s.stuffed))
        message = f"the eval is a string of the spec's keywords: {words.quote(first.text)}"
        return rules.KEYWORD_LIST.finding(path, first.line, message, key=key)
    copied = _share(sample.claims, lambda s: s.from_spec)
    specific = sample.terms - words.GENERIC
    beyond = specific - sample.asked
    if copied < _MOSTLY and len(beyond) >= _MANY_TERMS and words.share(beyond, sample.spec_terms) >= 0.9:
        message = f"the eval only rearranges the spec's words: {words.quote(sample.claims[0].passage.text)}"
        return rules.KEYWORD_LIST.finding(path, sample.claims[0].passage.line, message, key=key)
    if copied >= _MOSTLY:
        pasted = [s for s in sample.claims if any(s.from_spec)]
        if all(words.share(s.terms - words.GENERIC, sample.asked) >= 0.5 for s in pasted):
            return _restated(sample) if len(added) <= _LEAST_ADDED and not sample.has_own_value else None
        if len(added) <= 2 * _LEAST_ADDED or copied >= 0.8:
            first = pasted[0].passage
            quote = words.quote(first.text)
            message = f"{copied:.0%} of the eval is copied from the spec: {quote}"
            return rules.PASTED_SPEC.finding(path, first.line, message, key=key)
    return None


def hollow(sample: Sample) -> Finding | None:
    """Nothing of its own: the criterion again, the set's boilerplate, or generalities."""
    added = sample.added(Part.SUCCESS, Part.FAILURE, Part.OTHER)
    is_concrete = any(_is_concrete(statement, sample) for statement in sample.claims)
    outcome = sample.part(Part.SUCCESS)
    is_quoted = _share(outcome, lambda s: s.from_spec) >= 0.5
    is_concrete = is_concrete and not all(vagueness.only_judges(each, sample) for each in sample.claims)
    if (len(added) >= _LEAST_ADDED + is_quoted and is_concrete) or sample.has_own_value:
        return None
    if words.share(sample.asked, {term for statement in outcome for term in statement.terms}) >= _MOSTLY:
        return _restated(sample)
    if added - words.PADDING and _is_terse(outcome):
        return None
    is_boilerplate = _share(sample.claims, lambda s: s.repeated) >= 0.5
    fault = "is the same boilerplate as others in the set" if is_boilerplate else "names nothing to observe"
    message = f"the eval {fault}: {words.quote(outcome[0].passage.text)}"
    return rules.VAGUE_EVAL.finding(sample.eval.path, sample.line, message, key=sample.criterion.id)


def weaknesses(sample: Sample) -> Iterator[Flag]:
    path, key = sample.eval.path, sample.criterion.id
    outcome, failures = sample.part(Part.SUCCESS), sample.part(Part.FAILURE)
    quote = words.quote(outcome[0].passage.text)
    unfilled = next((s.passage for s in outcome if _UNFILLED.search(s.passage.text)), None)
    if unfilled:
        message = f"the observable success has a blank left in it: {words.quote(unfilled.text)}"
        finding = rules.PLACEHOLDER.finding(
            path, unfilled.line, message, key=f"{key} in doubt", severity=Severity.WARNING
        )
        yield Flag(finding, cost=2, unit=key)
    elif weakness := _weakness(outcome, sample):
        fault, cost = weakness
        message = f"the observable success {fault}: {quote}"
        yield Flag(rules.WEAK_OUTCOME.finding(path, sample.line, message, key=key), cost=cost, unit=key)
    if not failures:
        line, message = sample.eval.passages[-1].line, "the eval does not say what would make it fail"
        yield Flag(rules.NO_FAILURE.finding(path, line, message, key=key), cost=2, unit=key)
    elif not any(_shows_something(statement, sample, least=1) for statement in failures):
        first = failures[0].passage
        message = f"the eval names no concrete way to fail: {words.quote(first.text)}"
        yield Flag(rules.NO_FAILURE.finding(path, first.line, message, key=key), cost=2, unit=key)


def _weakness(outcome: Sequence[Statement], sample: Sample) -> tuple[str, int] | None:
    """What is wrong with the outcome, and its cost."""
    if not any(_shows_something(statement, sample) for statement in outcome):
        return "names nothing to observe", 2 if _is_terse(outcome) else 4
    if _share(outcome, lambda s: s.from_spec) >= 0.9:
        return "only repeats the spec", 4
    said = {term for statement in outcome for term in statement.terms}
    new = said - sample.asked - words.GENERIC - words.PADDING
    is_reworded = len(new) <= max(1, len(said) / 5) and not any(map(str.isdigit, new))
    if is_reworded and words.share(sample.asked, said) >= 0.6:
        return f"only rewords {sample.criterion.label}", 2
    if _share(outcome, lambda s: s.from_spec) >= _MOSTLY and len(sample.added(Part.SUCCESS)) < _LEAST_ADDED:
        return "mostly repeats the spec", 2
    return None


def _is_terse(outcome: Sequence[Statement]) -> bool:
    """A few words, as in "Account gone", have no room for detail, and may still be checked."""
    return sum(len(statement.words) for statement in outcome) <= _TERSE


def _shows_something(statement: Statement, sample: Sample, least: int = 2) -> bool:
    return _is_concrete(statement, sample, least) and not vagueness.only_judges(statement, sample)


def _restated(sample: Sample) -> Finding:
    quote = words.quote(sample.part(Part.SUCCESS)[0].passage.text)
    message = f"the eval only repeats {sample.criterion.label}: {quote}"
    return rules.RESTATED_CRITERION.finding(sample.eval.path, sample.line, message, key=sample.criterion.id)


def _share(statements: Sequence[Statement], marks: Callable[[Statement], Sequence[bool]]) -> float:
    total = sum(len(statement.words) for statement in statements)
    return sum(sum(marks(statement)) for statement in statements) / total if total else 0


def _is_concrete(statement: Statement, sample: Sample, least: int = 2) -> bool:
    """A sentence that says "works" or "as expected" has to say a good deal more besides."""
    for sentence in words.sentences(statement.passage.text):
        every = words.terms(words.split(sentence)) & statement.terms
        specific = every - words.GENERIC
        if any(map(str.isdigit, (specific & statement.own) - sample.asked)):
            return True
        if _HAND_WAVING.search(sentence):
            if len((specific & statement.own) - sample.asked) > least and len(specific) >= 0.5 * len(every):
                return True
        elif len(specific) >= max(least, 0.4 * len(every)):
            return True
    return False
