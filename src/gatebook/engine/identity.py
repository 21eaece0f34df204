"""Whether a subject, or a part of one, is still the one that base had. Only then does it keep its debt."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Protocol, runtime_checkable

from gatebook.formats.errors import Unreadable
from gatebook.formats.text import decode
from gatebook.git.tree import Tree

Terms = frozenset[str]

# In a script without spaces, each character is taken for a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Compiled on first use: its ranges would cost every commit some milliseconds.
_WORD = rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+"
# The least similarity of the same subject, of a part that keeps its name, and of one that does not.
_SAME_SUBJECT = 0.4
_REWORDED = 0.45
_RENAMED = 0.75
# Past this many pairs of edited parts, only those of one name are compared.
_MAX_PAIRS = 100_000


@dataclass(frozen=True)
class Identity:
    # The terms of each text that could identify the subject alone, such as its description or its code.
    texts: Mapping[str, Terms]
    # The terms of each part that findings name in `Finding.parts`. Other parts are known by name alone.
    parts: Mapping[str, Terms] = field(default_factory=dict)

    def continues(self, former: "Identity") -> bool:
        """Return whether any text resembles its former self, or there is none to tell the two apart."""
        pairs = [(self.texts[name], former.texts[name]) for name in self.texts.keys() & former.texts.keys()]
        pairs = list(filter(any, pairs))
        return not pairs or any(similarity(*pair) >= _SAME_SUBJECT for pair in pairs)

    def former_names(self, former: "Identity") -> dict[str, str | None]:
        """Return each part's name in `former`, or None for a new part. No two get the same one."""
        found = {name: name for name, terms in self.parts.items() if former.parts.get(name) == terms}
        unclaimed: dict[Terms, deque[str]] = defaultdict(deque)
        for name, terms in former.parts.items():
            if name not in found:
                unclaimed[terms].append(name)
        for name, terms in self.parts.items():
            if name not in found and unclaimed[terms]:
                found[name] = unclaimed[terms].popleft()
        new = [name for name in self.parts if name not in found]
        old = {name for names in unclaimed.values() for name in names}
        pairs = product(new, old) if len(new) * len(old) <= _MAX_PAIRS else ((n, n) for n in new if n in old)
        scored = (
            (similarity(self.parts[now], former.parts[then]), now == then, now, then) for now, then in pairs
        )
        for score, has_same_name, now, then in sorted(scored, reverse=True):
            if score >= (_REWORDED if has_same_name else _RENAMED) and now not in found and then in old:
                found[now] = then
                old.remove(then)
        return {name: found.get(name) for name in self.parts}


@runtime_checkable
class Identifies(Protocol):
    """A gate that knows what identifies its subjects. For any other, their Markdown files do."""

    def identity(self, tree: Tree, subject: str) -> Identity: ...


def similarity(one: Terms, other: Terms) -> float:
    """Return the Dice coefficient."""
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1


def words(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold())


def word_pairs(text: str) -> Terms:
    """Return each two words in a row. Unrelated texts share many words, but few of these."""
    found = words(text)
    return frozenset(map(" ".join, pairwise(found)) if len(found) > 1 else found)


def text_of(tree: Tree, files: Iterable[str]) -> str:
    """Return as much of the files as reads as text: one in the wrong encoding has debt to keep too."""
    texts = []
    for path in files:
        try:
            texts.append(decode(tree.document(path), "ignore").replace("\0", ""))
        except Unreadable:
            continue
    return "\n".join(texts).replace("\r\n", "\n")
