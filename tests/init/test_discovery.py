"""Which files `init` proposes as ledgers."""

from pathlib import Path

from tests.support.adopting import LOG, POLICY, grow, init, listed, loaded, rows


def test_only_files_that_keep_growing_are_proposed_and_the_rest_get_a_reason(repo):
    versions = {
        LOG: [rows(1), rows(1, 2), rows(1, 2, 3)],
        "logs/inserted.jsonl": [rows(1), rows(2, 1), rows(2, 3, 1)],
        "logs/recoded.NDJSON": [rows(1) + "torn", rows(1, 2), rows(1, 2, 3).replace("\n", "\r\n")],
        "data/train.jsonl": [rows(1, 2)] * 3,
        "data/twice.jsonl": [rows(1), rows(1, 2), rows(1, 2) + "\n"],
        "state/edited.jsonl": [rows(1), rows(1, 2), rows(1, 5, 3)],
        "state/sorted.jsonl": [rows(2), rows(2, 1), rows(1, 2, 3)],
        "state/deleted.jsonl": [rows(1), None, rows(1, 2)],
        "tests/fixtures/log.jsonl": [rows(1), rows(1, 2), rows(1, 2, 3)],
        "link.jsonl": [Path(LOG)] * 3,
        "lfs.jsonl": [f"version https://git-lfs.github.com/spec/v1\nsize {n}\n" for n in range(3)],
    }
    commits = [repo.commit({path: own[n] for path, own in versions.items()})[:10] for n in range(3)]
    repo.write({"new.jsonl": rows(1)})
    out = init(repo)
    assert loaded(repo, POLICY)["ledgers"] == [LOG, "logs/inserted.jsonl", "logs/recoded.NDJSON"]
    assert listed(out, "fewer than 2") == ["data/train.jsonl (never grew)", "data/twice.jsonl (grew once)"]
    assert listed(out, "dropped or reordered") == [
        f"state/{name}.jsonl (in {commits[n]})" for name, n in (("deleted", 1), ("edited", 2), ("sorted", 2))
    ]
    assert listed(out, "fixtures") == ["tests/fixtures/log.jsonl"]
    assert listed(out, "not committed") == ["new.jsonl"]
    assert listed(out, "could not check") == [
        "lfs.jsonl (it is a Git LFS pointer)",
        "link.jsonl (it is a symlink)",
    ]


def test_odd_names_become_patterns_that_match_nothing_else(repo):
    odd = ["a [1].jsonl", "#b.jsonl", "!c.jsonl", "d*.jsonl", 'é: "q".jsonl', "top.jsonl", "2024/1.jsonl"]
    grow(repo, *odd, "back\\slash.jsonl", "new\nline.jsonl")
    repo.commit(dict.fromkeys(["a 1.jsonl", "dx.jsonl", "sub/top.jsonl"], rows(1)))
    assert len(listed(init(repo), "could not check")) == 2
    assert {subject for gate, subject in repo.verdict("check").results if gate == "ledger"} == set(odd)
    files = repo.git("ls-files", "-z")
    records = repo.git("check-attr", "-z", "--stdin", "merge", stdin=files).split("\0")
    assert {
        path for path, value in zip(records[::3], records[2::3], strict=False) if value == "gatebook"
    } == set(odd)


def test_history_is_followed_through_a_rename(repo):
    grow(repo, "old.jsonl")
    repo.commit({"old.jsonl": None, LOG: rows(0, 1, 2)})
    assert listed(init(repo), "Proposed") == [f"{LOG} (grew in 2 commits)"]


def test_a_merge_that_drops_a_side_is_a_rewrite_and_a_union_is_not(repo):
    repo.fork({LOG: rows(1), "lossy.jsonl": rows(1), ".gitattributes": f"{LOG} merge=union\n"})
    repo.commit({LOG: rows(1, 2), "lossy.jsonl": rows(1, 2)})
    repo.switch("main")
    repo.commit({LOG: rows(1, 3), "lossy.jsonl": rows(1, 3)})
    repo.git("merge", "--no-edit", "--strategy-option=ours", "topic")
    out = init(repo)
    assert listed(out, "Proposed") == [f"{LOG} (grew in 2 commits)"]
    assert listed(out, "dropped or reordered")[0].startswith("lossy.jsonl")


def test_a_file_that_would_block_the_adoption_is_left_out(repo):
    grow(repo, "edited.jsonl", "torn.jsonl", "branch.jsonl", "gone.jsonl")
    repo.fork()
    repo.commit({"branch.jsonl": rows(0, 1, 2) + "{"})
    repo.write({"edited.jsonl": rows(0, 1, 7), "torn.jsonl": rows(0, 1, 2) + "{", "gone.jsonl": None})
    assert len(listed(init(repo), "not merged yet")) == 4
    repo.commit()
    assert not repo.review().blocked


def test_a_shallow_clone_says_what_it_could_not_see(repo, tmp_path):
    grow(repo)
    out = init(repo.clone(tmp_path / "clone", "--depth=1"))
    assert listed(out, "lacks the history") == [LOG]
    assert "git fetch --unshallow" in out


def test_an_ignored_ledger_is_named_with_a_cure_that_works(repo):
    repo.commit({".gitignore": "logs/\n.gatebook/\nnode_modules/\n"})
    repo.write(dict.fromkeys([LOG, ".gatebook/events.jsonl", "node_modules/x/y.jsonl"], rows(1)))
    out = init(repo)
    assert listed(out, "Ledgers that git ignores")[0] == ".gatebook/events.jsonl (.gitignore:2)"
    assert listed(out, "since git ignores")[0] == f"{LOG} (.gitignore:1)"
    assert "node_modules" not in out
    refusal = repo.gatebook("init", "--yes", "--ledger", LOG)
    assert (refusal.code, f"git add --force {LOG}" in refusal.err) == (2, True)
    repo.git("add", "--force", LOG)
    init(repo, "--ledger", LOG)
    repo.stage()
    assert repo.verdict("check", "--staged").results["ledger", LOG]["status"] == "pass"
