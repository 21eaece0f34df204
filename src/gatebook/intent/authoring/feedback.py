"""Which eval each finding calls on the author to change."""

import json
import re
from collections.abc import Iterable, Mapping

from gatebook.git import paths
from gatebook.intent import rules
from gatebook.intent.cards.reading import MODEL_SCORER
from gatebook.intent.cards.rules import MODEL_FLAG
from gatebook.intent.reading.evals import Names
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words
from gatebook.model import Finding, Severity

# Any eval can mend these. The nearest by its words is only a suggestion.
OF_THE_SET = (rules.ANTI_PATTERN.id, rules.JOURNEY_GAP.id)
_MENTION = re.compile(r"(?<![\w.-])[\w.-]+(?=\.md\b)|\bAC[- ]?\d+(?:\.\d+)*[a-z]?", re.IGNORECASE)


def assign(findings: Iterable[Finding], spec: Spec, texts: Mapping[str, str]) -> dict[str, list[Finding]]:
    """Findings by criterion id, in the spec's order. `texts` has each criterion's eval.

    A finding that no eval can mend, such as one about the spec's frontmatter, is left out.
    """
    assigned: dict[str, list[Finding]] = {criterion.id: [] for criterion in spec.criteria}
    for finding in findings:
        for id_ in _owners(finding, spec, texts):
            assigned[id_].append(finding)
    return {id_: own for id_, own in assigned.items() if own}


def most_urgent(assigned: Mapping[str, list[Finding]]) -> list[str]:
    """Those with errors; without any, the score is too low, and every finding counts."""
    blocking = [id_ for id_, own in assigned.items() if any(f.severity is Severity.ERROR for f in own)]
    return blocking or list(assigned)


def advice(finding: Finding) -> str:
    return f"{finding.severity}: {finding.message}. {finding.hint}"


def reasoning(card: Mapping[str, object]) -> list[str]:
    """A model's reasons for its scores. The offline ones only count the findings."""
    reasons = card.get("reasoning")
    if card.get("scorer") != MODEL_SCORER or not isinstance(reasons, dict):
        return []
    return [f"{name}: {why}" for name, why in reasons.items() if why]


def amends(card: Mapping[str, object]) -> str:
    """Frontmatter that would declare the behaviours in conflict."""
    conflicts = card.get("system_spec_conflicts")
    lines = ["amends:"]
    for each in conflicts if isinstance(conflicts, list) else ():
        section, behaviour = (
            json.dumps(each.get(key, ""), ensure_ascii=False) for key in ("section", "behavior")
        )
        lines.append(f"  - section: {section}\n    behavior: {behaviour}\n    change: WHAT IT BECOMES")
    return "\n".join(dict.fromkeys(lines))


def _owners(finding: Finding, spec: Spec, texts: Mapping[str, str]) -> set[str]:
    names = Names(spec.criteria)
    if finding.rule in (rules.LOW_SCORE.id, rules.DUPLICATE_CRITERION.id):
        return set()
    if finding.rule == rules.MISSING_EVAL.id:
        return {finding.key} & set(texts)
    if finding.path.endswith((".md", ".markdown")) and finding.path != spec.path:
        is_own = paths.is_within(finding.path, paths.parent(spec.path))
        return {criterion.id} if is_own and (criterion := names.criterion(finding.path)) else set()
    if finding.rule in OF_THE_SET:
        entries = (*spec.anti_patterns, *spec.journeys)
        wanted = words.topic(" ".join(entry.text for entry in entries if entry.line == finding.line))
        nearest = max(spec.criteria, key=lambda c: len(wanted & words.topic(f"{c.text} {texts[c.id]}")))
        return {nearest.id}
    mentioned = (names.criterion(f"{name}.md") for name in _MENTION.findall(finding.message))
    owners = {criterion.id for criterion in mentioned if criterion}
    return (owners or set(texts)) if finding.rule == MODEL_FLAG.id else set()
