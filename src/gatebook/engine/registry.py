"""Every gate, in the order of the report."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from gatebook.engine import waivers
from gatebook.engine.policy import gate as policy
from gatebook.engine.policy.effective import Policies, usable
from gatebook.engine.policy.model import Policy, Settings
from gatebook.gates import intent, judges, ledger, outcomes, predictions, skills
from gatebook.gates.base import Gate
from gatebook.gates.ledger.settings import LedgerSettings
from gatebook.gates.outcomes.settings import OutcomesPolicy
from gatebook.model import Rule, Severity


def _ledger_settings(policy: Policy) -> LedgerSettings:
    return LedgerSettings(
        policy.settings.ledgers,
        policy.schemas,
        accepts={
            waivers.FILE: waivers.parse,
            **outcomes.acceptance(policy.settings.outcomes, policy.levels),
            **predictions.acceptance(policy.levels),
        },
        bad_news=outcomes.BAD_NEWS,
        has_policy=policy.path is not None,
        of_tree=lambda tree: _ledger_settings(usable(tree)),
    )


# Each gate, with the way to its part of the policy.
GATES: Mapping[Gate[Any], Callable[[Policies], object]] = {
    ledger.GATE: lambda policies: replace(_ledger_settings(policies.applied), waived=policies.waivers.all),
    skills.GATE: lambda policies: policies.applied.settings.skills,
    intent.GATE: lambda policies: policies.applied.settings.intent,
    outcomes.GATE: lambda policies: OutcomesPolicy(
        policies.applied.settings.outcomes, _ledger_settings(policies.applied)
    ),
    predictions.GATE: lambda policies: predictions.Terms(
        policies.applied.settings.predictions, _ledger_settings(policies.applied)
    ),
    judges.GATE: lambda policies: judges.Terms(
        policies.applied.settings.judges, policies.applied.settings.ledgers
    ),
    policy.GATE: lambda policies: policies,
}
GATE_NAMES = tuple(gate.name for gate in GATES)


@functools.cache
def all_rules() -> Mapping[str, Rule]:
    return {rule.id: rule for gate in GATES for rule in gate.rules()}


def rule_named(rule_id: str) -> Rule | None:
    """Loads the rules of one gate only."""
    gates = (gate for gate in GATES if gate.name == rule_id.partition("/")[0])
    return next((rule for gate in gates for rule in gate.rules() if rule.id == rule_id), None)


def levels_of(policy: Policy) -> dict[str, Severity | None]:
    """Return the policy's `rules`, less those that would spare a written exception its approval."""
    return {
        rule_id: level
        for rule_id, level in policy.levels.items()
        if level is Severity.ERROR or not ((rule := rule_named(rule_id)) and rule.is_exception)
    }


def default_severity(rule: str, settings: Settings) -> Severity:
    """The highest severity that a rule has under these settings, when `rules` does not name it."""
    from gatebook.gates.ledger.rules import INSERTED
    from gatebook.gates.predictions.rules import UNPROVEN
    from gatebook.gates.skills.conformance import is_required

    is_strict = rule == INSERTED.id and any(entry.strict for entry in settings.ledgers)
    is_strict |= rule == UNPROVEN.id and settings.predictions.proof == "required"
    return (
        Severity.ERROR
        if is_strict or is_required(rule, settings.skills.profile)
        else all_rules()[rule].severity
    )
