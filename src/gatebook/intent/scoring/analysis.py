"""Every flag of one spec and its evals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gatebook.git import paths
from gatebook.intent import identity, rules
from gatebook.intent.reading.criteria import Criterion
from gatebook.intent.reading.evals import Eval, Names
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import (
    antipatterns,
    copies,
    journeys,
    opposites,
    samples,
    substance,
    topics,
    words,
)
from gatebook.intent.scoring.flags import FULL_COST, Dimension, Flag
from gatebook.intent.scoring.internals import Visible
from gatebook.intent.scoring.samples import Sample
from gatebook.model import Finding, Severity


@dataclass(frozen=True)
class Analysis:
    flags: Sequence[Flag]
    # How many things each dimension judged. One that does not apply is left out.
    units: Mapping[Dimension, int]


def analyse(spec: Spec, evals: Sequence[Eval], unreadable: Sequence[Finding] = ()) -> Analysis:
    is_english = _is_english(spec, evals)
    names = Names(_merged(spec.criteria))
    matched = [(each, names.criterion(each.path)) for each in evals]
    pairs = [(each, criterion) for each, criterion in matched if criterion]
    flags = list(_spec_faults(spec, is_english))
    flags += _unmatched(spec, names, matched, unreadable)
    visible = Visible(spec)
    flags += (flag for each, c in pairs for flag in visible.flags(each, c.id, c.text))
    sound, faults = _sift(spec, samples.prepare(spec, pairs), is_english)
    flags = _naming_criteria([*flags, *faults], spec)
    count = max(len({criterion.id for criterion in spec.criteria}), 1)
    units = {Dimension.COVERAGE: count, Dimension.INDEPENDENCE: count}
    if is_english and spec.criteria:
        flags += antipatterns.check(spec, sound, is_sure=not any(sample.is_foreign for sample in sound))
        flags += journeys.check(spec, sound)
        units |= {Dimension.ANTI_PATTERNS: len(spec.anti_patterns), Dimension.JOURNEYS: len(spec.journeys)}
    return Analysis(flags, {dimension: units[dimension] for dimension in Dimension if units.get(dimension)})


def _naming_criteria(flags: Sequence[Flag], spec: Spec) -> list[Flag]:
    """Return the flags with their criteria as the findings' parts, by which old debt is recognised."""
    parts = {id_: tuple(alike) for id_, alike in identity.by_id(spec.criteria).items()}
    return [replace(flag, finding=replace(flag.finding, parts=parts.get(flag.unit, ()))) for flag in flags]


def _is_english(spec: Spec, evals: Sequence[Eval]) -> bool:
    """The criteria decide. The rest of the spec is heard only where they are too short to tell."""
    asked = " ".join(criterion.text for criterion in spec.criteria)
    if words.is_foreign(asked):
        return False
    said = " ".join(p.text for each in evals for p in each.passages if not samples.is_blank(p))
    if words.lacks_english(f"{asked} {said}") and words.lacks_english(asked, least=0):
        return False
    return words.english_signs(words.split(asked)) >= 4 or not words.is_foreign(spec.text)


def _merged(criteria: Sequence[Criterion]) -> list[Criterion]:
    """One criterion for each id."""
    sharing: dict[str, list[Criterion]] = {}
    for criterion in criteria:
        sharing.setdefault(criterion.id, []).append(criterion)
    return [replace(same[0], text=" ".join(each.text for each in same)) for same in sharing.values()]


def _spec_faults(spec: Spec, is_english: bool) -> Iterator[Flag]:
    if not is_english:
        message = "the spec is not in English, so only the structure of its evals was checked"
        yield Flag(rules.NOT_ENGLISH.finding(spec.path, 1, message))
    first: dict[str, Criterion] = {}
    for criterion in spec.criteria:
        if (earlier := first.setdefault(criterion.id, criterion)) is not criterion:
            message = f"{criterion.label} is already on line {earlier.line}"
            yield Flag(
                rules.DUPLICATE_CRITERION.finding(spec.path, criterion.line, message, key=criterion.id)
            )
    if not spec.criteria:
        message = "the spec has evals, but no acceptance criterion can be found in it"
        if is_english:
            yield Flag(rules.NO_CRITERIA.finding(spec.path, 1, message), cost=FULL_COST)
        else:  # they may stand under a heading that we cannot read
            yield Flag(
                rules.NO_CRITERIA.finding(spec.path, 1, message, key="in doubt", severity=Severity.WARNING)
            )


def _unmatched(
    spec: Spec, names: Names, matched: Sequence[tuple[Eval, Criterion | None]], unreadable: Sequence[Finding]
) -> Iterator[Flag]:
    """Criteria with no eval that can be read, and evals with no criterion."""
    answered = {criterion.id for _, criterion in matched if criterion}
    for finding in unreadable:
        criterion = names.criterion(finding.path)
        answered |= {criterion.id} if criterion else set()
        yield Flag(finding, cost=FULL_COST if criterion else 0, unit=criterion.id if criterion else "")
    for criterion in _merged(spec.criteria):
        if criterion.id not in answered:
            message = f"{criterion.label} has no eval: {words.quote(criterion.text)}"
            hint = f"Add `evals/{criterion.file_name}`. {rules.THREE_PARTS}"
            finding = rules.MISSING_EVAL.finding(
                spec.path, criterion.line, message, hint=hint, key=criterion.id
            )
            yield Flag(finding, cost=FULL_COST, unit=criterion.id)
    for each in (each for each, criterion in matched if not criterion):
        name = paths.name(each.path)
        if spec.criteria:
            yield Flag(
                rules.ORPHAN_EVAL.finding(each.path, 1, "the file's name matches no criterion", key=name)
            )
        elif blank := substance.blank(each, name):
            yield Flag(blank)


def _sift(spec: Spec, every: Sequence[Sample], is_english: bool) -> tuple[list[Sample], list[Flag]]:
    """The evals that count, and the flags of all. Each is held to account for its first fault only."""
    faults: dict[Sample, Finding] = {}
    flags = []

    def standing() -> list[Sample]:
        return [sample for sample in every if sample not in faults]

    def compared() -> list[Sample]:
        return [sample for sample in standing() if is_english and not sample.is_foreign]

    faults |= {s: f for s in every if (f := substance.blank(s.eval, s.criterion.id) or substance.verbatim(s))}
    faults |= {sample: fault for sample in compared() if (fault := substance.borrowed(sample))}
    faults |= copies.find(standing(), is_english)
    faults |= {sample: fault for sample in compared() if (fault := substance.hollow(sample))}
    for sample, flag in topics.check(spec, compared()):
        if flag.finding.severity is Severity.ERROR:
            faults[sample] = flag.finding
        else:
            flags.append(flag)
    flags += (flag for sample in compared() for flag in substance.weaknesses(sample))
    flags += copies.suspect(compared())
    flags += (flag for sample in compared() for flag in opposites.check(sample))
    flags += (_not_english(sample) for sample in standing() if is_english and sample.is_foreign)
    flags += (Flag(fault, cost=FULL_COST, unit=sample.criterion.id) for sample, fault in faults.items())
    return standing(), flags


def _not_english(sample: Sample) -> Flag:
    message = "the eval is not in English, as its spec is, so only its structure was checked"
    key = sample.criterion.id
    return Flag(
        rules.NOT_ENGLISH.finding(sample.eval.path, sample.line, message, key=key, severity=Severity.WARNING)
    )
