import pytest

from tests.support.ledgers import LOG, POLISHED, START, names, policy, row, rows

FAULTS = {
    "edit": POLISHED,
    "edited id": rows(1, 22, 3),
    "edited id of the last row": rows(1, 2, 33),
    "removal": rows(1, 3),
    "truncation": rows(1),
    "reordering": rows(3, 1, 2),
    "reformatting": START.replace(" ", ""),
    "deletion": None,
}


def revert_in_every_mode(repo, fault, merged):
    repo.fork(policy(strict=True) | {LOG: START})
    culprit = repo.commit({LOG: FAULTS[fault]})
    if merged:
        repo.git("branch", "--force", "main")
    repo.commit({"README": "other work"})
    repo.stage({LOG: START})
    uncommitted = [repo.verdict("check"), repo.verdict("check", "--staged")]
    repo.commit()
    assert [(f["rule"], f["commit"]) for f in repo.verdict("audit").findings] == [
        ("ledger/reverted", culprit)
    ]
    return uncommitted, repo.review(), [("ledger/reverted", culprit)]


# Undoing these only appends, and an append is judged without reading the past.
APPENDS = ("truncation", "deletion")


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_and_revert_are_one_warning(repo, fault):
    uncommitted, review, warning = revert_in_every_mode(repo, fault, merged=False)
    assert [(f["rule"], f["commit"]) for f in review.findings] == warning
    for verdict in uncommitted:
        assert [(f["rule"], f["commit"]) for f in verdict.findings] == ([] if fault in APPENDS else warning)
        assert verdict.data["approval"] is None


@pytest.mark.parametrize("fault", FAULTS)
def test_undoing_a_fault_of_base_needs_approval(repo, fault):
    uncommitted, review, _ = revert_in_every_mode(repo, fault, merged=True)
    assert sorted(names(review)) == ([] if fault in APPENDS else ["merged-fault-undone", "reverted"])
    assert review.data["approval"] == (None if fault in APPENDS else "awaiting")
    assert not any(verdict.blocked for verdict in (*uncommitted, review))


def play(repo, *versions):
    repo.fork(policy() | {LOG: START})
    return [repo.commit({LOG: version}) for version in versions]


def blamed(verdict):
    return [error["commit"] for error in verdict.errors]


def test_revert_may_not_take_an_honest_row_along(repo):
    _, revert = play(repo, POLISHED + row(4), START)
    assert [(e["commit"], e["line"]) for e in repo.review().errors] == [(revert, 4)]


def test_row_appended_after_a_truncation_is_no_replacement(repo):
    _, revert = play(repo, rows(1, 2) + row(4, "success"), START)
    assert blamed(repo.review()) == [revert]


def test_revert_of_a_revert_is_a_fault(repo):
    *_, again = play(repo, POLISHED, START, POLISHED)
    assert blamed(repo.review()) == blamed(repo.verdict("audit")) == [again]
    assert blamed(repo.verdict("check", "--base", "HEAD~1")) == [again]


def test_reordering_again_is_a_fault(repo):
    *_, again = play(repo, rows(2, 1, 3), START, rows(2, 1, 3))
    assert blamed(repo.review()) == blamed(repo.verdict("check", "--base", "HEAD~1")) == [again]


def test_two_edits_are_undone_by_restoring_the_original(repo):
    play(repo, POLISHED, POLISHED.replace("success", "partial"), START)
    assert names(repo.review()) == ["reverted"]


def test_rows_may_come_back_one_commit_at_a_time(repo):
    both = row(1, "success") + row(2, "success") + row(3)
    play(repo, both, POLISHED)
    assert repo.review().blocked
    repo.commit({LOG: START})
    assert not repo.review().blocked


def test_row_must_come_back_in_its_place(repo):
    play(repo, rows(1, 3), rows(1, 3, 2))
    assert names(repo.review()) == ["rows-reordered"]
    repo.commit({LOG: START})
    assert names(repo.review()) == ["reverted"]


def test_staged_fault_on_a_side_branch_does_not_free_a_real_row(repo):
    """The side branch pretends that the honest row only ever replaced the flattering one."""
    root = repo.commit(policy() | {LOG: row(1)})
    repo.fork({LOG: row(1) + row(2)}, "side")
    repo.git("reset", "--hard", root)
    repo.commit({LOG: row(1) + row(2, "success")})
    repo.commit({LOG: row(1) + row(2)})
    repo.git("merge", "--no-edit", "main")
    repo.commit({LOG: row(1) + row(2, "success")})
    assert repo.review().blocked
    assert repo.verdict("audit").blocked


def test_row_kept_in_a_sibling_ledger_has_not_come_back(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: rows(1, 3)})
    repo.commit({"logs/elsewhere.jsonl": row(2)})
    assert names(repo.review()) == ["row-removed"]


def test_restored_row_is_checked_like_any_new_row(repo):
    repo.commit(policy() | {LOG: START})
    repo.commit({LOG: rows(1, 3)})
    repo.fork(policy(schema="s.json") | {"s.json": '{"required": ["owner"]}'})
    repo.commit({LOG: START})
    assert repo.review().rules("error") == ["ledger/schema"]


def test_shallow_clone_cannot_prove_a_revert(repo, tmp_path):
    play(repo, START + row(4), POLISHED + row(4))
    clone = repo.clone(tmp_path / "shallow", "--depth=2")
    clone.stage({LOG: START + row(4)})
    run = clone.gatebook("check", "--staged")
    assert run.code == 2
    assert "git fetch --unshallow" in run.err
