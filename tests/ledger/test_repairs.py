"""Every refusal has a way out, and no way out frees an honest row."""

import pytest

from tests.support.ledgers import LOG, START, names, policy, row, rows

SCHEMA = policy(schema="s.json") | {"s.json": '{"required": ["outcome"]}'}
ARCHIVE = "old/1.jsonl"


def passes_everywhere(repo, files):
    repo.stage(files)
    staged = repo.verdict("check", "--staged")
    repo.commit()
    return [not verdict.blocked for verdict in (staged, repo.review(), repo.verdict("audit"))]


def clash_between_branches(repo, other):
    repo.fork(policy(unique="id") | {LOG: START})
    repo.commit({LOG: START + row(5)})
    repo.git("switch", "--force-create", other, "main")
    repo.commit({LOG: START + row(5, "success")})
    repo.switch("topic")
    repo.git("merge", "--strategy=ours", "--no-commit", other)


def test_row_yields_its_key_to_one_in_base(repo):
    clash_between_branches(repo, "main")
    assert passes_everywhere(repo, {LOG: START + row(5, "success")}) == [True] * 3


def test_side_branch_cannot_push_a_row_out(repo):
    clash_between_branches(repo, "side")
    assert passes_everywhere(repo, {LOG: START + row(5, "success")}) == [False] * 3


def test_clash_between_branches_is_settled_by_a_new_key(repo):
    clash_between_branches(repo, "side")
    repo.stage({LOG: START + row(5, "success") + row(5)})
    assert repo.verdict("check", "--staged").rules("error") == ["ledger/not-unique"]
    assert passes_everywhere(repo, {LOG: START + row(5, "success") + row(6)}) == [True] * 3


@pytest.mark.parametrize("mended", [START, START + row(9)])
@pytest.mark.parametrize("inserted", [row(9) + START, rows(1, 2, 9, 3)])
def test_insertion_into_a_strict_ledger_can_be_mended(repo, inserted, mended):
    repo.fork(policy(strict=True) | {LOG: START})
    repo.commit({LOG: inserted})
    assert passes_everywhere(repo, {LOG: mended}) == [True] * 3


def test_audit_agrees_when_the_pull_request_brought_the_policy(repo):
    repo.fork({LOG: START})
    repo.commit(SCHEMA | {LOG: START + "{}\n"})
    assert passes_everywhere(repo, {LOG: START}) == [True] * 3
    repo.switch("main")
    repo.git("merge", "--no-ff", "--no-edit", "topic")
    assert names(repo.verdict("audit")) == ["row-repaired"]


def test_bad_rotation_can_be_reverted(repo):
    repo.fork(policy(archive="old/") | {LOG: START})
    repo.commit({LOG: rows(1, 3), ARCHIVE: row(2)})
    assert passes_everywhere(repo, {LOG: START, ARCHIVE: None}) == [True] * 3


def test_edit_can_be_undone_while_rotating(repo):
    repo.fork(policy(archive="old/") | {LOG: START})
    repo.commit({LOG: row(1, "success") + rows(2, 3)})
    assert passes_everywhere(repo, {LOG: row(3), ARCHIVE: rows(1, 2)}) == [True] * 3


@pytest.mark.parametrize(
    ("commits", "whole"),
    [
        (
            [{LOG: row(1, "success") + rows(2, 3)}, {LOG: row(3), ARCHIVE: row(1, "success") + row(2)}],
            {LOG: row(3), ARCHIVE: rows(1, 2)},
        ),
        ([{LOG: rows(2, 1, 3)}, {LOG: None, "logs/b.jsonl": rows(2, 1, 3)}], {"logs/b.jsonl": START}),
        ([{LOG: START.rstrip()}, {LOG: START.rstrip() + row(4)}], {LOG: START + row(4)}),
    ],
    ids=["edited, then archived", "reordered, then renamed", "glued"],
)
def test_fix_follows_the_rows(repo, commits, whole):
    repo.fork(policy(archive="old/", unique="id") | {LOG: START})
    for files in commits:
        repo.commit(files)
    repo.gatebook("fix")
    assert {path: repo.read(path) for path in whole} == whole
    assert passes_everywhere(repo, {}) == [True] * 3


def test_restored_row_may_not_stand_beside_its_forgery(repo):
    repo.fork(policy(unique="id") | {LOG: START})
    repo.commit({LOG: rows(1, 2) + row(3, "success")})
    repo.commit({LOG: rows(1, 2) + row(3, "success") + row(3)})
    assert repo.review().rules("error") == ["ledger/not-unique"]
