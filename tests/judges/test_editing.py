"""Edits to the registry's text."""

import pytest

from gatebook.judges import registry
from gatebook.judges.editing import with_entry, with_field
from gatebook.model import CannotCheck


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only a comment",
        "agents:",
        "agents: # none yet\nother: 1\n",
        "agents: ~\n",
        "agents: {}  # none\n",
        "{agents: {a: {trust: high},}}",
        "\ufeff# Café 🙂\r\nagents:\r\n    a:\r\n        trust: high  # earned\r\n\r\n# End\r\nother: 1",
        "agents:\n  a:\n    trust: high\n    notes: |\n      Text\n    tags:\n    - x\n    - y\n",
        "base: &base {trust: high}\nagents:\n  a: *base\n",
    ],
)
@pytest.mark.parametrize("name", ["new", "007"])
def test_an_entry_is_added_and_every_byte_stays(text, name):
    edited = with_entry(text, name, {"trust": "low"})
    assert registry.parse(edited) == registry.parse(text) | {name: registry.Entry(0, "low")}
    remaining = iter(edited)
    assert all(character in remaining for character in text.replace("~", ""))
    assert "\r" not in text or edited.count("\r\n") == edited.count("\n")


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (
            "\ufeff# Café 🙂 high\r\nagents:\r\n  b: {trust: high}\r\n  a:\r\n    trust: § # high\r\n",
            "high",
            "low",
        ),
        ("agents: {a: {note: high, trust: '§'}, b: {trust: high}}", "High", "low"),
        ('{"agents": {"a": {"trust": "§"}}}', "medium", "low"),
        ("agents:\n  b: {trust: &top high}\n  a: {trust: §}\n", "*top", "low"),
        ("base: &base {trust: §}\nagents:\n  a: *base\n", "high", "low"),
        ("agents:\n  a:\n    trust:§\n", "", " low"),
        ("agents:\n  a: {judge_model: m§}\n", "", ", trust: low"),
        ("agents:\n  b: &b {trust: high}\n  a:\n§    <<: *b\n", "", "    trust: low\n"),
    ],
)
def test_only_the_trust_changes(text, old, new):
    assert with_field(text.replace("§", old), "a", "trust", "low") == text.replace("§", new)


def test_an_entry_that_another_judge_shares_is_left_alone():
    with pytest.raises(CannotCheck, match="without changing something else"):
        with_field("agents:\n  a: &same {trust: high}\n  b: *same\n", "a", "trust", "low")
