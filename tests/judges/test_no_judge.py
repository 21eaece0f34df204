import pytest


@pytest.mark.parametrize(("entry", "blocked"), [("{metric: exact}", False), ("{trust: low}", True)])
def test_a_listed_agent_needs_a_judge_only_if_trust_is_claimed(repo, entry, blocked):
    config = "metric: {mode: command, command: python score.py}\n"
    repo.commit({".gepa/registry.yaml": f"agents:\n  sql: {entry}\n", ".gepa/agents/sql/config.yaml": config})
    assert repo.verdict("check").blocked == blocked
