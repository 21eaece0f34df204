"""`judge init`"""

import pytest

from gatebook.judges import registry
from gatebook.judges.layout import REGISTRY, Layout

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
