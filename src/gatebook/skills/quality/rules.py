"""The quality rules. Two give the verdict; the notes say where the points went."""

from gatebook.model import Rule, Severity

BELOW_ACCEPT = Rule(
    "skills/below-accept",
    Severity.WARNING,
    "The skill's code does not earn the label `accept`",
    "An agent runs a skill's scripts on trust. They should be tested, and run the same anywhere.",
    "Work through the skill's notes, starting with the untested behaviours.",
)
BELOW_REWORK = Rule(
    "skills/below-rework",
    Severity.WARNING,
    "The quality score is so low that the skill is labelled `reject`",
    "It stands apart from `skills/below-accept` so that a fall from `rework` to `reject` is a new finding.",
    "Add a `test_*.py` that calls the skill's functions and asserts on what they return.",
)
BROKEN_TEST = Rule(
    "skills/broken-test",
    Severity.WARNING,
    "Under `--run-tests`, a contract test fails, hangs, crashes, floods its output or runs no test",
    "A test that does not pass on the skill as it stands proves nothing about it.",
    "Mend the test or the logic. For other packages or more time, see --test-python and --test-timeout.",
)
UNTESTED = Rule(
    "skills/untested-behaviour",
    Severity.NOTE,
    "No asserting test reaches a public function or method",
    "It can break and every test will still pass.",
    "Call it from a test and assert on the result. If it is internal, start its name with `_`.",
    "def test_total():\n    total([2, 3])",
    "def test_total():\n    assert total([2, 3]) == 5",
)
HOLLOW_TEST = Rule(
    "skills/hollow-test",
    Severity.NOTE,
    "A test never runs, or asserts nothing that can fail",
    "It looks like protection and gives none, so it adds nothing to coverage.",
    "Make it run, and compare what the logic returns with a value that you worked out yourself.",
    "assert total([2, 3]) == total([2, 3])",
    "assert total([2, 3]) == 5",
)
NETWORK = Rule(
    "skills/uses-network",
    Severity.NOTE,
    "The logic or a test imports a network module or calls a network program",
    "The result then depends on a service, and the skill fails where there is no network.",
    "Let the agent fetch the data, and give it to the script as a file or an argument.",
)
THIRD_PARTY = Rule(
    "skills/third-party-import",
    Severity.NOTE,
    "The logic or a test imports a module that is neither in the standard library nor in the skill",
    "A host installs nothing for a skill, so the import may fail there.",
    "Use the standard library, or put the module in the skill. Tests may import pytest.",
)
NONDETERMINISTIC = Rule(
    "skills/nondeterministic",
    Severity.NOTE,
    "The logic or a test reads the clock or uses unseeded randomness",
    "The same input can then give another result.",
    "Take the time or the seed as an argument.",
    "random.choice(cards)",
    "random.Random(seed).choice(cards)",
)
NOT_ANALYSED = Rule(
    "skills/not-analysed",
    Severity.NOTE,
    "The quality score does not cover some of the skill's scripts",
    "Only Python that compiles is analysed. The label says nothing about other scripts.",
    "Test these scripts by other means.",
)

REQUIRED = (BELOW_ACCEPT, BELOW_REWORK, BROKEN_TEST)
RULES = (*REQUIRED, UNTESTED, HOLLOW_TEST, NETWORK, THIRD_PARTY, NONDETERMINISTIC, NOT_ANALYSED)
