import pytest

from gatebook.intent.spec import parse_spec
from tests.intent import samples

HEADING = "## Acceptance Criteria\n\n"


def criteria(text):
    return [(each.id, each.text) for each in parse_spec("spec.md", text).criteria]


@pytest.mark.parametrize(
    "text",
    [
        HEADING + "- [ ] AC1: Tea is\n      hot.\n- [x] AC2: Milk is cold.\n",
        HEADING + "- **AC1** (R1, R2): Tea is hot.\n- **AC2** (R3): Milk is cold.\n",
        HEADING + "* **AC-01:** Tea is hot.\n* **AC-02** Milk is cold.\n",
        HEADING + "### AC1\n\nTea is hot.\n\n### ac2 - Milk is cold.\n",
        HEADING + "AC1: Tea is\nhot.\nAC2: Milk is cold.\n",
        HEADING + "**AC1**\n\nTea is hot.\n\n**AC2**\n\n- Milk is cold.\n",
        HEADING + "| Id | Text |\n|-|-|\n| AC1 | Tea is hot. |\n| AC2 | Milk is cold. |\n",
        HEADING + "1. Tea is\n   hot.\n1. Milk is\n   - cold.\n",
        HEADING + "### Hot\n\n- Tea is hot.\n\n### Cold\n\n- Milk is cold.\n",
        "ACCEPTANCE CRITERIA:\n1. Tea is hot.\n2. Milk is cold.\n\n## Risks\n\n1. Spills.\n",
        "# Drinks\n\n- AC1: Tea is hot.\n- AC2: Milk is cold.\n\nAC1 matters most.\n",
        HEADING + "<!--\n- AC7: no\n-->\n- AC1: Tea is hot.\n- AC2: Milk is cold.\n"
        "- ~~AC3: no~~\n\n```\n- AC8: no\n```\n",
        HEADING
        + "- AC1: Tea is hot.\n- AC2: Milk is cold.\n\n## Tests\n\n- AC1: x\n\n## Out of scope\n\n- AC3: x\n",
    ],
)
def test_every_style_gives_the_same_criteria(text):
    assert criteria(text) == [("1", "Tea is hot."), ("2", "Milk is cold.")]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (HEADING + "- AC9: a\n- AC9a: b\n", ["9", "9a"]),
        (HEADING + "1. a\n2. b\n4. c\n", ["1", "2", "4"]),
        (HEADING + "### AC1: Hot\n\n- AC1.1: a\n- AC1.2: b\n", ["1.1", "1.2"]),
        (HEADING + "### Hot\n\n1. a\n2. b\n\n### Cold\n\n1. c\n", ["1.1", "1.2", "2.1"]),
        ("### Requirement 3\n\n#### Acceptance Criteria\n\n3.1. THE a\n3.2. THE b\n", ["3.1", "3.2"]),
        (
            "### 物語 1\n\n1. **Given** あ **Then** い\n\n### 物語 2\n\n1. **Given** う **Then** え\n",
            ["1.1", "2.1"],
        ),
        (
            "### Requirement: A\n#### Scenario: Empty\n- x\n### Requirement: B\n#### Scenario: Empty\n- y\n"
            "## REMOVED Requirements\n#### Scenario: Gone\n- z\n",
            ["a-empty", "b-empty"],
        ),
        ("# Notes\n\n1. Buy tea.\n", []),
    ],
)
def test_ids(text, ids):
    assert [id_ for id_, _ in criteria(text)] == ids


@pytest.mark.parametrize(
    ("name", "ids", "anti_patterns", "journeys"),
    [
        ("recipes-speckit", ["1.1", "1.2", "2.1"], [], [8, 21]),
        ("fleet-kiro", ["1.1", "1.2", "2.1", "2.2"], [], []),
        ("todo-openspec", ["completing-a-weekly-todo", "deleting-a-series", "nothing-matches"], [], []),
        ("clinic-paraphrase", ["1", "2", "3", "4"], [23, 23], [27]),
        ("backup-cli", ["1", "2", "3", "4", "4a", "5"], [17, 18], [21]),
        ("lab-wordy", ["1", "2", "3", "4"], [21, 22, 23], [27, 30]),
        ("login-siblings", ["1", "2", "3", "4", "5"], [13, 14], [18]),
    ],
)
def test_whole_specs(name, ids, anti_patterns, journeys):
    read = samples.read_spec(samples.load(name))
    assert [criterion.id for criterion in read.criteria] == ids
    assert [entry.line for entry in read.anti_patterns] == anti_patterns
    assert [entry.line for entry in read.journeys] == journeys


@pytest.mark.parametrize("body", ["None.", "- N/A", "- What approaches are ruled out?", "<!-- later -->"])
def test_a_section_that_says_nothing_is_no_section(body):
    assert parse_spec("spec.md", f"## Anti-Patterns\n\n{body}\n").anti_patterns == []
