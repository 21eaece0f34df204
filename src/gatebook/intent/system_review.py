"""Comparing a spec and its evals with the system spec: its `amends`, conflicts and regression signals."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from gatebook.formats.errors import Unreadable
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.intent import contradictions, folders, rules, system_spec
from gatebook.intent.contradictions import Contradiction
from gatebook.intent.evals import Eval, parse_eval
from gatebook.intent.scoring import words
from gatebook.intent.settings import IntentSettings
from gatebook.intent.spec import Spec, parse_spec
from gatebook.intent.system_spec import Behaviour, SystemFile, SystemSpec, cached_per_tree, without_provenance
from gatebook.model import Finding, Severity

# A finding, and the same as an entry of the scorecard.
_Reported = tuple[Finding, dict[str, object]]
# The share of the shorter text's terms that the longer one must have.
_AMENDS_OVERLAP = 0.6
_MALFORMED = "it needs `section`, `behavior` and `change`"
# The share of a behaviour's terms that one paragraph of an eval must have; less in its own spec.
_EVAL_OVERLAP, _EVAL_OVERLAP_AT_SOURCE = 0.8, 0.6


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


@dataclass(frozen=True)
class SystemReview:
    findings: Sequence[Finding] = ()
    # For the scorecard's keys `system_spec_conflicts`, all of which block, and `regression_signals`.
    conflicts: Sequence[Mapping[str, object]] = ()
    regression_signals: Sequence[Mapping[str, object]] = ()
    # An entry that names no behaviour has a `problem`.
    amended: Sequence[Amendment] = ()
    # All that apply to the spec: those of its domain, less its own.
    behaviours: Sequence[Behaviour] = ()
    inputs: Sequence[str] = ()


def review_against_system(
    tree: Tree, spec: Spec, evals: Sequence[Eval], settings: IntentSettings
) -> SystemReview:
    system = system_spec.read_system_spec(tree, settings.spec_dir, _domains(spec))
    # Compaction rewrites what a finished spec amended, and an unreadable file may hold what an entry names.
    can_match = not spec.is_finished and not any(file.fault for file in system.files)
    amended = [each for each in _find_amendments(spec, system) if each.behaviour or can_match]
    excused = {each.behaviour for each in amended}
    found = (
        contradiction
        for each in evals
        for contradiction in contradictions.find_contradictions(each, system.files)
    )
    conflicts = [_report_unmatched(each) for each in amended if each.problem]
    conflicts += [
        _report_contradiction(contradiction, spec)
        for contradiction in found
        if contradiction.behaviour not in excused and not contradiction.behaviour.is_from(spec)
    ]
    signals = [
        _report_signal(each) for each in _find_regression_signals(tree, settings.spec_dir, spec, amended)
    ]
    return SystemReview(
        [*system.faults, *(finding for finding, _ in (*conflicts, *signals))],
        [entry for finding, entry in conflicts if finding.severity is Severity.ERROR],
        [entry for _, entry in signals],
        amended,
        [each for file in system.files for each in file.behaviours if not each.is_from(spec)],
        system.inputs,
    )


@dataclass(frozen=True)
class _RegressionSignal:
    """An older spec's eval that expects a behaviour which is now being amended."""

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


def _domains(spec: Spec) -> list[str]:
    value = spec.header.get("domain")
    named = value if isinstance(value, list) else [value]
    return [str(each) for each in named if isinstance(each, str | int) and str(each).strip()]


def _report_unmatched(entry: Amendment) -> _Reported:
    message = f"`amends` names {words.quote(entry.text or entry.section)}, but {entry.problem}"
    key = f"{entry.section}: {entry.text}".lower()
    finding = rules.UNMATCHED_AMENDS.finding(entry.path, entry.line, message, key=key)
    return finding, _conflict_entry(finding, entry.section, entry.text)


