"""Conformance: yes-or-no checks of a skill's files. Each module holds its rules beside its check."""

from collections.abc import Iterable
from dataclasses import replace

from gatebook.model import Finding, Severity
from gatebook.skills.conformance import bundle, delivery, description, fields, file, name, standards
from gatebook.skills.quality import rules as quality
from gatebook.skills.settings import Profile
from gatebook.skills.skill import Skill

_MODULES = (file, name, description, fields, standards, bundle, delivery, quality)
_CHECKS = (file.check, bundle.check, delivery.check_size)
# These need frontmatter that could be read.
_FIELD_CHECKS = (name.check, description.check, fields.check, standards.check, delivery.check_fields)
_ERRORS_UNDER_SEP2640 = frozenset(
    rule.id
    for rule in (description.NO_TRIGGER, *standards.RULES, *bundle.RULES, *delivery.RULES, *quality.REQUIRED)
)

RULES = tuple(
    replace(rule, why=f"{rule.why} An error in the `sep2640` profile.")
    if rule.id in _ERRORS_UNDER_SEP2640
    else rule
    for module in _MODULES
    for rule in module.RULES
)


def is_required(rule: str, profile: Profile) -> bool:
    """Whether the profile makes an error of a rule that is milder by default."""
    return profile == "sep2640" and rule in _ERRORS_UNDER_SEP2640


def under_profile(findings: Iterable[Finding], profile: Profile) -> list[Finding]:
    return [replace(f, severity=Severity.ERROR) if is_required(f.rule, profile) else f for f in findings]


def check(skill: Skill, profile: Profile) -> list[Finding]:
    checks = _CHECKS + _FIELD_CHECKS if skill.source.header else _CHECKS
    findings = under_profile((finding for run in checks for finding in run(skill)), profile)
    return sorted(findings, key=lambda f: (f.path != skill.path, f.path, f.line or 0))
