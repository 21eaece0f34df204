"""What tells one spec from another, and one criterion from another that has its id."""

from collections import defaultdict
from collections.abc import Iterable

from gatebook.engine import identity
from gatebook.engine.identity import Identity, Terms, text_of, word_pairs
from gatebook.git.tree import Tree
from gatebook.intent import folders, material
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words


def of_spec(tree: Tree, subject: str) -> Identity:
    folder = folders.look(tree, subject)
    spec = material.read_spec(tree, folder.spec) if folder.spec else None
    criteria = spec.criteria if isinstance(spec, Spec) else ()
    parts = {name: _terms(each.text) for alike in by_id(criteria).values() for name, each in alike.items()}
    texts = {
        "spec": word_pairs(text_of(tree, filter(None, [folder.spec]))),
        "criteria": frozenset().union(*parts.values()),
        "evals": word_pairs(text_of(tree, folder.evals)),
    }
    return Identity(texts, parts)


def by_id(criteria: Iterable[Criterion]) -> dict[str, dict[str, Criterion]]:
    """Return the criteria that have each id, by their names as parts: `2`, then `2#1` if it is repeated."""
    found: dict[str, dict[str, Criterion]] = defaultdict(dict)
    for criterion in criteria:
        alike = found[criterion.id]
        alike[f"{criterion.id}#{len(alike)}" if alike else criterion.id] = criterion
    return found


def _terms(text: str) -> Terms:
    return frozenset(words.topic(" ".join(identity.words(text))))
