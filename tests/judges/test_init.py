"""`judge init`, and the edits to the registry that it shares with `judge register`."""

import pytest

from gatebook.judges import registry
from gatebook.judges.layout import REGISTRY, Layout
from gatebook.judges.stages.registry_edits import with_entry, with_field
from gatebook.model import CannotCheck

LAYOUT = Layout("summary")


def test_a_new_judge_is_an_honest_low(repo):
    repo.fork()
    run = repo.gatebook("judge", "init", "summary", "--agent-model", "a: b #c", "--judge-model", "1.5")
    assert "Next: " in run.out
    assert registry.parse(repo.read(REGISTRY)) == {"summary": registry.Entry(0, "low", "a: b #c", "1.5")}
    uncommitted = repo.verdict("check")
    repo.commit()
    for verdict in uncommitted, repo.review():
        assert verdict.results["judges", LAYOUT.folder]["label"] == "low"
        assert not verdict.blocked
        assert verdict.rules("warning") == ["judges/placeholder"] * 2


def test_a_second_run_adds_only_what_is_missing(repo):
    repo.gatebook("judge", "init", "summary", "--agent-model", "first")
    repo.write({LAYOUT.rubric: "Mine", LAYOUT.config: None})
    run = repo.gatebook("judge", "init", "summary", "--agent-model", "other", "--judge-model", "added")
    assert [line for line in run.out.splitlines() if "Created" in line] == [f"Created {LAYOUT.config}"]
    assert repo.read(LAYOUT.rubric) == "Mine"
    assert registry.parse(repo.read(REGISTRY)) == {"summary": registry.Entry(0, "low", "first", "added")}
    assert "agent_model stays `first`" in run.err


@pytest.mark.parametrize("name", ["../up", "a/b", ".git", "a b", "", "{outputs}", "NUL", "end.", "x" * 65])
def test_unsafe_names(repo, name):
    assert repo.gatebook("judge", "init", name).code == 2
    assert not (repo.path / ".gepa").exists()


def test_nothing_is_written_beside_a_broken_registry_or_through_a_link(repo, tmp_path):
    repo.write({REGISTRY: "agents:\n  a: [\n"})
    assert f"{REGISTRY}:" in repo.gatebook("judge", "init", "summary").err
    assert not (repo.path / LAYOUT.folder).exists()
    repo.write({REGISTRY: None, ".gepa/agents": tmp_path})
    assert "leads out of" in repo.gatebook("judge", "init", "summary").err
    assert not (tmp_path / "summary").exists()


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
