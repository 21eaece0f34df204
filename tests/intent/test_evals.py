import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.intent.evals import CriterionLookup, parse_eval
from gatebook.intent.spec import parse_spec
from tests.intent import samples


@pytest.mark.parametrize(
    "text",
    [
        "Observable success: a\nAnti-patterns this catches: b\nWould fail if: c\n",
        "# AC1\n\n**Observable success (from outside)**:\na\n\n"
        "**Anti-patterns caught:**\n- b\n\n**Would fail if**:\n- c",
        "## OBSERVABLE SUCCESS\n\na\n\n## Anti-Patterns\n\nb\n\n## Would fail if...\n\n### Badly\n\nc\n",
        "---\nac: 1\n---\n- Success: a\n- Catches: b\n- Fails if: c\n",
        "a\n\nAntipatterns: b\n\nThis would fail if c\n",
        "Observable success:\n\n    a\n\nAnti-patterns: b\n\n```\nx\n```\nWould fail if: c\n",
    ],
)
def test_every_style_gives_the_same_three_parts(text):
    passages = parse_eval("ac-1.md", text).passages
    assert [(p.part.value, p.text) for p in passages] == [("success", "a"), ("caught", "b"), ("failure", "c")]


@pytest.mark.parametrize(
    ("name", "id_"),
    [
        ("AC_01.md", "1"),
        ("ac-1-30-day-limit.md", "1"),
        ("ac-1a.md", "1a"),
        ("ac-2-1.md", "2.1"),
        ("us2-ac1.md", "2.1"),
        ("ac-11.md", None),
        ("ac-1.7.md", None),
    ],
)
def test_file_names(name, id_):
    names = CriterionLookup(parse_spec("spec.md", "- AC1: a\n- AC1a: b\n- AC2.1: c\n").criteria)
    assert getattr(names.criterion(name), "id", None) == id_


PIECES = [
    *("\n", "\n\n", "- ", "1. ", "  ", "## ", "#### ", "**", "---\n", "|", "|-|\n", ": ", "```\n", ". "),
    *("AC1", "AC2.1", "Acceptance Criteria", "Anti-Patterns", "User Journey", "User Story 1", "Scenario: "),
    *("Observable success", "Would fail if", "TODO", "the tea is hot", "Given", "SHALL", "é"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gives_findings_on_lines_that_exist(spec_text, first, second):
    files = {"spec.md": "- AC1: a\n\n" + spec_text, "evals/ac-1.md": first, "evals/ac-2.1.md": second}
    for finding in samples.findings(files):
        assert 1 <= finding.line <= files[finding.path].count("\n") + 1
