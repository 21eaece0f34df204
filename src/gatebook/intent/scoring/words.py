"""Text to words, and words to the terms that texts are compared by."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import snowballstemmer

from gatebook.intent.scoring import vocabulary

_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile(r"['\u2019]s\b|['\u2019]")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_STEMMER = snowballstemmer.stemmer("english")
# Cutting stems short joins "reproduce" to "reproducible", which the stemmer leaves apart.
_STEM_LENGTH = 7
_QUOTE_LENGTH = 110
# So many words in a row, found elsewhere too, were copied.
RUN = 4
FUNCTION_WORDS = frozenset(vocabulary.FUNCTION_WORDS.split())
_FOREIGN = frozenset(vocabulary.FOREIGN_FUNCTION_WORDS.split())
# Spec tools keep these in English whatever the language around them.
_KEYWORDS = frozenset({"given", "when", "then", "and", "shall", "if", "while", "where", "must"})


def split(text: str) -> list[str]:
    return _WORD.findall(_APOSTROPHE.sub("", text.lower()))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def _stem(word: str) -> str:
    return str(_STEMMER.stemWord(word[:30]))[:_STEM_LENGTH] if word.isalpha() else word


_SAME = {
    _stem(word): _stem(row.split()[0]) for row in vocabulary.SYNONYMS.split("\n") for word in row.split()
}


@lru_cache(maxsize=100_000)
def term(word: str) -> str:
    stem = _stem(word)
    return _SAME.get(stem, stem)


GENERIC = frozenset(term(word) for word in vocabulary.GENERIC.split())
JUDGING = frozenset(vocabulary.JUDGING.split())
PADDING = frozenset(map(term, (*vocabulary.PADDING.split(), *JUDGING)))
_ENGLISH = (
    FUNCTION_WORDS.union(vocabulary.GENERIC.split(), vocabulary.SYNONYMS.split())
    - _KEYWORDS
    - {"via", "per", "email", "mail"}
)


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and (len(word) > 1 or not word.isascii() or word.isdigit())


def terms(words: Iterable[str]) -> set[str]:
    return {term(word) for word in words if is_content(word)}


def specific(words: Iterable[str]) -> set[str]:
    return terms(words) - GENERIC


def topic(text: str) -> set[str]:
    """What a text is about; all of its terms, where none is specific."""
    every = terms(split(text))
    return every - GENERIC or every


def share(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0


def weight(terms: set[str]) -> float:
    """A generic term counts half: "wrong" and "valid" matter where a spec uses them."""
    return len(terms) - len(terms & GENERIC) / 2


def runs(words: Sequence[str]) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(RUN)), strict=False))


def covered(hits: Iterable[bool], length: int) -> list[bool]:
    """Which words lie in a run that was found elsewhere."""
    marks = [False] * length
    for start, is_hit in enumerate(hits):
        if is_hit:
            marks[start : start + RUN] = [True] * RUN
    return marks


def is_foreign(text: str) -> bool:
    """Takes signs of another language: terse English is English too."""
    words = [word for word in split(re.sub(r"`[^`]*`", " ", text)) if not word.isdigit()]
    letters = sum(map(len, words))
    if sum(len(word) for word in words if max(word) > "\u036f") > 0.3 * letters:
        return True
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign > max(english_signs(words), 2, 0.08 * len(words))


def lacks_english(text: str, least: int = 15) -> bool:
    """For the languages that we have no list of: a fair stretch of text with none of the commonest words."""
    words = [
        word for word in split(re.sub(r"`[^`]*`|\bTHE\b", " ", text)) if len(word) > 2 and word.isalpha()
    ]
    return len(words) >= least and sum(word in _ENGLISH for word in words) < 0.08 * len(words)


def english_signs(words: Iterable[str]) -> int:
    return sum(len(word) > 1 and word in FUNCTION_WORDS and word not in _KEYWORDS for word in words)


def quote(text: str) -> str:
    if len(text) > _QUOTE_LENGTH:
        text = text[:_QUOTE_LENGTH].rsplit(" ", 1)[0].rstrip(",;:") + "\u2026"
    if text.count("`") % 2:
        text = text.replace("`", "")
    return '"' + text.strip(" .").replace('"', "'") + '"'
