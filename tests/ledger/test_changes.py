"""One commit against its parent, in every mode."""

from pathlib import Path

import pytest

from tests.support.ledgers import LOG, POLISHED, START, found, names, policy, row, rows

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
CASES = {
    "append": ({LOG: START + row(4)}, []),
    "append after a blank line": ({LOG: START + "\n  \n" + row(4)}, []),
    "append with crlf": ({LOG: START + row(4).replace("\n", "\r\n")}, []),
    "append a copy": ({LOG: START + row(3)}, []),
    "line separator in a row": ({LOG: START + '{"text": "a\u2028b\x85c"}\n'}, []),
    "final newline dropped": ({LOG: START.rstrip()}, []),
    "another ledger created": ({"logs/other.jsonl": rows(1)}, []),
    "renamed": ({LOG: None, "logs/older.jsonl": START + row(4)}, []),
    "renamed and begun anew": ({LOG: rows(4), "logs/runs.1.jsonl": START}, []),
    "insert": ({LOG: rows(1, 8, 9, 2, 3)}, [("rows-inserted", 2)]),
    "to crlf": ({LOG: START.replace("\n", "\r\n")}, [("line-ends-changed", 1)]),
    "bom added": ({LOG: "\ufeff" + START}, [("line-ends-changed", 1), ("bom", 1)]),
    "edit": ({LOG: POLISHED}, [("row-edited", 2)]),
    "edit the last row": ({LOG: rows(1, 2) + row(3, "success")}, [("row-edited", 3)]),
    "edit under crlf": ({LOG: POLISHED.replace("\n", "\r\n")}, [("row-edited", 2), ("line-ends-changed", 1)]),
    "trailing space": ({LOG: START.replace("}\n", "} \n", 1)}, [("row-edited", 1)]),
    "reformat": ({LOG: START.replace(" ", "")}, [("row-edited", 1)]),
    "remove": ({LOG: rows(1, 3)}, [("row-removed", 2)]),
    "remove the last and append": ({LOG: rows(1, 2) + row(4, "success")}, [("row-removed", 3)]),
    "empty": ({LOG: ""}, [("row-removed", 1)]),
    "reorder": ({LOG: rows(1, 3, 2)}, [("rows-reordered", 2)]),
    "delete": ({LOG: None}, [("deleted", 1)]),
    "renamed out of the entry": ({LOG: None, "attic/runs.jsonl": START}, [("deleted", 1)]),
    "renamed into another entry": ({LOG: None, ".gatebook/runs.jsonl": START}, [("deleted", 1)]),
    "renamed and edited": ({LOG: None, "logs/older.jsonl": POLISHED}, [("row-edited", 2)]),
    "symlink": ({LOG: Path("../copy"), "copy": START}, [("deleted", 1)]),
    "folder becomes a symlink": ({"logs": Path("real"), "real/runs.jsonl": START}, [("deleted", 1)]),
    "lfs pointer": ({LOG: LFS}, [("deleted", 1)]),
    "glued onto the last row": ({LOG: START.rstrip() + row(4)}, [("row-removed", 3), ("invalid-row", 3)]),
    "to utf-16": ({LOG: START.encode("utf-16")}, [("row-removed", 1), ("invalid-row", 1)]),
    "new symlink": ({"logs/link.jsonl": Path("runs.jsonl")}, [("not-a-file", None)]),
    "new lfs pointer": ({"logs/big.jsonl": LFS}, [("not-a-file", None)]),
}


@pytest.mark.parametrize("case", CASES)
def test_every_mode_agrees(repo, case):
    files, expected = CASES[case]
    repo.fork(policy() | {LOG: START})
    repo.write(files)
    assert found(repo.verdict("check")) == expected
    repo.stage()
    assert found(repo.verdict("check", "--staged")) == expected
    repo.commit()
    assert found(repo.review()) == expected


def test_edit_names_commit_line_and_fields_but_no_value(repo):
    repo.fork(policy() | {LOG: row(1) + row(2, token="s3cret", cost=5)})
    culprit = repo.commit({LOG: row(1) + row(2, token="x", note="y")})
    repo.commit({"README": "later"})
    verdict = repo.review()
    (error,) = verdict.errors
    assert (error["commit"], error["line"]) == (culprit, 2)
    assert error["message"] == "this row was edited: `token`, `cost`, `note` changed"
    assert "s3cret" not in verdict.text


def test_row_added_and_polished_within_the_branch(repo):
    repo.fork(policy() | {LOG: row(1)})
    repo.commit({LOG: START})
    culprit = repo.commit({LOG: POLISHED})
    assert [error["commit"] for error in repo.review().errors] == [culprit]


