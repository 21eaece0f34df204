import pytest

from gatebook.ledger import validation
from gatebook.rows import store, timeline, versions
from tests.support.ledgers import LOG, POLISHED, START, names, policy, row, rows


def test_any_file_can_be_named_even_an_excluded_or_deleted_one(repo):
    odd = "data/a [1]*.jsonl"
    repo.commit({odd: START, ".gatebook.yml": "exclude: [data/]"})
    repo.commit({odd: None})
    assert repo.verdict("audit").results == {}
    assert names(repo.verdict("audit", odd)) == ["deleted"]


def test_since_leaves_older_faults_out(repo):
    repo.commit(policy() | {LOG: START})
    since = repo.commit({LOG: POLISHED})
    repo.commit({LOG: POLISHED + row(4)})
    assert repo.verdict("audit").blocked
    assert not repo.verdict("audit", "--since", since).blocked
    assert not repo.verdict("audit", "--since", "HEAD", LOG).blocked


@pytest.mark.parametrize("name", ["logs/typo.jsonl", "logs/untracked.jsonl"])
def test_ledger_that_no_commit_holds(repo, name):
    repo.commit(policy() | {LOG: START})
    repo.write({"logs/untracked.jsonl": START})
    run = repo.gatebook("audit", name)
    assert run.code == 2
    assert name in run.err


@pytest.mark.parametrize("command", [["audit"], ["check", "--base", "origin/main"]])
def test_shallow_history_is_exit_2(repo, tmp_path, command):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: POLISHED})
    repo.commit()
    run = repo.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch").gatebook(*command)
    assert run.code == 2
    assert "fetch-depth: 0" in run.err


def test_replace_refs_and_grafts_hide_nothing(repo):
    first = repo.commit(policy() | {LOG: row(1)})
    repo.commit({LOG: START})
    head = repo.commit({LOG: POLISHED})
    repo.git("replace", "--graft", head, first)
    repo.write({".git/info/grafts": f"{head} {first}\n"})
    assert names(repo.verdict("audit")) == ["row-edited"]


def remove_object(repo, name):
    blob = repo.git("rev-parse", name)
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()


def test_only_the_needed_blobs_must_be_present(repo):
    repo.commit(policy() | {LOG: row(1), "big.bin": "x"})
    repo.fork({LOG: START})
    repo.commit({LOG: START + row(4)})
    remove_object(repo, "HEAD:big.bin")
    remove_object(repo, f"HEAD~2:{LOG}")
    assert not repo.review().blocked
    run = repo.gatebook("audit")
    assert run.code == 2
    assert "missing" in run.err


def test_appends_are_proved_without_reading_old_versions(repo, monkeypatch):
    from gatebook.git.history import History

    padding = "x" * 20_000
    for count in range(1, 20):
        repo.commit(policy() | {LOG: "".join(row(n, pad=padding) for n in range(count))})
    read, real = [], History.read
    monkeypatch.setattr(History, "read", lambda self, blob: read.append(blob) or real(self, blob))
    assert repo.verdict("audit").results["ledger", LOG]["metrics"] == {"lines": 19, "commits": 19}
    assert len(read) == 2  # the last version, and the first as the file's creation


def test_ledger_over_the_limit_never_passes(repo, monkeypatch):
    for module in store, timeline, validation, versions:
        monkeypatch.setattr(module, "MAX_LEDGER_BYTES", len(START))
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: rows(1, 2, 3, 4)})
    assert names(repo.review()) == ["too-large"]
    assert names(repo.verdict("check")) == ["too-large"]
