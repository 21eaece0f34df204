"""Turning text into the terms that texts are compared by, with the English word lists that this needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import snowballstemmer

_FUNCTION_WORD_LIST = """
a about above across after again against all along already also although always am among an and another any
anyone anything anywhere are around as at away back be because been before being below beside between both but
by can cannot cant could did didnt do does doesnt doing done dont down during each either else etc even ever
every everyone everything for from given had has have having he her here him his how i if in inside instead
into is isnt it its itself just least less may me might more most much must my neither never no none nor not
nothing now of off on once only onto or other others our out over own per rather same shall she should since
so some someone something still such than that the their them themselves then there these they this those
though through to too under unless until up upon us very via was we were what whatever when whenever where
whether which while who whom whose why will with within without wont would yet you your
"""

# Words that fit any feature, and so say nothing about this one.
_GENERIC_LIST = """
ability able above ac accept acceptable acceptance accordance according accordingly accurate achieve act
action actual adequate align anti app application appropriate area aspect bad basically behave behavior
behaviour break broken bug capability careful case catch check clear complete completely comply condition
confirm conform consistent correct correctly cover criteria criterion defect define deliver demonstrate
describe description design desire deviate deviation differ different edge effective efficient encounter end
ensure error eval everything exactly exercise expect expectation experience fail failure fault feature feel
find fine flow fulfil fulfill fully function functional functionality general generally get give glitch go
good great handle happen happy high implement implementation improper incorrect incorrectly indeed inspect
intend intent intuitive issue kind like look make manner match meet met mistake need nice normal normally
notice observable observe occur ok okay operate operation otherwise outcome overall part pass pattern people
perform person please pleased point poor possible problem process produce proper properly provide quality
reasonable regress regression relevant reliable reliably require requirement respond result right robust run
satisfaction satisfactory satisfied satisfy scenario seamless seamlessly see seem situation smooth smoothly
solid spec specification specified stakeholder standard state step succeed success successful successfully
suitable suppose sure system take test thing trouble true try typical unexpected unexpectedly unhappy untrue
use user valid validate value various verify violate want way well whole work wrong
"""

# Words that pass judgment where an eval should report what is seen.
_JUDGING_LIST = """
acceptable accurate accurately adequate adequately appropriate appropriately awkward badly clear clearly
comfortable confidence confident confusing convenient correct correctly decent dependable difficult difficulty
easily easy effective effectively efficient efficiently effortless expectations expected fair fairly fine
friction friendly frustrating frustration good graceful gracefully handled hassle helpful improved inadequate
inappropriate incorrect incorrectly informative intended intuitive logical managed meaningful natural nice
nicely optimal overlooked painless pleasant polished poor poorly predictable proper properly reasonable
reasonably reassured reassuring relevant reliable reliably responsive robust satisfactory satisfied satisfying
seamless seamlessly sensible sensibly smooth smoothly straightforward sufficient suitable suitably timely
trust trustworthy unclear unhelpful unreliable usable useful well works
"""

# Words that pad a sentence and show nothing.
_PADDING_LIST = """
accordingly amount applicable available best circumstance company context data deal dealt detail enough
feedback going guidance impossible information informed interface job keep know level line logic manage
matter mechanism messaging necessary needed occasion option overall place policy practice present purpose
receive sense show speed stay support tell time treat unable understand usual
"""

# Each line counts as one word, so that a plain paraphrase still matches. Irregular forms are here too.
_SYNONYM_LIST = """
show shown display appear visible render
hide hid hidden conceal invisible
delete remove erase discard wipe purge
refuse reject deny decline
send sent
email mail inbox
notify notification alert
duplicate twice double
start begin began begun launch
stop halt abort
change edit modify alter
keep kept retain preserve
lose lost loss
choose chose chosen pick select
buy bought purchase
pay paid payment
customer shopper buyer
allow permit let
fast quick quickly
immediate immediately instant instantly
silent silently quiet quietly
write wrote written
overwrite overwrote overwritten clobber rewrite rewrote rewritten
timer clock countdown
reset restart
reveal leak expose disclose
crash outage
build built
tell told inform
say said
take took taken
give gave
see saw seen
get got
go goes went gone
make made
run ran
find found
break broke
hold held
leave left
child children
photo picture image
large big huge
old older oldest
1 one
2 two
3 three
4 four
5 five
6 six
7 seven
8 eight
9 nine
10 ten
12 twelve
15 fifteen
20 twenty
30 thirty
50 fifty
60 sixty
cost price fee charge
postpone defer delay
"""

# Common in other languages that use the Latin alphabet, and not words in English.
_FOREIGN_LIST = """
aber adalah akan als att auch auf aus avec avoir bei bir ce cette che cho com como con cua cuando da dan dann
dans dari das de debe dei del della dem den dengan der des det deve di doit du een ein eine einem einen einer
el elle em en er es est esta et ett fur gli het ich icin ike ikke il ile inte ist ja je jest kann keine khong
la las le les lo lorsque los mit muss na nach nao nicht nie niet och oder og os ou para pas por pour puede
quand quando que qui se sem ser sich sie sin sind sobre som sont su sur tidak um uma un una und une uno untuk
van ve vom von voor wenn werden wird wordt yang zu zum zur
"""

_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile(r"['\u2019]s\b|['\u2019]")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")
_STEMMER = snowballstemmer.stemmer("english")
# Cutting stems short joins "reproduce" to "reproducible", which the stemmer leaves apart.
_STEM_LENGTH = 7
_QUOTE_LENGTH = 110
# So many words in a row, found elsewhere too, were copied.
_NGRAM = 4
FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())
_FOREIGN = frozenset(_FOREIGN_LIST.split())
# Spec tools keep these in English whatever the language around them.
_KEYWORDS = frozenset({"given", "when", "then", "and", "shall", "if", "while", "where", "must"})
JUDGING = frozenset(_JUDGING_LIST.split())
_ENGLISH = (
    FUNCTION_WORDS.union(_GENERIC_LIST.split(), _SYNONYM_LIST.split())
    - _KEYWORDS
    - {"via", "per", "email", "mail"}
)


def _stem(word: str) -> str:
    return str(_STEMMER.stemWord(word[:30]))[:_STEM_LENGTH] if word.isalpha() else word


_SYNONYM_STEMS = {
    _stem(word): _stem(row.split()[0]) for row in _SYNONYM_LIST.split("\n") for word in row.split()
}


@lru_cache(maxsize=100_000)
def term(word: str) -> str:
    stem = _stem(word)
    return _SYNONYM_STEMS.get(stem, stem)


GENERIC = frozenset(term(word) for word in _GENERIC_LIST.split())
PADDING = frozenset(map(term, (*_PADDING_LIST.split(), *JUDGING)))


def split(text: str) -> list[str]:
    return _WORD.findall(_APOSTROPHE.sub("", text.lower()))


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and (len(word) > 1 or not word.isascii() or word.isdigit())


def terms(words: Iterable[str]) -> set[str]:
    return {term(word) for word in words if is_content(word)}


def specific(words: Iterable[str]) -> set[str]:
    return terms(words) - GENERIC


def topic(text: str) -> set[str]:
    """Return the text's specific terms, or all of its terms where none is specific."""
    every = terms(split(text))
    return every - GENERIC or every


