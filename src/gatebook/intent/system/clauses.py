"""Prose to clauses of plain tokens, each with the condition that it stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Clause:
    tokens: tuple[str, ...]
    condition: tuple[str, ...]
    # The sentence that it is part of, as written.
    sentence: str


def split(text: str) -> Iterator[Clause]:
    for sentence in _SENTENCE_END.split(text):
        plain = sentence[:_LONGEST_SENTENCE].lower()
        for pattern, replacement in _REWRITES:
            plain = pattern.sub(replacement, plain)
        opening = _OPENING.match(plain)
        condition = _TOKEN.findall(opening[1]) if opening else []
        for piece in _BREAK.split(plain[opening.end() :] if opening else plain):
            main, *closing = re.split(rf" (?={_CONDITIONAL})", piece, maxsplit=1)
            if tokens := _TOKEN.findall(main):
                yield Clause(tuple(tokens), (*condition, *_TOKEN.findall("".join(closing))), sentence)
