"""A spec's `amends` entries, and the behaviours that they name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from gatebook.git import paths
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words
from gatebook.intent.system.behaviours import Behaviour, without_provenance
from gatebook.intent.system.layout import SystemSpec

# The share of the shorter text's terms that the longer one must have.
_OVERLAP = 0.6
_SHAPE = "it needs `section`, `behavior` and `change`"


@dataclass(frozen=True)
class Amendment:
    """A behaviour that a spec changes. With a `problem`, it is an entry that names none, as written."""

    section: str
    text: str
    change: str
    # Where the behaviour stands, or else the entry.
    path: str
    line: int
    # The entry's line in the spec.
    declared_at: int
    behaviour: Behaviour | None = None
    problem: str = ""


def find(spec: Spec, system: SystemSpec) -> Iterator[Amendment]:
    for entry in _entries(spec):
        if entry.problem:
            yield entry
        elif named := _named(entry, system):
            for each in named:
                yield Amendment(
                    each.section, each.text, entry.change, each.path, each.line, entry.declared_at, each
                )
        else:
            yield replace(entry, problem=_problem(entry, system))


def _entries(spec: Spec) -> Iterator[Amendment]:
    value = spec.header.get("amends")
    if not value or (isinstance(value, str) and value.strip().lower() in ("none", "n/a")):
        return
    for position, entry in enumerate(value if isinstance(value, list) else [value]):
        line = spec.header_line("amends", position)
        if not isinstance(entry, dict):
            if _text(entry) or isinstance(entry, list):
                yield Amendment("", _text(entry), "", spec.path, line, line, problem=_SHAPE)
            continue
        fields = {str(key).lower(): _text(each) for key, each in entry.items()}
        section, text = fields.get("section", ""), fields.get("behavior") or fields.get("behaviour", "")
        # A template's blank entry declares nothing.
        if any(entry.values()):
            problem = "" if text else _SHAPE
            yield Amendment(section, text, fields.get("change", ""), spec.path, line, line, problem=problem)


def _text(value: object) -> str:
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


@lru_cache(maxsize=10_000)
def _title(heading: str) -> list[str]:
    return words.split(re.sub(r"^[#\s]*(?:\d+(?:\.\d+)*[.)]? )?", "", heading).replace("&", " and "))


@lru_cache(maxsize=10_000)
def _is_under(section: str, headings: tuple[str, ...]) -> bool:
    titles = [_title(heading) for heading in headings]
    steps = re.split(r" ?[>/\u203a] ?", section)
    return not section or _title(section) in titles or all(_title(step) in titles for step in steps)


def _named(entry: Amendment, system: SystemSpec) -> list[Behaviour]:
    every = (each for page in system.pages for each in page.behaviours)
    return _closest(entry.text, [each for each in every if _is_under(entry.section, each.headings)])


def _closest(text: str, candidates: Sequence[Behaviour]) -> list[Behaviour]:
    """Only the best match: an entry must not excuse a neighbour that is worded alike."""
    wanted = words.terms(words.split(without_provenance(text)))
    ranked = []
    for each in candidates:
        shared = wanted & each.terms
        if shared and len(shared) >= _OVERLAP * min(len(wanted), len(each.terms)):
            ranked.append(((len(shared), -len(each.terms)), each))
    best = max((rank for rank, _ in ranked), default=None)
    return [each for rank, each in ranked if rank == best]


def _problem(entry: Amendment, system: SystemSpec) -> str:
    if not system.inputs:
        return "there is no `SYSTEM-SPEC.md`"
    every = [each for page in system.pages for each in page.behaviours]
    titles = [_title(heading) for page in system.pages for heading in page.headings]
    section = words.quote(entry.section)
    names = [paths.name(page.path) for page in system.pages]
    searched = f"`{names[0]}`" if len(names) == 1 else "the system spec"
    if _title(entry.section) in titles or any(_is_under(entry.section, each.headings) for each in every):
        problem = f"{section if entry.section else searched} has no such behaviour"
    else:
        problem = f"{searched} has no section {section}"
    elsewhere = _closest(entry.text, every)
    return problem + (f" (one like it is under {words.quote(elsewhere[0].section)})" if elsewhere else "")
