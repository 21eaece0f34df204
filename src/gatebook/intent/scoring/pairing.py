"""Pairing each eval with its criterion, and marking which of its words are copied and which are its own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, groupby

from gatebook.intent.criteria import Criterion
from gatebook.intent.evals import Eval, Part, Passage
from gatebook.intent.scoring import words
from gatebook.intent.spec import Spec

# English does not go this long without a function word, except in a list.
_KEYWORD_RUN = 9
_KEYWORD_STATEMENT = 7
_REFERENCE = re.compile(r"(?i)\bAC[-_ ]?\d[\w.]{0,12}|\b(?:criterion|requirement|scenario) #?\d[\d.]{0,12}")
_PLACEHOLDER = re.compile(
    r"\W*(?:(?i:todo|tbd|tbc|tba|wip|fixme|xxx+|n/?a|none|pending|placeholder|later)\W*"
    r"|(?:TODO|TBD|FIXME)(?: ?[:(\u2013\u2014-]| (?!list|item|entr|comment|marker|note)[a-z]).*"
    r"|(?i:(?:this (?:eval |section )?(?:is|will be) )?(?:(?:still |yet )?to be )"
    r"(?:written|done|de(?:fin|cid|termin|scrib)ed|added|filled|completed|confirmed|specified|agreed)"
    r"|(?:more |details? |eval )?to (?:follow|come)\b|not (?:yet )?(?:written|defined|decided|specified)\b"
    r"|will be (?:written|added|defined|filled|completed)\b"
    r"|(?:describe|insert) (?:what|the outcome|the expected)\b"
    r"|(?:this is a )?placeholder (?:text|eval|for|until)|coming soon|lorem ipsum"
    r"|fill (?:this |me )?(?:in|out) later"
    r"|(?:will )?(?:write|fill in|add) (?:this|it) later|fill (?:this|me) (?:in|out)"
    r"|(?:see|same as|as in|as per|refer to) (?:the )?(?:spec|above|ac[- ]?\w{0,4})\W*$).*)"
    r"|.*[.:,;] (?:TODO|TBD|TBC|FIXME)\W*"
    r"|[\W_]*|\[[^\[\]]*\]\W*|<[^<>]*>\W*|\{\{[^{}]*\}\}\W*"
)
_CODE = re.compile(r"`[^`]+`")
_LABELLED_PLACEHOLDERS = re.compile(r"(?:[^:]{1,40}: ?(?:TODO|TBD|FIXME|\.{3}|\u2026)\.?){1,4}")


@dataclass(frozen=True)
class Statement:
    """One passage of an eval, as words."""

    passage: Passage
    words: Sequence[str]
    # For each word: is it copied from the spec, repeated across the set, or in a string of keywords?
    from_spec: Sequence[bool]
    repeated: Sequence[bool]
    in_keyword_list: Sequence[bool]

    @cached_property
    def terms(self) -> set[str]:
        return words.terms(
            word for word, out in zip(self.words, self.in_keyword_list, strict=True) if not out
        )

    @cached_property
    def own_terms(self) -> set[str]:
        marks = zip(self.words, self.from_spec, self.repeated, self.in_keyword_list, strict=True)
        return words.specific(word for word, *is_copied in marks if not any(is_copied))


@dataclass(frozen=True, eq=False)
class EvalPair:
    """An eval with its criterion."""

    eval: Eval
    criterion: Criterion
    # Without placeholders.
    statements: Sequence[Statement]
    spec_terms: set[str]

    def part(self, *parts: Part) -> list[Statement]:
        return [statement for statement in self.statements if statement.passage.part in parts]

    @cached_property
    def claims(self) -> list[Statement]:
        """Return every statement but the anti-patterns, which a good eval may quote."""
        return self.part(Part.SUCCESS, Part.FAILURE, Part.OTHER)

    @cached_property
    def mentions(self) -> Counter[str]:
        """Return, for each term, how many claims use it."""
        return Counter(term for statement in self.claims for term in statement.terms)

    @cached_property
    def terms(self) -> set[str]:
        return set(self.mentions)

    @cached_property
    def criterion_terms(self) -> set[str]:
        return words.topic(self.criterion.text)

    @cached_property
    def has_own_value(self) -> bool:
        """Return whether it has a number or code that neither the criterion nor boilerplate supplied."""
        code = set(words.split(" ".join(span for s in self.claims for span in _CODE.findall(s.passage.text))))
        values = {
            words.term(word)
            for statement in self.claims
            for word, *is_copied in zip(statement.words, statement.repeated, statement.from_spec, strict=True)
            if (word.isdigit() or word in code)
            and not (any(is_copied) or statement.passage.part is Part.OTHER)
        }
        return bool(values - words.terms(words.split(self.criterion.text)) - words.FUNCTION_WORDS)

    @cached_property
    def is_foreign(self) -> bool:
        return words.is_foreign(" ".join(passage.text for passage in self.eval.passages))

    @property
    def line(self) -> int:
        passages = self.eval.passages
        return next((p.line for p in passages if p.part is Part.SUCCESS), passages[0].line if passages else 1)

    def added(self, *parts: Part) -> set[str]:
        """Return the specific terms that these parts add to the criterion's."""
        return {
            term for statement in self.part(*parts) for term in statement.own_terms
        } - self.criterion_terms