def test_ledger_added_and_deleted_within_the_branch(repo):
    repo.fork(policy())
    repo.commit({LOG: START})
    repo.commit({LOG: None})
    assert names(repo.review()) == ["deleted"]


def test_many_scattered_edits_are_rolled_up(repo):
    repo.fork(policy() | {LOG: rows(*range(100))})
    repo.commit({LOG: "".join(row(n, "success" if n % 2 else "failed") for n in range(100))})
    errors = repo.review().errors
    assert len(errors) == 11
    assert errors[-1]["message"].startswith("40 rows")


@pytest.mark.parametrize("after", [rows(1, 2, 3), rows(2, 1, 3)])
def test_either_copy_of_a_duplicate_may_go(repo, after):
    repo.fork(policy() | {LOG: rows(1, 2, 1, 3)})
    repo.commit({LOG: after})
    verdict = repo.review()
    assert (names(verdict), verdict.blocked) == (["duplicate-removed"], False)


def test_crlf_row_may_follow_a_last_line_with_no_end(repo):
    repo.fork(policy() | {LOG: START.rstrip()})
    repo.commit({LOG: START.rstrip() + "\r\n" + row(4)})
    assert found(repo.review()) == []


def test_strict_refuses_an_insertion_but_an_audit_only_warns(repo):
    repo.fork(policy(strict=True) | {LOG: START})
    repo.commit({LOG: rows(1, 9, 2, 3)})
    assert repo.review().rules("error") == ["ledger/rows-inserted"]
    assert repo.verdict("audit").rules("warning") == ["ledger/rows-inserted"]


def test_strict_allows_a_torn_line_to_be_mended_in_place(repo):
    repo.fork(policy(strict=True) | {LOG: row(1) + '{"id": 2, "out\n' + row(3)})
    repo.commit({LOG: START})
    assert found(repo.review()) == [("bad-line-removed", 2)]


def test_ledger_that_is_read_by_name_cannot_be_renamed(repo):
    repo.fork({".gatebook/effectiveness.jsonl": START, ".gatebook/notes.jsonl": rows(7)})
    repo.commit({".gatebook/notes.jsonl": None, ".gatebook/memo.jsonl": rows(7)})
    assert not repo.review().blocked
    repo.commit({".gatebook/effectiveness.jsonl": None, ".gatebook/old.jsonl": START})
    assert names(repo.review()) == ["deleted"]


def test_other_jsonl_files_are_not_ledgers(repo):
    repo.fork(policy() | {"data/train.jsonl": START, "logs/deep/runs.jsonl": START})
    repo.commit({"data/train.jsonl": "", "logs/deep/runs.jsonl": ""})
    assert repo.review().results == {}


@pytest.mark.parametrize("pattern", ["logs/", "logs", "./logs/*", "runs.jsonl", "logs\\*.jsonl", "**/r?ns.*"])
def test_patterns(repo, pattern):
    repo.fork({".gatebook.yml": f"ledgers:\n  - '{pattern}'\n", LOG: START})
    repo.commit({LOG: POLISHED, "logs/README.md": "# Logs\n", "logs/.gitkeep": ""})
    verdict = repo.review()
    assert (list(verdict.results), names(verdict)) == ([("ledger", LOG)], ["row-edited"])


ROTATIONS = {
    "oldest rows": ({LOG: rows(3, 4), "old/1.jsonl": rows(1, 2)}, []),
    "everything": ({LOG: None, "old/1.jsonl": START}, []),
    "into two files": ({LOG: rows(3), "old/1.jsonl": rows(1), "old/2.jsonl": rows(2)}, []),
    "one goes missing": ({LOG: rows(3), "old/1.jsonl": rows(1)}, ["row-removed"]),
    "edited on the way": ({LOG: rows(3), "old/1.jsonl": row(1) + row(2, "success")}, ["row-removed"]),
    "shuffled on the way": ({LOG: rows(3), "old/1.jsonl": rows(2, 1)}, ["rows-reordered"]),
    "one picked out": ({LOG: rows(1, 3), "old/1.jsonl": rows(2)}, ["rows-reordered"]),
}


@pytest.mark.parametrize("case", ROTATIONS)
def test_rotation(repo, case):
    files, expected = ROTATIONS[case]
    repo.fork(policy(archive="old/*.jsonl") | {LOG: START})
    repo.commit(files)
    assert names(repo.review()) == names(repo.verdict("audit")) == expected


def test_archive_is_a_ledger_too(repo):
    repo.fork(policy(archive="old/*.jsonl") | {LOG: rows(4), "old/1.jsonl": START})
    repo.commit({"old/1.jsonl": POLISHED})
    assert [(e["rule"], e["path"]) for e in repo.review().errors] == [("ledger/row-edited", "old/1.jsonl")]
