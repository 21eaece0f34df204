"""The format of `calibration/panel.yaml`, which people may write by hand."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import yaml

from gatebook.formats import yaml as reader
from gatebook.formats.errors import Cause, Unreadable
from gatebook.formats.text import quoted

STRICTNESS, LENIENCY, GROUND_TRUTH, RED_TEAM = MANDATES = "strictness", "leniency", "ground-truth", "red-team"
PASS, OBJECT = "pass", "object"

_MANDATES = {mandate.replace("-", ""): mandate for mandate in MANDATES}
_VERDICTS = {PASS: PASS, OBJECT: OBJECT, "fail": OBJECT}
_TRUTHS = {"true": "true", "yes": "true", "false": "false", "no": "false"}
_PANEL_KEYS = "rubric", "model_made", "reviewers"
_OPINION_KEYS = "verdict", "objections"
_REVIEWER_KEYS = ("mandate", "model", "name", "review", *_OPINION_KEYS)
_SHAPE = "Give `rubric` and `reviewers`, each with `mandate`, `name` or `model`, `verdict` and `review`."


@dataclass(frozen=True)
class Reviewer:
    mandate: str
    name: str
    is_model: bool
    verdict: str
    review: str
    objections: tuple[str, ...] = ()
    line: int | None = None

    @property
    def objects(self) -> bool:
        return self.verdict != PASS or bool(self.objections)


@dataclass(frozen=True)
class Panel:
    # The rubric's blob id, or its start.
    rubric: str
    is_model_made: bool
    reviewers: tuple[Reviewer, ...]


def parse(text: str) -> Panel:
    """Raises Unreadable, with the line."""
    document = reader.load(text)
    top = _Fields(document, document.root, "the file", _PANEL_KEYS + _OPINION_KEYS)
    if stray := next((key for key in _OPINION_KEYS if top.node(key)), None):
        raise top.fault(stray, "belongs to a reviewer", "Indent it under the reviewer whose it is.")
    if not re.fullmatch(r"[0-9a-f]{7,64}", rubric := top.text("rubric").lower()):
        hint = "Write what `git hash-object` prints for evaluator.md."
        raise top.fault("rubric", f"must be the rubric's blob id, not {quoted(rubric)}", hint)
    if not isinstance(listed := top.node("reviewers"), yaml.SequenceNode):
        raise top.fault("reviewers", "must be a list" if listed else "is missing")
    reviewers = tuple(_reviewer(_Fields(document, n, "a reviewer", _REVIEWER_KEYS)) for n in listed.value)
    is_said = top.node("model_made") is not None and top.word("model_made", _TRUTHS) == "true"
    return Panel(rubric, is_said or any(reviewer.is_model for reviewer in reviewers), reviewers)


def as_data(panel: Panel) -> dict[str, object]:
    reviewers = [
        {"mandate": each.mandate, "model" if each.is_model else "name": each.name}
        | {"verdict": each.verdict, "review": each.review}
        | ({"objections": list(each.objections)} if each.objections else {})
        for each in panel.reviewers
    ]
    return {"rubric": panel.rubric, "model_made": panel.is_model_made, "reviewers": reviewers}


def _reviewer(fields: "_Fields") -> Reviewer:
    mandate, is_model = fields.word("mandate", _MANDATES), fields.node("model") is not None
    name, verdict = fields.text("model" if is_model else "name"), fields.word("verdict", _VERDICTS)
    objections = fields.texts("objections")
    return Reviewer(mandate, name, is_model, verdict, fields.text("review"), objections, fields.line)


def _folded(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())


class _Fields:
    """One mapping. Values are read as they were typed, since a blob id may look like a number."""

    def __init__(self, document: reader.Document, node: yaml.Node | None, what: str, keys: tuple[str, ...]):
        self._document, self.line = document, document.line_of(node) if node else 1
        if not isinstance(node, yaml.MappingNode):
            raise Unreadable(Cause.SYNTAX, f"{what} must hold `key: value` fields", _SHAPE, self.line)
        known = {_folded(key): key for key in keys}
        self._pairs: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for typed, pair in document.pairs(node).items():
            key, line = known.get(_folded(typed)), document.line_of(pair[0])
            # Other fields are allowed, but a misspelt `objections` must not hide what it holds.
            if key is None and (near := get_close_matches(typed.lower(), keys, 1, 0.9)):
                raise Unreadable(Cause.SYNTAX, f"{quoted(typed)} is not a field", f"Write `{near[0]}`.", line)
            if key and self._pairs.setdefault(key, pair) is not pair:
                raise Unreadable(Cause.DUPLICATE_KEY, f"`{key}` is given twice", "Keep one of the two.", line)

    def node(self, key: str) -> yaml.Node | None:
        node = self._pairs[key][1] if key in self._pairs else None
        return None if node is None or node.tag == f"{reader.TAG}null" else node

    def text(self, key: str) -> str:
        if (node := self.node(key)) is not None and not isinstance(node, yaml.ScalarNode):
            raise self.fault(key, "must be text", "Put the whole value in quotes.")
        if node is None or not node.value.strip():
            raise self.fault(key, "is missing")
        return str(node.value).strip()

    def texts(self, key: str) -> tuple[str, ...]:
        node = self.node(key)
        items = [] if node is None else node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise self.fault(key, "must be a list of texts", "Put each item in quotes.")
        return tuple(item.value.strip() for item in items if _folded(item.value) not in ("", "none"))

    def word(self, key: str, words: Mapping[str, str]) -> str:
        if word := words.get(_folded(typed := self.text(key))):
            return word
        allowed = " or ".join(f"`{word}`" for word in dict.fromkeys(words.values()))
        raise self.fault(key, f"cannot be {quoted(typed)}", f"Write {allowed}.")

    def fault(self, key: str, cause: str, hint: str = _SHAPE) -> Unreadable:
        line = self._document.line_of(self._pairs[key][0]) if key in self._pairs else self.line
        return Unreadable(Cause.SYNTAX, f"`{key}` {cause}", hint, line)