def uses_spec_wording(pairs: Sequence[EvalPair]) -> bool:
    """Return whether the evals use the spec's words. Only then does a missing word prove anything."""
    close = sum(
        len(pair.criterion_terms & pair.terms) >= min(0.34 * len(pair.criterion_terms), 5) for pair in pairs
    )
    return close >= max(0.75 * len(pairs), 1)


def common_terms(spec: Spec) -> set[str]:
    """Return the terms that most criteria have, such as the actor's name, which tell none of them apart."""
    uses = Counter(term for criterion in spec.criteria for term in words.topic(criterion.text))
    return {term for term, count in uses.items() if count > max(len(spec.criteria) / 2, 1)}


def is_placeholder(passage: Passage) -> bool:
    """Return whether the passage is a placeholder, even after an unknown label, as in another language."""
    text = passage.text[:400]
    return bool(_PLACEHOLDER.fullmatch(text) or _LABELLED_PLACEHOLDERS.fullmatch(text))


def pair_evals(spec: Spec, matches: Sequence[tuple[Eval, Criterion]]) -> list[EvalPair]:
    spec_words = words.split(_REFERENCE.sub(" ", spec.text))
    spec_ngrams, spec_terms = set(words.ngram_hashes(spec_words)), words.terms(spec_words)
    texts = [
        [(p, words.split(_REFERENCE.sub(" ", p.text))) for p in each.passages if not is_placeholder(p)]
        for each, _ in matches
    ]
    uses = Counter(
        ngram
        for text in texts
        for ngram in {ngram for _, split in text for ngram in words.ngram_hashes(split)}
    )
    common = {ngram for ngram, count in uses.items() if count >= (3 if len(matches) > 2 else 2)}
    prepared = []
    for (each, criterion), text in zip(matches, texts, strict=True):
        repeated = _boilerplate_marks([split for _, split in text], common, criterion)
        statements = []
        for (passage, split), marks in zip(text, repeated, strict=True):
            from_spec = _ngram_marks(spec_ngrams, split)
            # A quotation may be dense, but it is the spec's own sentence.
            is_quotation = sum(from_spec) >= 0.4 * len(split)
            stuffed = (
                [False] * len(split) if is_quotation else list(_keyword_marks(passage, split, spec_terms))
            )
            statements.append(Statement(passage, split, from_spec, marks, stuffed))
        prepared.append(EvalPair(each, criterion, statements, spec_terms))
    return prepared


def _ngram_marks(known: set[int], split: Sequence[str]) -> list[bool]:
    return words.ngram_coverage((ngram in known for ngram in words.ngram_hashes(split)), len(split))


def _boilerplate_marks(
    text: Sequence[Sequence[str]], common: set[int], criterion: Criterion
) -> list[list[bool]]:
    """Return, for each word, whether it is repeated across the set.

    Repeated text that is about the criterion is not marked, because similar criteria may have similar evals.
    """
    marks = [_ngram_marks(common, split) for split in text]
    pattern = words.specific(chain.from_iterable(map(compress, text, marks)))
    asked = words.topic(criterion.text)
    is_on_topic = words.share(asked, pattern) >= 0.5 and len(asked & pattern) >= 3
    return [[False] * len(split) for split in text] if is_on_topic else marks


def _keyword_marks(passage: Passage, split: Sequence[str], spec_terms: set[str]) -> Iterator[bool]:
    function_words = sum(word in words.FUNCTION_WORDS for word in split)
    # A sentence may list many fields; a string of keywords has no sentence around it.
    has_sentence = passage.text.count(",") >= 4 and function_words >= max(3, len(split) / 6)
    is_bare = len(split) >= _KEYWORD_STATEMENT and function_words < len(split) / (
        5 if len(split) >= 15 else 8
    )
    if is_bare and not has_sentence and words.share(words.terms(split), spec_terms) >= 0.9:
        yield from [True] * len(split)
        return
    for is_function, group in groupby(split, words.FUNCTION_WORDS.__contains__):
        run = list(group)
        is_long = not is_function and not has_sentence and sum(map(str.isalpha, run)) >= _KEYWORD_RUN
        yield from [is_long and words.share(words.terms(run), spec_terms) >= 0.8] * len(run)