def _report_contradiction(contradiction: Contradiction, spec: Spec) -> _Reported:
    behaviour = contradiction.behaviour
    verb = "contradicts" if contradiction.is_certain else "may contradict"
    where = f"{paths.name(behaviour.path)}:{behaviour.line}"
    finding = rules.SYSTEM_CONFLICT.finding(
        contradiction.path,
        contradiction.line,
        f"{words.quote(contradiction.sentence)} {verb} {words.quote(behaviour.text)} ({where})",
        key=f"{paths.name(contradiction.path)}: {behaviour.text}",
        severity=Severity.ERROR if contradiction.is_certain and not spec.is_finished else Severity.WARNING,
    )
    return finding, _conflict_entry(finding, behaviour.section, behaviour.text)


def _conflict_entry(finding: Finding, section: str, behaviour: str) -> dict[str, object]:
    return {
        "file": finding.path,
        "line": finding.line,
        "section": section,
        "behavior": behaviour,
        "description": finding.message,
        "resolution_options": list(rules.CONFLICT_RESOLUTIONS),
    }


def _report_signal(signal: _RegressionSignal) -> _Reported:
    amended = signal.amendment
    message = f"this eval of {signal.spec_id} expects {words.quote(amended.text)}, which is being amended"
    key = f"{signal.spec_id} {paths.name(signal.path)}: {amended.text}"
    return rules.REGRESSION_SIGNAL.finding(signal.path, signal.line, message, key=key), {
        "spec_id": signal.spec_id,
        "file": signal.path,
        "line": signal.line,
        "section": amended.section,
        "behavior": amended.text,
        "change": amended.change,
        "description": message,
    }


def _find_amendments(spec: Spec, system: SystemSpec) -> Iterator[Amendment]:
    for entry in _declared_amendments(spec):
        if entry.problem:
            yield entry
        elif named := _named_behaviours(entry, system):
            for each in named:
                yield Amendment(
                    each.section, each.text, entry.change, each.path, each.line, entry.declared_at, each
                )
        else:
            yield replace(entry, problem=_why_unmatched(entry, system))


def _declared_amendments(spec: Spec) -> Iterator[Amendment]:
    value = spec.header.get("amends")
    if not value or (isinstance(value, str) and value.strip().lower() in ("none", "n/a")):
        return
    for position, entry in enumerate(value if isinstance(value, list) else [value]):
        line = spec.header_line("amends", position)
        if not isinstance(entry, dict):
            if _scalar_text(entry) or isinstance(entry, list):
                yield Amendment("", _scalar_text(entry), "", spec.path, line, line, problem=_MALFORMED)
            continue
        fields = {str(key).lower(): _scalar_text(each) for key, each in entry.items()}
        section, text = fields.get("section", ""), fields.get("behavior") or fields.get("behaviour", "")
        # A template's blank entry declares nothing.
        if any(entry.values()):
            problem = "" if text else _MALFORMED
            yield Amendment(section, text, fields.get("change", ""), spec.path, line, line, problem=problem)


def _scalar_text(value: object) -> str:
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


@lru_cache(maxsize=10_000)
def _title_words(heading: str) -> list[str]:
    return words.split(re.sub(r"^[#\s]*(?:\d+(?:\.\d+)*[.)]? )?", "", heading).replace("&", " and "))


@lru_cache(maxsize=10_000)
def _is_under(section: str, headings: tuple[str, ...]) -> bool:
    titles = [_title_words(heading) for heading in headings]
    steps = re.split(r" ?[>/\u203a] ?", section)
    return (
        not section or _title_words(section) in titles or all(_title_words(step) in titles for step in steps)
    )


def _named_behaviours(entry: Amendment, system: SystemSpec) -> list[Behaviour]:
    every = (each for file in system.files for each in file.behaviours)
    return _closest_behaviours(
        entry.text, [each for each in every if _is_under(entry.section, each.headings)]
    )


def _closest_behaviours(text: str, candidates: Sequence[Behaviour]) -> list[Behaviour]:
    """Return only the best matches, so that an entry does not excuse a behaviour that is worded alike."""
    wanted = words.terms(words.split(without_provenance(text)))
    ranked = []
    for each in candidates:
        shared = wanted & each.terms
        if shared and len(shared) >= _AMENDS_OVERLAP * min(len(wanted), len(each.terms)):
            ranked.append(((len(shared), -len(each.terms)), each))
    best = max((rank for rank, _ in ranked), default=None)
    return [each for rank, each in ranked if rank == best]


