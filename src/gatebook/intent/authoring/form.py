"""An eval's text as three parts that can be replaced one at a time, keeping the rest as it was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from gatebook.intent.reading import evals
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.evals import Part

LABELS = {
    Part.SUCCESS: "Observable success",
    Part.CAUGHT: "Anti-patterns this catches",
    Part.FAILURE: "Would fail if",
}
_LABEL = re.compile(
    r"^(?:#{1,6} |[-*] )?[*_]{0,2}(?:(?P<success>observable success)"
    r"|(?P<caught>anti-?patterns?(?: this catches| caught)?)|(?P<failure>would fail if))"
    r"[*_]{0,2}(?::[*_]{0,2}|$)",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE = re.compile(r"(?:---\n(?s:.*?)\n---\n)?(?:\s*#{1,6} .*)?")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)]) ")


@dataclass(frozen=True)
class Form:
    # The title, and whatever else stands before the first part.
    opening: str
    parts: dict[Part, str]

    @classmethod
    def blank(cls, criterion: Criterion) -> Self:
        return cls(f"# {criterion.title or criterion.label}", {})

    @classmethod
    def of(cls, text: str) -> Self:
        labels = list(_LABEL.finditer(text))
        starts = [*(label.start() for label in labels), len(text)]
        opening = text[: starts[0]]
        parts: dict[Part, str] = {}
        for label, end in zip(labels, starts[1:], strict=True):
            part = Part(label.lastgroup)
            parts[part] = f"{parts.get(part, '')}\n\n{text[label.end() : end].strip()}".strip()
        if Part.SUCCESS not in parts:
            title = _TITLE.match(opening)
            cut = title.end() if title else 0
            opening, parts[Part.SUCCESS] = opening[:cut], opening[cut:].strip()
        return cls(opening.strip(), parts)

    def answered(self, part: Part, lines: Sequence[str]) -> Self:
        """The outcome is prose. In the other parts, each of several lines is an item of a list."""
        label = _LABEL.search(typed := "\n".join(lines))
        if label:  # a pasted eval, which says itself what goes where
            lead = self.of(typed[: label.start()]).parts[Part.SUCCESS]
            pasted = {each: body for each, body in self.of(typed[label.start() :]).parts.items() if body}
            return replace(self, parts=self.parts | ({part: lead} if lead else {}) | pasted)
        if part is not Part.SUCCESS and len(lines) > 1 and not any(map(_BULLET.match, lines)):
            typed = "\n".join(map(_item, lines))
        return replace(self, parts=self.parts | {part: typed})

    def extended(self, part: Part, lines: Sequence[str]) -> Self:
        current = self.parts.get(part)
        if not current or not lines:
            return self.answered(part, lines) if lines else self
        every = [current, *lines]
        return replace(
            self, parts=self.parts | {part: "\n".join(every if part is Part.SUCCESS else map(_item, every))}
        )

    def text(self, with_blanks: bool = False) -> str:
        blocks = [self.opening]
        for part, label in LABELS.items():
            body = self.parts.get(part, "")
            if body or with_blanks:
                gap = "\n" if _BULLET.match(body) or body.startswith(("```", "|")) else " "
                blocks.append(f"**{label}:**{gap}{body}")
        return "\n\n".join(filter(None, blocks)) + "\n"


def _item(text: str) -> str:
    return text if _BULLET.match(text) else "- " + text.replace("\n", "\n  ")


def without_blanks(text: str) -> str:
    """Drops each label that the author left with nothing after it."""
    for label in LABELS.values():
        text = re.sub(rf"(?m)^\*\*{label}:\*\*\s*(?:\Z|^(?={_LABEL.pattern}))", "", text, flags=re.IGNORECASE)
    return text.strip() + "\n"


def says_something(text: str) -> bool:
    """False for a form that nobody filled in."""
    return bool(evals.read("", text).passages)
