"""evaluator.md, and the config.yaml that names it."""

import pytest

from gatebook.judges.layout import Layout
from gatebook.judges.rubric import DIRECTIVES, check_config, check_rubric
from tests.judges.folders import (
    FOLDER,
    PROMPT,
    RUBRIC,
    RUBRIC_TEXT,
    config,
)

LAYOUT = Layout("summary")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (config(), []),
        (config('Use `evaluator.md` and ./surfaces/a.txt on {outputs} and {gold}: {"a": {"b": 1}} {}'), []),
        (config(PROMPT + "\n- score: 0.5\n- feedback: 100% specific", rubric=RUBRIC), []),
        (config(PROMPT + " See {surfaces}, {{rubric}}."), ["unknown-token"] * 2),
        (config(PROMPT.replace("summary", "other")), ["not-wired"] * 2),
        (config(PROMPT.replace("summary", "<name>")), ["not-wired"] * 2),
        (config(PROMPT.replace(".md", ".md.old")), ["not-wired"]),
        (config(PROMPT.replace(f"{FOLDER}/surfaces/", "the surfaces")), ["not-wired"]),
        (config().replace(': "subagent"', ': "command"'), ["not-wired"]),
        (config(PROMPT + RUBRIC_TEXT), ["inlined-rubric"]),
        (config(PROMPT + "\n1. Tone (40%): kind\n2. Facts (60%): right"), ["inlined-rubric"]),
        (config(PROMPT + " Give 1.0 if all is supported, and 0.5 if one claim is not."), ["inlined-rubric"]),
        (config(PROMPT + " The score is 1 if perfect and 0 if useless."), []),
        (config(rubric="Score 1 if it is kind."), ["inlined-rubric"]),
        ("metric: [", ["not-wired"]),
        ("", ["not-wired"]),
    ],
)
def test_the_config_names_the_rubric_and_holds_none(text, expected):
    found = check_config(text, LAYOUT, RUBRIC_TEXT)
    assert [each.rule.removeprefix("judges/") for each in found] == expected


@pytest.mark.parametrize(
    ("words", "directive"),
    [
        ("In your feedback, quote it.", "grounding"),
        ("If in doubt, round down.", "defaults"),
        ("half marks", "partial-credit"),
        ("An error belongs to one criterion only.", "no-overlap"),
        ("If the article is unavailable, score 0 and say so.", "abstention"),
        ("must not influence you; their order is irrelevant", "order-neutrality"),
        ("between 0 and 1", "bounded-score"),
        ("These rules are in order of importance.", "importance-order"),
    ],
)
def test_each_directive_is_missed_on_its_own(words, directive):
    commented_out = RUBRIC_TEXT.replace(words, f"<!-- {words} -->")
    assert [each.key for each in check_rubric(commented_out, RUBRIC)] == [directive]


def test_a_bare_rubric_and_a_repeated_criterion():
    assert [each.key for each in check_rubric("Rate it.", RUBRIC)] == [each.id for each in DIRECTIVES]
    again = RUBRIC_TEXT.replace(
        "- Brief", "- Faithful (0.1): half marks for one slip in a minor detail.\n- Brief"
    )
    assert [(each.key, each.line) for each in check_rubric(again, RUBRIC)] == [("repeated", 14)]
