"""A spec and its evals, held against the system spec."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatebook.git import paths
from gatebook.git.tree import Tree
from gatebook.intent.reading.evals import Eval
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring.words import quote
from gatebook.intent.settings import IntentSettings
from gatebook.intent.system import amends, clashes, layout, regressions, rules
from gatebook.intent.system.amends import Amendment
from gatebook.intent.system.behaviours import Behaviour
from gatebook.intent.system.clashes import Clash
from gatebook.intent.system.regressions import Signal
from gatebook.model import Finding, Severity

# A finding, and the same as an entry of the scorecard.
_Reported = tuple[Finding, dict[str, object]]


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


def review(tree: Tree, spec: Spec, evals: Sequence[Eval], settings: IntentSettings) -> SystemReview:
    system = layout.read(tree, settings.spec_dir, _domains(spec))
    # Compaction rewrites what a finished spec amended, and an unreadable file may hold what an entry names.
    can_match = not spec.is_finished and not any(page.fault for page in system.pages)
    amended = [each for each in amends.find(spec, system) if each.behaviour or can_match]
    excused = {each.behaviour for each in amended}
    found = (clash for each in evals for clash in clashes.find(each, system.pages))
    conflicts = [_unmatched(each) for each in amended if each.problem]
    conflicts += [
        _contradiction(clash, spec)
        for clash in found
        if clash.behaviour not in excused and not clash.behaviour.is_from(spec)
    ]
    signals = [_signal(each) for each in regressions.find(tree, settings.spec_dir, spec, amended)]
    return SystemReview(
        [*system.faults, *(finding for finding, _ in (*conflicts, *signals))],
        [entry for finding, entry in conflicts if finding.severity is Severity.ERROR],
        [entry for _, entry in signals],
        amended,
        [each for page in system.pages for each in page.behaviours if not each.is_from(spec)],
        system.inputs,
    )


def _domains(spec: Spec) -> list[str]:
    value = spec.header.get("domain")
    named = value if isinstance(value, list) else [value]
    return [str(each) for each in named if isinstance(each, str | int) and str(each).strip()]


def _unmatched(entry: Amendment) -> _Reported:
    message = f"`amends` names {quote(entry.text or entry.section)}, but {entry.problem}"
    key = f"{entry.section}: {entry.text}".lower()
    finding = rules.UNMATCHED_AMENDS.finding(entry.path, entry.line, message, key=key)
    return finding, _conflict(finding, entry.section, entry.text)


def _contradiction(clash: Clash, spec: Spec) -> _Reported:
    behaviour = clash.behaviour
    verb = "contradicts" if clash.is_plain else "may contradict"
    where = f"{paths.name(behaviour.path)}:{behaviour.line}"
    finding = rules.CONFLICT.finding(
        clash.path,
        clash.line,
        f"{quote(clash.sentence)} {verb} {quote(behaviour.text)} ({where})",
        key=f"{paths.name(clash.path)}: {behaviour.text}",
        severity=Severity.ERROR if clash.is_plain and not spec.is_finished else Severity.WARNING,
    )
    return finding, _conflict(finding, behaviour.section, behaviour.text)


def _conflict(finding: Finding, section: str, behaviour: str) -> dict[str, object]:
    return {
        "file": finding.path,
        "line": finding.line,
        "section": section,
        "behavior": behaviour,
        "description": finding.message,
        "resolution_options": list(rules.WAYS_OUT),
    }


def _signal(signal: Signal) -> _Reported:
    amended = signal.amendment
    message = f"this eval of {signal.spec_id} expects {quote(amended.text)}, which is being amended"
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
