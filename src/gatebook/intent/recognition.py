"""What finding specs has to read files for. A file that cannot be read is reported when it is scored."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gatebook.formats.errors import Unreadable
from gatebook.git.tree import Tree
from gatebook.intent.reading import spec
from gatebook.intent.reading.evals import Names
from gatebook.intent.reading.spec import Spec

_OUR_LABELS = re.compile(r"observable\s+success|would\s+fail\s+if", re.IGNORECASE)


def has_intent_evals(tree: Tree, spec_path: str, evals: Sequence[str]) -> bool:
    """One of them has our labels, or is named after a criterion."""
    if any(_OUR_LABELS.search(_text(tree, path)) for path in evals):
        return True
    return any(map(Names(_spec(tree, spec_path).criteria).criterion, evals))


def is_finished(tree: Tree, spec_path: str) -> bool:
    return _spec(tree, spec_path).is_finished


def filling_gaps(tree: Tree, spec_path: str, own: Sequence[str], spare: Sequence[str]) -> tuple[str, ...]:
    """The first spare eval for each scenario that has none. Only names count: positions shift in a merge."""
    criteria = _spec(tree, spec_path).criteria
    covered = set(map(Names(criteria).criterion, own))
    by_name = Names([replace(c, aliases=c.aliases[:1]) for c in criteria if c.title and c not in covered])
    found = {by_name.criterion(path): path for path in reversed(spare)}
    return tuple(sorted(path for criterion, path in found.items() if criterion))


def _spec(tree: Tree, path: str) -> Spec:
    return spec.read(path, _text(tree, path))


def _text(tree: Tree, path: str) -> str:
    try:
        return tree.text(path)
    except Unreadable:
        return ""
