"""Real merges, under pre-commit, prek and the plain hooks."""

import pytest

from tests.support.hooks import MANAGERS, accepted, install, refused
from tests.support.ledgers import LOG, POLISHED, START, policy, row


@pytest.mark.parametrize("manager", MANAGERS)
def test_merges(repo, manager):
    repo.fork(policy() | {LOG: START}, "broken")
    repo.commit({LOG: POLISHED, "skills/a/SKILL.md": "no frontmatter\n"})
    for name, number in ("four", 4), ("five", 5):
        repo.git("switch", "--create", name, "main")
        repo.commit({LOG: START + row(number)})
    repo.switch("main")
    install(repo, manager, "pre-commit", "pre-merge-commit")

    output = refused(repo, "merge", "--no-ff", "--no-edit", "broken")
    assert "skills/no-frontmatter" in output
    assert "ledger/row-edited" in output
    repo.git("merge", "--abort")
    assert accepted(repo, "merge", "--no-ff", "--no-edit", "four").count("Passed:") == 1

    assert "CONFLICT" in refused(repo, "merge", "five")
    repo.stage({LOG: START + row(4)})
    assert "ledger/" in refused(repo, "commit", "--no-edit")
    repo.stage({LOG: START + row(4) + row(5)})
    accepted(repo, "commit", "--no-edit")


@pytest.mark.parametrize("manager", MANAGERS)
def test_clean_merge_is_held_to_the_other_parent_too(repo, manager):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + row(4)})
    repo.switch("main")
    install(repo, manager, "pre-merge-commit")
    assert "ledger/" in refused(repo, "merge", "--no-ff", "--no-edit", "--strategy=ours", "topic")


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_faults_that_have_already_landed_do_not_block_a_pull(repo, tmp_path, branch):
    repo.commit(policy() | {LOG: START})
    clone = repo.clone(tmp_path / "clone")
    repo.commit({LOG: POLISHED, "skills/a/SKILL.md": "no frontmatter\n"})
    clone.git("checkout", "-B", branch)
    clone.commit({"notes.txt": "mine\n"})
    install(clone, "plain", "pre-merge-commit")
    assert "Passed:" in accepted(clone, "pull", "--no-rebase", "--no-edit", "origin", "main")
