"""Warnings about what a run could not look at: a policy below the root, and history where there is no git."""

import pytest

from tests.support.ledgers import LOG, START, policy
from tests.support.repo import Folder

NOT_AT_ROOT, NO_HISTORY = "policy/not-at-root", "policy/no-history"


@pytest.mark.parametrize("path", ["service/.gatebook.yml", "a/b/.gatebook.yaml", "a/.Gatebook.yml.txt"])
def test_a_policy_below_the_root_warns_the_changes_that_write_it(repo, path):
    repo.fork()
    repo.stage({path: "ledgers: [logs/a.jsonl]\n"})
    staged = repo.verdict("check", "--staged")
    repo.commit()
    for verdict in staged, repo.review(), repo.verdict("check"):
        assert [(f["rule"], f["path"]) for f in verdict.warnings] == [(NOT_AT_ROOT, path)]
    for other in {"service/notes.txt": "x\n"}, {path: None}:
        repo.stage(other)
        assert repo.verdict("check", "--staged").findings == []


def test_an_excluded_policy_is_a_fixture(repo):
    repo.commit({".gatebook.yml": "exclude: [examples/]\n"})
    repo.stage({"examples/one/.gatebook.yml": "", "docs/sample.gatebook.yml": ""})
    assert repo.verdict("check").findings == repo.verdict("check", "--staged").findings == []


@pytest.fixture
def plain(tmp_path):
    folder = Folder(tmp_path)
    folder.write(policy() | {LOG: START, ".gatebook/other.jsonl": START, "skills/a/SKILL.md": "text\n"})
    return folder


@pytest.mark.parametrize("args", [(), ("--only", "ledger")])
def test_ledgers_with_no_git_draw_one_warning(plain, args):
    [warning] = [f for f in plain.verdict("check", *args).warnings if f["rule"] == NO_HISTORY]
    assert warning["message"].startswith("the history of 2 files was not checked")


@pytest.mark.parametrize(
    ("settings", "args"),
    [
        ("", ["skills"]),
        ("", ["--only", "skills"]),
        ("exclude: ['*.jsonl']", []),
        (f"rules: {{{NO_HISTORY}: off}}", []),
    ],
)
def test_no_warning_where_history_has_no_say(plain, settings, args):
    plain.write({".gatebook.yml": settings})
    assert NO_HISTORY not in plain.verdict("check", *args).rules()


def test_a_repository_with_no_commits_has_all_of_its_history(repo):
    repo.write(policy() | {LOG: START})
    assert repo.verdict("check").findings == []
