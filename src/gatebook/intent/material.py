"""A spec and its evals as one tree has them, and the digest of what is scored."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.intent import rules
from gatebook.intent.folders import SpecFolder
from gatebook.intent.reading import evals, spec
from gatebook.intent.reading.evals import Eval
from gatebook.intent.reading.spec import Spec
from gatebook.model import Finding

_TICK = re.compile(r"\[[xX]\]")


@dataclass(frozen=True)
class Material:
    folder: SpecFolder
    # Empty where there is a `spec_fault`.
    spec: Spec
    spec_fault: Finding | None
    evals: Sequence[Eval]
    # Each readable eval as written, by path.
    texts: Mapping[str, str]
    unreadable: Sequence[Finding]

    @cached_property
    def digest(self) -> str:
        """A new status, a ticked box, rewrapping or a move leaves it the same. Scorecards store it."""
        scored = {
            "criteria": [(criterion.id, criterion.text) for criterion in self.spec.criteria],
            "anti_patterns": [entry.text for entry in self.spec.anti_patterns],
            "journeys": [entry.text for entry in self.spec.journeys],
            "amends": _plain(self.spec.header.get("amends") or []),
            "evals": sorted(
                (paths.name(path), " ".join(_TICK.sub("[ ]", self.texts.get(path, "")).split()))
                for path in self.folder.evals
            ),
        }
        return "sha256:" + hashlib.sha256(json.dumps(scored, sort_keys=True).encode()).hexdigest()


def read(tree: Tree, folder: SpecFolder) -> Material:
    texts, parsed, faults = {}, [], []
    for path in folder.evals:
        try:
            texts[path] = tree.text(path)
            parsed.append(evals.read(path, texts[path]))
        except Unreadable as error:
            faults.append(unreadable(path, error))
    found = read_spec(tree, folder.spec) if folder.spec else _no_spec(folder)
    if isinstance(found, Spec):
        return Material(folder, found, None, parsed, texts, faults)
    return Material(
        folder, Spec(folder.spec or paths.join(folder.path, "spec.md")), found, parsed, texts, faults
    )


def read_spec(tree: Tree, path: str) -> Spec | Finding:
    try:
        return spec.read(path, tree.text(path))
    except Unreadable as error:
        return unreadable(path, error)


def unreadable(path: str, error: Unreadable, key: str = "") -> Finding:
    return rules.UNREADABLE.finding(
        path, error.line, error.message, hint=error.hint, key=key or paths.name(path)
    )


def header_faults(each: Spec) -> list[Finding]:
    return [unreadable(each.path, each.header_fault, "frontmatter")] if each.header_fault else []


def _no_spec(folder: SpecFolder) -> Finding:
    hint = "Restore `spec.md` beside `evals/`. To retire the feature, delete its evals too."
    path = next(iter(folder.evals), folder.path)
    return rules.NO_CRITERIA.finding(path, 1, "the evals have no spec", hint=hint, key="no spec")


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, set):
        return sorted(map(str, value))
    return [_plain(each) for each in value] if isinstance(value, list) else " ".join(str(value).split())
