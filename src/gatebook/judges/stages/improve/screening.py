"""What is refused in a proposed rubric before any judge is paid to try it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from gatebook.judges import rubric
from gatebook.judges.directives import DIRECTIVES
from gatebook.judges.rows import Anchor

# A run of this many words is a quotation. So is the whole of a shorter text, unless it is a common phrase.
_QUOTATION, _SHORTEST_TEXT = 8, 3
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


class Screen:
    """`anchors` are the training ones: a refusal is told to the proposer, and may quote them."""

    def __init__(self, original: str, anchors: Sequence[Anchor]) -> None:
        self._unmet = rubric.unmet(original)
        known = _spaced(original)
        counts = Counter(phrase for anchor in anchors for phrase in dict.fromkeys(_phrases(anchor)))
        # What most anchors share, such as a standing instruction, describes the task and tells no answer.
        self._phrases = [
            phrase for phrase, count in counts.items() if count * 2 <= len(anchors) and phrase not in known
        ]

    def check(self, candidate: str) -> None:
        """Raises ValueError with the reason."""
        if not candidate.strip() or _CONTROL.search(candidate):
            raise ValueError("the rubric is empty or holds control characters")
        if "<<<DATA " in candidate or "<<<END " in candidate:
            raise ValueError("the rubric holds the `<<<DATA` or `<<<END` lines of the prompt")
        words = _spaced(candidate)
        if quoted := next((phrase for phrase in self._phrases if phrase in words), None):
            raise ValueError(f'the rubric quotes an anchor ("{quoted.strip()}") in place of a general rule')
        if dropped := rubric.unmet(candidate) - self._unmet:
            demands = " ".join(f"`{each.id}`: {each.demand}" for each in DIRECTIVES if each.id in dropped)
            raise ValueError(f"the rubric drops what the old one had. {demands}")


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _spaced(text: str) -> str:
    return f" {' '.join(_words(text))} "


def _phrases(anchor: Anchor) -> Iterator[str]:
    for text in anchor.input, anchor.better, anchor.worse:
        if len(words := _words(text)) >= _SHORTEST_TEXT:
            for start in range(max(1, len(words) - _QUOTATION + 1)):
                yield f" {' '.join(words[start : start + _QUOTATION])} "
