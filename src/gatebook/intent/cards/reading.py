"""A committed scorecard, ours or another tool's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from gatebook.formats import yaml
from gatebook.formats.errors import Cause, Unreadable
from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.intent.scoring.flags import Dimension

FILE_NAME = "gate-2a-eval-intent.yml"
OFFLINE_SCORER = "gatebook-offline"
MODEL_SCORER = "gatebook-model"
PASS, FAIL, OVERRIDE_PASS = "pass", "fail", "override-pass"
_AFRESH = "Correct it, or write a new scorecard with `gatebook evals score --force`."
_LARGEST = 10**6


@dataclass(frozen=True)
class Override:
    justification: str
    # What was scored when it was made. Other tools record none.
    digest: str | None


@dataclass(frozen=True)
class Card:
    path: str
    document: yaml.Document
    data: Mapping[str, object]
    scorer: str
    digest: str | None
    # Only those that are not null.
    dimensions: Mapping[Dimension, int]
    weights: Mapping[Dimension, Decimal]
    overall: Decimal
    result: str
    blocking: Sequence[object]
    conflicts: Sequence[object]
    override: Override | None

    @property
    def is_by_model(self) -> bool:
        """Other tools all score with one."""
        return self.scorer != OFFLINE_SCORER


def place(tree: Tree, folder: str) -> str:
    """Where the spec's scorecard is, in any letter case, or else where it belongs."""
    evidence = _child(tree, folder, ("evidence",))
    return _child(tree, evidence, (FILE_NAME, FILE_NAME.replace(".yml", ".yaml")))


def _child(tree: Tree, folder: str, wanted: Sequence[str]) -> str:
    names = tree.children(tree.resolve(folder) or folder)
    alike = (name for each in wanted for name in names if name.lower() == each)
    return paths.join(folder, wanted[0] if wanted[0] in names else next(alike, wanted[0]))


def exists(tree: Tree, path: str) -> bool:
    return bool(tree.kind(path) or tree.resolve(path))


def read(tree: Tree, path: str) -> Card | None:
    """None where there is no scorecard. Raises Unreadable."""
    return _Reader(yaml.load(tree.text(path))).card(path) if exists(tree, path) else None


class _Reader:
    def __init__(self, document: yaml.Document) -> None:
        self.document = document

    def card(self, path: str) -> Card:
        data = self.mapping()
        result = self.word("result").lower().replace("_", "-")
        if result not in (PASS, FAIL, OVERRIDE_PASS):
            raise self.fault("must be pass, fail or override-pass", "result")
        scorer, digest = self.word("scorer"), self.word("digest") or None
        if scorer in (OFFLINE_SCORER, MODEL_SCORER) and not digest:
            raise self.fault("is missing, and gatebook always records one", "digest")
        weighted = [each for each in Dimension if self.value("weights", each) is not None]
        return Card(
            path,
            self.document,
            data,
            scorer,
            digest,
            self.dimensions(),
            {each: self.number("weights", each) for each in weighted},
            self.number("overall"),
            result,
            self.items("flags", "blocking"),
            self.items("system_spec_conflicts"),
            self.override(digest) if result == OVERRIDE_PASS else None,
        )

    def dimensions(self) -> dict[Dimension, int]:
        self.mapping("dimensions")
        scores = {}
        for each in Dimension:
            is_optional = each in (Dimension.ANTI_PATTERNS, Dimension.JOURNEYS)
            if is_optional and self.word("dimensions", each).lower() in ("", "n/a", "null"):
                continue
            value = self.number("dimensions", each)
            if value != int(value) or not 1 <= value <= 10:
                raise self.fault("must be a whole number from 1 to 10", "dimensions", each)
            scores[each] = int(value)
        return scores

    def override(self, digest: str | None) -> Override:
        if self.word("override", "overridden").lower() != "true":
            raise self.fault("must be true where the result is override-pass", "override", "overridden")
        justification = self.value("override", "justification")
        if not (isinstance(justification, str) and justification.strip()):
            raise self.fault("must say why the override is right", "override", "justification")
        return Override(" ".join(justification.split()), self.word("override", "digest") or digest)

    def value(self, *keys: str) -> object:
        value = self.document.value
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def word(self, *keys: str) -> str:
        value = self.value(*keys)
        return "" if value is None else str(value).strip()

    def number(self, *keys: str) -> Decimal:
        try:
            if (number := Decimal(self.word(*keys))).is_finite() and number.copy_abs() < _LARGEST:
                return number
        except InvalidOperation:
            pass
        raise self.fault("must be a number", *keys)

    def mapping(self, *keys: str) -> dict[str, object]:
        value = self.value(*keys)
        if not isinstance(value, dict):
            raise self.fault("must be a mapping of keys to values", *keys)
        return value

    def items(self, *keys: str) -> list[object]:
        value = self.value(*keys)
        if not value or self.word(*keys).lower() in ("none", "n/a"):
            return []
        return value if isinstance(value, list) else [value]

    def fault(self, complaint: str, *keys: str) -> Unreadable:
        what = f"`{'.'.join(keys)}`" if keys else "the scorecard"
        return Unreadable(Cause.SYNTAX, f"{what} {complaint}", _AFRESH, self.document.line(*keys))
