"""The policy: a short new one, or additions to the one that is there."""

from collections.abc import Sequence

from gatebook.files import yaml_editor
from gatebook.init.plan import Plan
from gatebook.policy.settings import POLICY_FILES, Policy

_ALONE = {"approval": "none"}
_NEW = """\
# gatebook's policy. Every key is optional, and skills, specs and judges are found without one.
# A change to this file takes effect once it is merged.

# JSONL files that may only grow, as patterns in the style of .gitignore. .gatebook/*.jsonl always counts.
{ledgers}

# A waiver or a looser setting needs someone else's approval. `none` is for a lone maintainer.
overrides: {{approval: {approval}}}

# exclude: [tests/fixtures/]          # subjects to leave out
# rules: {{skills/unknown-field: off}}  # `gatebook explain` lists the rules
"""


def plan_policy(plan: Plan, policy: Policy, ledgers: Sequence[str], is_alone: bool) -> None:
    """`ledgers` are patterns that the policy lacks."""
    path = policy.path or POLICY_FILES[0]
    old = plan.read(path)
    listing = "\n".join(yaml_editor.block({"ledgers": list(ledgers)})) if ledgers else ""
    if policy.path is None:
        approval = "none" if is_alone else "required"
        new = _NEW.format(ledgers=listing or "# ledgers: [logs/*.jsonl]", approval=approval)
        if old == "":
            plan.edit(path, old, new, "the policy")
        else:
            plan.by_hand(path, new)
        return
    text = old
    if ledgers:
        if edited := text is not None and yaml_editor.with_items(text, "ledgers", ledgers):
            text = edited
        else:
            plan.by_hand(path, listing)
    if is_alone and policy.settings.overrides.approval != "none":
        if edited := text is not None and yaml_editor.with_key(text, "overrides", _ALONE):
            text = edited
        else:
            plan.leave(f"In {path}, set:", "overrides: {approval: none}")
    plan.edit(path, old or "", text or "", "more settings")
