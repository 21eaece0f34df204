"""Older specs' evals that expect a behaviour which is now being amended."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gatebook.formats.errors import Unreadable
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.intent import folders
from gatebook.intent.reading import evals, spec
from gatebook.intent.reading.evals import Eval
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words
from gatebook.intent.system import behaviours, clashes
from gatebook.intent.system.amends import Amendment
from gatebook.intent.system.behaviours import Behaviour
from gatebook.intent.system.layout import Page
from gatebook.intent.system.once import once_per_tree

# The share of a behaviour's terms that one paragraph of an eval must have; less in its own spec.
_OVERLAP, _OVERLAP_AT_SOURCE = 0.8, 0.6


@dataclass(frozen=True)
class Signal:
    spec_id: str
    path: str
    line: int
    amendment: Amendment


@dataclass(frozen=True)
class _Outcome:
    spec: Spec
    eval: Eval
    line: int
    terms: set[str]


def find(tree: Tree, spec_dir: str, amending: Spec, amended: Sequence[Amendment]) -> Iterator[Signal]:
    for amendment in amended:
        behaviour = amendment.behaviour
        if not behaviour or behaviour.is_from(amending):
            continue
        known = _expecting(tree, spec_dir)
        if behaviour not in known:
            known[behaviour] = list(_evals_of(behaviour, _outcomes(tree, spec_dir)))
        for each in known[behaviour]:
            is_older = behaviour.is_from(each.spec) or not _is_newer(each.spec, amending)
            if is_older and each.spec.path != amending.path:
                yield Signal(behaviours.name(each.spec), each.eval.path, each.line, amendment)


@once_per_tree
def _expecting(tree: Tree, spec_dir: str) -> dict[Behaviour, list[_Outcome]]:
    """Filled as behaviours are asked for."""
    return {}


def _evals_of(behaviour: Behaviour, outcomes: Sequence[_Outcome]) -> Iterator[_Outcome]:
    wanted, page = _terms(behaviour.text), Page(behaviour.path, [behaviour])
    seen = set()
    for each in outcomes:
        share = words.share(wanted, each.terms)
        is_about_it = share >= _OVERLAP or (share >= _OVERLAP_AT_SOURCE and behaviour.is_from(each.spec))
        if is_about_it and each.eval.path not in seen:
            seen.add(each.eval.path)
            # One that contradicts the old behaviour has been brought up to date.
            if not clashes.find(each.eval, [page]):
                yield each


def _terms(text: str) -> set[str]:
    """Without numbers, since an eval tries values on either side of a limit."""
    return {term for term in words.terms(words.split(text)) if not term.isdigit()}


def _is_newer(one: Spec, other: Spec) -> bool:
    ours, theirs = (re.match(r"\D{0,10}(\d{1,9})", behaviours.name(each)) for each in (one, other))
    return bool(ours and theirs and int(ours[1]) > int(theirs[1]))


@once_per_tree
def _outcomes(tree: Tree, spec_dir: str) -> list[_Outcome]:
    """A file that cannot be read is reported with its own spec."""
    found = []
    for path in folders.subjects(Change.of_tree(tree), spec_dir):
        folder = folders.look(tree, path)
        if not (folder.spec and folder.evals):
            continue
        with suppress(Unreadable):
            owner = spec.read(folder.spec, tree.text(folder.spec))
            for eval_path in folder.evals:
                with suppress(Unreadable):
                    each = evals.read(eval_path, tree.text(eval_path))
                    found += [_Outcome(owner, each, p.line, _terms(p.text)) for p in clashes.outcome(each)]
    return found
