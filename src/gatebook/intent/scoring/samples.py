"""Each eval beside its criterion, with the words that are its own told from those that it borrowed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, groupby

from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.evals import Eval, Part, Passage
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words

# English does not go this long without a function word, except in a list.
_KEYWORD_RUN = 9
_KEYWORD_STATEMENT = 7
_REFERENCE = re.compile(r"(?i)\bAC[-_ ]?\d[\w.]{0,12}|\b(?:criterion|requirement|scenario) #?\d[\d.]{0,12}")
_BLANK = re.compile(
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
_LABELLED_BLANKS = re.compile(r"(?:[^:]{1,40}: ?(?:TODO|TBD|FIXME|\.{3}|\u2026)\.?){1,4}")


@dataclass(frozen=True)
class Statement:
    passage: Passage
    words: Sequence[str]
    # For each word: is it copied from the spec, repeated across the set, or in a string of keywords?
    from_spec: Sequence[bool]
    repeated: Sequence[bool]
    stuffed: Sequence[bool]

    @cached_property
    def terms(self) -> set[str]:
        return words.terms(word for word, out in zip(self.words, self.stuffed, strict=True) if not out)

    @cached_property
    def own(self) -> set[str]:
        marks = zip(self.words, self.from_spec, self.repeated, self.stuffed, strict=True)
        return words.specific(word for word, *borrowed in marks if not any(borrowed))


@dataclass(frozen=True, eq=False)
class Sample:
    eval: Eval
    criterion: Criterion
    # Without placeholders.
    statements: Sequence[Statement]
    spec_terms: set[str]

    def part(self, *parts: Part) -> list[Statement]:
        return [statement for statement in self.statements if statement.passage.part in parts]

    @cached_property
    def claims(self) -> list[Statement]:
        """All but the anti-patterns, which a good eval may quote."""
        return self.part(Part.SUCCESS, Part.FAILURE, Part.OTHER)

    @cached_property
    def mentions(self) -> Counter[str]:
        """For each term, how many claims use it."""
        return Counter(term for statement in self.claims for term in statement.terms)

    @cached_property
    def terms(self) -> set[str]:
        return set(self.mentions)

    @cached_property
    def asked(self) -> set[str]:
        return words.topic(self.criterion.text)

    @cached_property
    def has_own_value(self) -> bool:
        """A number or a piece of code that neither the criterion nor the set's boilerplate supplied."""
        code = set(words.split(" ".join(span for s in self.claims for span in _CODE.findall(s.passage.text))))
        values = {
            words.term(word)
            for statement in self.claims
            for word, *borrowed in zip(statement.words, statement.repeated, statement.from_spec, strict=True)
            if (word.isdigit() or word in code)
            and not (any(borrowed) or statement.passage.part is Part.OTHER)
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
        """The specific terms that these parts bring, beyond the criterion's."""
        return {term for statement in self.part(*parts) for term in statement.own} - self.asked


def is_literal(samples: Sequence[Sample]) -> bool:
    """Does this author use the spec's words? Only then does their absence prove anything."""
    close = sum(len(sample.asked & sample.terms) >= min(0.34 * len(sample.asked), 5) for sample in samples)
    return close >= max(0.75 * len(samples), 1)


def everyday_terms(spec: Spec) -> set[str]:
    """The terms of most criteria, such as the actor's name, which tell none of them apart."""
    uses = Counter(term for criterion in spec.criteria for term in words.topic(criterion.text))
    return {term for term, count in uses.items() if count > max(len(spec.criteria) / 2, 1)}


def is_blank(passage: Passage) -> bool:
    """What follows a label that we do not know, as in another language, can be a blank too."""
    text = passage.text[:400]
    return bool(_BLANK.fullmatch(text) or _LABELLED_BLANKS.fullmatch(text))


def prepare(spec: Spec, pairs: Sequence[tuple[Eval, Criterion]]) -> list[Sample]:
    spec_words = words.split(_REFERENCE.sub(" ", spec.text))
    spec_runs, spec_terms = set(words.runs(spec_words)), words.terms(spec_words)
    texts = [
        [(p, words.split(_REFERENCE.sub(" ", p.text))) for p in each.passages if not is_blank(p)]
        for each, _ in pairs
    ]
    uses = Counter(run for text in texts for run in {run for _, split in text for run in words.runs(split)})
    common = {run for run, count in uses.items() if count >= (3 if len(pairs) > 2 else 2)}
    prepared = []
    for (each, criterion), text in zip(pairs, texts, strict=True):
        repeated = _boilerplate([split for _, split in text], common, criterion)
        statements = []
        for (passage, split), marks in zip(text, repeated, strict=True):
            from_spec = _found_in(spec_runs, split)
            # A quotation may be dense, but it is the spec's own sentence.
            is_quotation = sum(from_spec) >= 0.4 * len(split)
            stuffed = [False] * len(split) if is_quotation else list(_stuffed(passage, split, spec_terms))
            statements.append(Statement(passage, split, from_spec, marks, stuffed))
        prepared.append(Sample(each, criterion, statements, spec_terms))
    return prepared


def _found_in(known: set[int], split: Sequence[str]) -> list[bool]:
    return words.covered((run in known for run in words.runs(split)), len(split))


def _boilerplate(text: Sequence[Sequence[str]], common: set[int], criterion: Criterion) -> list[list[bool]]:
    """A pattern that is about the criterion is no boilerplate: like criteria may have like evals."""
    marks = [_found_in(common, split) for split in text]
    pattern = words.specific(chain.from_iterable(map(compress, text, marks)))
    asked = words.topic(criterion.text)
    is_apt = words.share(asked, pattern) >= 0.5 and len(asked & pattern) >= 3
    return [[False] * len(split) for split in text] if is_apt else marks


def _stuffed(passage: Passage, split: Sequence[str], spec_terms: set[str]) -> Iterator[bool]:
    glue = sum(word in words.FUNCTION_WORDS for word in split)
    # A sentence may list many fields; a string of keywords has no sentence around it.
    has_sentence = passage.text.count(",") >= 4 and glue >= max(3, len(split) / 6)
    is_bare = len(split) >= _KEYWORD_STATEMENT and glue < len(split) / (5 if len(split) >= 15 else 8)
    if is_bare and not has_sentence and words.share(words.terms(split), spec_terms) >= 0.9:
        yield from [True] * len(split)
        return
    for is_function, group in groupby(split, words.FUNCTION_WORDS.__contains__):
        run = list(group)
        is_long = not is_function and not has_sentence and sum(map(str.isalpha, run)) >= _KEYWORD_RUN
        yield from [is_long and words.share(words.terms(run), spec_terms) >= 0.8] * len(run)