def share(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0


def weight(terms: set[str]) -> float:
    """Return the number of terms. A generic one counts half, as "valid" matters where a spec uses it."""
    return len(terms) - len(terms & GENERIC) / 2


def ngram_hashes(words: Sequence[str]) -> Iterator[int]:
    return map(hash, zip(*(words[start:] for start in range(_NGRAM)), strict=False))


def ngram_coverage(hits: Iterable[bool], length: int) -> list[bool]:
    """Return, for each word, whether it lies in an n-gram that was found elsewhere."""
    marks = [False] * length
    for start, is_hit in enumerate(hits):
        if is_hit:
            marks[start : start + _NGRAM] = [True] * _NGRAM
    return marks


def is_foreign(text: str) -> bool:
    """Return whether the text shows signs of another language. Terse English shows none."""
    words = [word for word in split(re.sub(r"`[^`]*`", " ", text)) if not word.isdigit()]
    letters = sum(map(len, words))
    if sum(len(word) for word in words if max(word) > "\u036f") > 0.3 * letters:
        return True
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return foreign > max(english_word_count(words), 2, 0.08 * len(words))


def lacks_english(text: str, least: int = 15) -> bool:
    """Return whether a long text has hardly any common English words, as in a language with no list here."""
    words = [
        word for word in split(re.sub(r"`[^`]*`|\bTHE\b", " ", text)) if len(word) > 2 and word.isalpha()
    ]
    return len(words) >= least and sum(word in _ENGLISH for word in words) < 0.08 * len(words)


def english_word_count(words: Iterable[str]) -> int:
    return sum(len(word) > 1 and word in FUNCTION_WORDS and word not in _KEYWORDS for word in words)


def quote(text: str) -> str:
    if len(text) > _QUOTE_LENGTH:
        text = text[:_QUOTE_LENGTH].rsplit(" ", 1)[0].rstrip(",;:") + "\u2026"
    if text.count("`") % 2:
        text = text.replace("`", "")
    return '"' + text.strip(" .").replace('"', "'") + '"'
