"""The policy gate's rules."""

from gatebook.model import Rule, Severity

INVALID = Rule(
    "policy/invalid",
    Severity.ERROR,
    summary="The change leaves the policy, or a schema that it names, unusable.",
    why="Once merged, a broken policy would stop every later check.",
    hint="Correct the file.",
    before="ledger:\n  - logs/*.jsonl",
    after="ledgers:\n  - logs/*.jsonl",
)
LOOSENED = Rule(
    "policy/loosened",
    Severity.WARNING,
    summary="The change weakens a setting, or edits a schema that the policy names.",
    why="The change is still judged by base's policy, but later ones will be judged by this one.",
    hint="Make sure that this is meant: it takes effect once it is merged.",
    before="intent: {threshold: 4}",
    after="intent: {threshold: 6.5}",
)
REPAIRED = Rule(
    "policy/repaired",
    Severity.WARNING,
    summary="The change repairs a policy that base cannot read.",
    why="There is no working policy to compare with, so a loosening cannot be told from a repair.",
    hint="Read the whole new policy before you merge it.",
)
UNUSED_PATTERN = Rule(
    "policy/unused-pattern",
    Severity.WARNING,
    summary="A ledger pattern matches no file. It is only a note unless a file's name comes close.",
    why="A mistyped pattern protects nothing, and every check would pass.",
    hint="Correct the pattern, unless the ledger is yet to be written.",
    before="ledgers: [log/*.jsonl]",
    after="ledgers: [logs/*.jsonl]",
)
RULES = (INVALID, LOOSENED, REPAIRED, UNUSED_PATTERN)
