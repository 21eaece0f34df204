"""Which policy judges a change. A change cannot set its own rules."""

from dataclasses import dataclass

from gatebook.engine.policy import reader
from gatebook.engine.policy.model import POLICY_FILES, Policy
from gatebook.engine.waivers import Waivers
from gatebook.gates.intent.settings import LOCAL_SETTINGS
from gatebook.git import paths
from gatebook.git.change import Change
from gatebook.git.tree import Tree
from gatebook.model import BadPolicy, CannotCheck

SETTINGS_FILES = (*POLICY_FILES, LOCAL_SETTINGS)


@dataclass(frozen=True)
class Policies:
    waivers: Waivers
    applied: Policy
    # Head's policy where the change touches it or everything is checked, else None.
    proposed: Policy | BadPolicy | None = None
    # What the change started from: the policy at the merge base.
    former: Policy | BadPolicy | None = None


def resolve(change: Change) -> Policies:
    waivers = Waivers(change)
    if change.checks_everything:
        policy = reader.read(change.head)
        verify_schemas(policy)
        return Policies(waivers, policy, policy, policy)
    trusted = _attempt(change.trusted)
    watched = _with_link_targets([*SETTINGS_FILES, *_schemas_of(trusted)], change)
    if isinstance(trusted, Policy) and watched.isdisjoint(change.changed):
        return Policies(waivers, trusted)
    proposed = _attempt(change.head, thorough=True)
    former = _attempt(change.base, thorough=True)
    if isinstance(trusted, BadPolicy):
        repairs_only = change.changed and {*watched, *_schemas_of(proposed)}.issuperset(change.changed)
        if not repairs_only:
            cure = f"{trusted.cure} The policy comes from base, so repair it in a change of its own."
            raise CannotCheck(trusted.cause, cure)
        trusted, former = Policy(), trusted
    if trusted.path is None and isinstance(proposed, Policy):
        from gatebook.engine.policy.strictness import tightened

        trusted = tightened(trusted, proposed, change)
    return Policies(waivers, trusted, proposed, former)


def usable(tree: Tree) -> Policy:
    """The policy of a past commit, or the defaults if it had none that worked."""
    policy = _attempt(tree, thorough=True)
    return policy if isinstance(policy, Policy) else Policy()


def verify_schemas(policy: Policy) -> None:
    """Raises BadPolicy. This imports jsonschema, so it waits until the policy itself is under test."""
    for path in sorted({entry.schema_path for entry in policy.settings.ledgers if entry.schema_path}):
        from gatebook.gates.ledger.schemas import compile_schema

        compile_schema(policy.schemas, path)


def _attempt(tree: Tree, thorough: bool = False) -> Policy | BadPolicy:
    try:
        policy = reader.read(tree)
        if thorough:
            verify_schemas(policy)
    except BadPolicy as error:
        return error
    return policy


def _schemas_of(policy: Policy | BadPolicy) -> list[str]:
    return [policy.path] if isinstance(policy, BadPolicy) else list(policy.schemas)


def _with_link_targets(files: list[str], change: Change) -> set[str]:
    """The paths whose change could alter these files: they, the folders above them, and where links lead."""
    targets = {tree.resolve(path) or path for path in files for tree in (change.base, change.head)}
    return {*files, *targets}.union(*map(paths.ancestors, files))