def _why_unmatched(entry: Amendment, system: SystemSpec) -> str:
    if not system.inputs:
        return "there is no `SYSTEM-SPEC.md`"
    every = [each for file in system.files for each in file.behaviours]
    titles = [_title_words(heading) for file in system.files for heading in file.headings]
    section = words.quote(entry.section)
    names = [paths.name(file.path) for file in system.files]
    searched = f"`{names[0]}`" if len(names) == 1 else "the system spec"
    if _title_words(entry.section) in titles or any(
        _is_under(entry.section, each.headings) for each in every
    ):
        problem = f"{section if entry.section else searched} has no such behaviour"
    else:
        problem = f"{searched} has no section {section}"
    elsewhere = _closest_behaviours(entry.text, every)
    return problem + (f" (one like it is under {words.quote(elsewhere[0].section)})" if elsewhere else "")


def _find_regression_signals(
    tree: Tree, spec_dir: str, amending: Spec, amended: Sequence[Amendment]
) -> Iterator[_RegressionSignal]:
    for amendment in amended:
        behaviour = amendment.behaviour
        if not behaviour or behaviour.is_from(amending):
            continue
        known = _expecting_cache(tree, spec_dir)
        if behaviour not in known:
            known[behaviour] = list(_outcomes_expecting(behaviour, _all_outcomes(tree, spec_dir)))
        for each in known[behaviour]:
            is_older = behaviour.is_from(each.spec) or not _is_newer(each.spec, amending)
            if is_older and each.spec.path != amending.path:
                yield _RegressionSignal(each.spec.id, each.eval.path, each.line, amendment)


@cached_per_tree
def _expecting_cache(tree: Tree, spec_dir: str) -> dict[Behaviour, list[_Outcome]]:
    """Return the tree's cache of the outcomes that expect each behaviour, which the caller fills."""
    return {}


def _outcomes_expecting(behaviour: Behaviour, outcomes: Sequence[_Outcome]) -> Iterator[_Outcome]:
    wanted, file = _terms_without_numbers(behaviour.text), SystemFile(behaviour.path, [behaviour])
    seen = set()
    for each in outcomes:
        share = words.share(wanted, each.terms)
        is_about_it = share >= _EVAL_OVERLAP or (
            share >= _EVAL_OVERLAP_AT_SOURCE and behaviour.is_from(each.spec)
        )
        if is_about_it and each.eval.path not in seen:
            seen.add(each.eval.path)
            # One that contradicts the old behaviour has been brought up to date.
            if not contradictions.find_contradictions(each.eval, [file]):
                yield each


def _terms_without_numbers(text: str) -> set[str]:
    """Return the text's terms without numbers, since an eval tries values on either side of a limit."""
    return {term for term in words.terms(words.split(text)) if not term.isdigit()}


def _is_newer(one: Spec, other: Spec) -> bool:
    ours, theirs = (re.match(r"\D{0,10}(\d{1,9})", each.id) for each in (one, other))
    return bool(ours and theirs and int(ours[1]) > int(theirs[1]))


@cached_per_tree
def _all_outcomes(tree: Tree, spec_dir: str) -> list[_Outcome]:
    """Return the outcome passages of every spec's evals. An unreadable file is reported with its own spec."""
    found = []
    for path in folders.subjects(Change.of_tree(tree), spec_dir):
        folder = folders.scan(tree, path)
        if not (folder.spec and folder.evals):
            continue
        with suppress(Unreadable):
            spec = parse_spec(folder.spec, tree.text(folder.spec))
            for eval_path in folder.evals:
                with suppress(Unreadable):
                    each = parse_eval(eval_path, tree.text(eval_path))
                    found += [
                        _Outcome(spec, each, p.line, _terms_without_numbers(p.text)) for p in each.outcome
                    ]
    return found
