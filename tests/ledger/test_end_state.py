"""Whatever the commits in between do, head holds base's lines, and every other row is checked as new."""

import json

import pytest

from tests.support.ledgers import LOG, POLISHED, START, names, policy, row, rows

UNION = {".gitattributes": "*.jsonl merge=union\n"}
SCHEMA = {"s.json": '{"required": ["outcome"]}'}
REJECTED = '{"id": 4}\n'
FAIL, OK = '{"check": "fail"}\n', '{"check": "ok"}\n'
ARCHIVE = "old/1.jsonl"
LEAK = row(9, key="s3cret")


def state(verdict):
    return "blocked" if verdict.blocked else verdict.data["approval"] or "green"


def on_main(repo, files):
    repo.switch("main")
    repo.commit(files)
    repo.switch("topic")


def land(repo, how="--no-ff"):
    repo.switch("main")
    repo.git("merge", how, "--no-edit", "topic")
    if how == "--squash":
        repo.commit()


def waive(repo, rule):
    run = repo.gatebook("waive", rule, LOG, "--reason", "It held a key.")
    assert run.code == 0, run.err


@pytest.mark.parametrize("between", [START, START + row(4)], ids=["reverted", "mended"])
def test_rejected_row_is_rejected_however_it_came_back(repo, between):
    repo.fork(policy(schema="s.json") | SCHEMA | {LOG: START})
    for version in START + REJECTED, between, START + REJECTED:
        repo.commit({LOG: version})
    assert repo.review().rules("error") == ["ledger/schema"]


def test_mended_row_cannot_be_polished_by_flipping_it(repo):
    repo.fork(policy(schema="s.json") | SCHEMA | {LOG: START})
    for last in REJECTED, row(4), row(4, "success"), row(4), row(4, "success"):
        repo.commit({LOG: START + last})
    assert repo.review().rules("error") == ["ledger/row-edited"]


def test_rename_does_not_carry_rows_past_a_schema(repo):
    entries = [{"path": "logs/*.jsonl"}, {"path": "logs/typed.jsonl", "schema": "s.json"}]
    repo.fork({".gatebook.yml": json.dumps({"ledgers": entries}), LOG: REJECTED} | SCHEMA)
    repo.commit({LOG: None, "logs/typed.jsonl": REJECTED})
    assert repo.review().rules("error") == ["ledger/schema"]


EQUAL_ROWS = {
    "fewer copies": (FAIL * 5, {LOG: FAIL + OK * 4}, "awaiting"),
    "under other line ends": (FAIL * 2, {LOG: FAIL.replace("\n", "\r\n")}, "awaiting"),
    "copies change places": (FAIL + OK + FAIL + OK, {LOG: FAIL + OK + OK + FAIL}, "blocked"),
    "across a rename": (FAIL * 3 + START, {LOG: None, "logs/b.jsonl": FAIL + START}, "awaiting"),
    "all archived": (FAIL * 3 + OK, {LOG: FAIL + OK, ARCHIVE: FAIL * 2}, "green"),
    "one archived for three": (FAIL * 3 + OK, {LOG: OK, ARCHIVE: FAIL}, "awaiting"),
    "written again after a rotation": (FAIL + OK, {LOG: FAIL, ARCHIVE: FAIL + OK}, "green"),
    "rotated and renamed": (START, {LOG: None, ARCHIVE: row(1), "logs/b.jsonl": rows(2, 3)}, "green"),
}


@pytest.mark.parametrize("case", EQUAL_ROWS)
def test_every_copy_counts(repo, case):
    before, after, expected = EQUAL_ROWS[case]
    repo.fork(policy(archive="old/") | {LOG: before})
    repo.stage(after)
    staged = repo.verdict("check", "--staged")
    repo.commit()
    assert state(staged) == state(repo.review()) == expected
    assert state(repo.verdict("audit")) == expected.replace("awaiting", "green")


def test_ledger_cannot_vanish_into_a_sibling_with_equal_rows(repo):
    repo.fork(policy() | {LOG: FAIL, "logs/b.jsonl": FAIL})
    repo.commit({LOG: None, "logs/b.jsonl": FAIL + OK})
    assert state(repo.review()) == "awaiting"


def test_chain_of_renames_with_equal_rows(repo):
    repo.fork(policy() | {LOG: FAIL + OK, "logs/1.jsonl": FAIL + row(1)})
    repo.commit({LOG: row(2), "logs/1.jsonl": FAIL + OK, "logs/2.jsonl": FAIL + row(1)})
    assert names(repo.review()) == []


def test_equal_rows_that_the_branch_wrote_count_too(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + FAIL * 5})
    repo.commit({LOG: START + FAIL})
    assert state(repo.review()) == "awaiting"


def test_merge_may_not_reorder_base(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({"a": ""})
    on_main(repo, {"b": ""})
    repo.git("merge", "--no-commit", "main")
    culprit = repo.commit({LOG: rows(3, 1, 2)})
    repo.commit({LOG: rows(3, 1, 2, 4)})
    assert [(f["rule"], f["commit"]) for f in repo.review().findings] == [("ledger/rows-reordered", culprit)]
    repo.gatebook("fix")
    repo.commit()
    land(repo)
    assert (repo.read(LOG), repo.verdict("audit").blocked) == (rows(1, 2, 3, 4), False)


def test_merge_may_not_slip_a_row_into_a_strict_ledger(repo):
    repo.fork(policy(strict=True) | {LOG: START})
    repo.commit({"a": ""})
    on_main(repo, {"b": ""})
    repo.git("merge", "--no-commit", "main")
    repo.commit({LOG: rows(1, 9, 2, 3)})
    assert repo.review().rules("error") == ["ledger/rows-inserted"]


@pytest.mark.parametrize(
    ("before", "after", "says_not_jsonl"),
    [
        ("first\nsecond\n", "second\n", True),
        ("first\nsecond\n", "second\nfirst\n", True),
        ("same\nsame\n", "same\n", True),
        ("first\n", None, True),
        (START + "torn\n", START, False),
        (START + "torn\n", "torn\n" + START, False),
    ],
)
def test_line_of_base_that_is_no_row(repo, before, after, says_not_jsonl):
    repo.fork(policy() | {LOG: before})
    repo.commit({LOG: after})
    verdict = repo.review()
    assert (names(verdict), state(verdict)) == (["bad-line-removed"], "awaiting")
    assert ("not JSONL" in verdict.warnings[0]["message"]) == says_not_jsonl


def test_torn_line_of_the_branch_is_free_to_go(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + "torn\n"})
    repo.stage({LOG: START})
    assert repo.verdict("check", "--staged").findings == []


@pytest.mark.parametrize("redacted", [row(9, key=""), ""], ids=["edited", "removed"])
@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_union_does_not_bring_back_a_redacted_row(repo, redacted, how):
    repo.fork(policy() | UNION | {LOG: START + LEAK})
    repo.commit({LOG: START + LEAK + row(4)})
    repo.switch("main")
    repo.write({LOG: START + redacted})
    waive(repo, "row-edited" if redacted else "row-removed")
    repo.commit()
    repo.switch("topic")
    repo.git(how, "main")
    assert repo.review().rules("error") == ["ledger/redaction-restored"]
    repo.commit({LOG: repo.read(LOG).replace(LEAK, "")})
    assert state(repo.review()) == "green"
    land(repo)
    assert not repo.verdict("audit").blocked


@pytest.mark.parametrize(("how", "old"), [("merge", START), ("merge", FAIL + OK), ("rebase", START)])
def test_union_does_not_bring_back_archived_rows(repo, how, old):
    repo.fork(policy(archive="old/") | UNION | {LOG: old})
    repo.commit({LOG: old + row(4)})
    on_main(repo, {LOG: "", ARCHIVE: old})
    repo.git(how, "main")
    assert set(repo.review().rules("error")) == {"ledger/archived-row-restored"}
    repo.gatebook("fix")
    assert repo.read(LOG) == row(4)
    repo.commit()
    assert state(repo.review()) == "green"
    land(repo)
    assert not repo.verdict("audit").blocked


def test_new_row_in_an_archive_may_not_repeat_a_live_key(repo):
    repo.fork(policy(archive="old/", unique="id") | {LOG: START})
    repo.commit({ARCHIVE: row(2, "success")})
    assert repo.review().rules("error") == ["ledger/not-unique"]


@pytest.mark.parametrize("settings", [{}, {"unique": "id"}, {"strict": True}])
@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
@pytest.mark.parametrize(
    ("by_hand", "fixed"), [(None, (0, 7, 5, 1, 2)), (rows(0, 1, 7, 5, 2), (0, 5, 1, 7, 2))]
)
def test_fix_gets_a_branch_stacked_on_a_squashed_one_to_green(repo, settings, how, by_hand, fixed):
    repo.fork(policy(**settings) | UNION | {LOG: row(0)})
    repo.commit({LOG: rows(0, 1)})
    repo.commit({LOG: rows(0, 1, 7)})
    on_main(repo, {LOG: rows(0, 5, 1, 2)})
    repo.git("merge", "--no-commit", "main")
    repo.commit({LOG: rows(0, 1, 7, 5, 1, 2)})
    if by_hand:
        repo.commit({LOG: by_hand})
        assert repo.review().rules("error") == ["ledger/rows-reordered"]
    repo.gatebook("fix")
    repo.commit()
    assert state(repo.review()) == "green"
    land(repo, how)
    assert (repo.read(LOG), repo.verdict("audit").blocked) == (rows(*fixed), False)


def test_merged_waiver_covers_no_later_edit(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: row(1)})
    waive(repo, "row-removed")
    repo.commit({LOG: rows(1, 3)})
    land(repo)
    repo.git("switch", "--force-create", "topic")
    repo.write({LOG: row(1) + row(3, "success")})
    verdicts = [repo.verdict("check")]
    repo.stage()
    verdicts.append(repo.verdict("check", "--staged"))
    repo.commit()
    assert [state(verdict) for verdict in (*verdicts, repo.review())] == ["blocked"] * 3
    waive(repo, "row-edited")
    repo.commit()
    assert state(repo.review()) == "awaiting"


def test_branch_stacked_on_a_squashed_waiver_needs_no_second_one(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: POLISHED})
    waive(repo, "row-edited")
    repo.commit()
    land(repo, "--squash")
    repo.switch("topic")
    repo.git("merge", "--no-edit", "main")
    repo.commit({LOG: POLISHED + row(4)})
    assert state(repo.review()) == "green"


OUT_OF_ORDER = {
    "dealt over two archives": {LOG: "", ARCHIVE: rows(0, 1, 3), "old/2.jsonl": row(2)},
    "ahead of older rows": {LOG: rows(2, 3), ARCHIVE: rows(1, 0)},
    "back to the ledger's end": {LOG: rows(1, 2, 3, 0), ARCHIVE: None},
}


@pytest.mark.parametrize("case", OUT_OF_ORDER)
def test_order_holds_across_archives(repo, case):
    repo.fork(policy(archive="old/") | {LOG: START, ARCHIVE: row(0)})
    repo.commit(OUT_OF_ORDER[case])
    assert set(repo.review().rules("error")) == {"ledger/rows-reordered"}


def test_union_does_not_bring_back_a_row_that_base_corrected(repo):
    repo.fork(policy() | UNION | {LOG: START + row(9, "success")})
    repo.commit({LOG: START + row(9, "success") + row(4)})
    on_main(repo, {LOG: START + row(9)})
    repo.git("merge", "--no-edit", "main")
    verdict = repo.review()
    assert (verdict.rules("warning"), state(verdict)) == (["ledger/merged-fault-undone"], "awaiting")
    repo.gatebook("fix")
    repo.commit()
    assert (repo.read(LOG), state(repo.review())) == (START + rows(4, 9), "green")


def test_hook_refuses_a_merge_that_reorders_base(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({"a": ""})
    on_main(repo, {"b": ""})
    repo.git("merge", "--no-commit", "main")
    repo.stage({LOG: rows(3, 1, 2)})
    assert set(repo.verdict("check", "--staged").rules("error")) == {"ledger/rows-reordered"}
    repo.gatebook("fix")
    assert repo.read(LOG) == START


def test_redacted_row_may_be_removed_again_under_a_new_name(repo):
    repo.fork(policy() | UNION | {LOG: START + LEAK})
    repo.commit({LOG: START + LEAK + row(4)})
    repo.switch("main")
    repo.write({LOG: START})
    waive(repo, "row-removed")
    repo.commit()
    on_main(repo, {LOG: None, "logs/b.jsonl": START})
    repo.git("merge", "--no-edit", "main")
    repo.commit({"logs/b.jsonl": START + row(4)})
    assert state(repo.review()) == "green"


def test_waived_removal_can_be_taken_back_until_it_is_merged(repo):
    repo.fork(policy() | {LOG: START})
    repo.write({LOG: rows(1, 3)})
    waive(repo, "row-removed")
    repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    assert state(repo.review()) == "green"


def test_row_mended_for_a_first_policy_audits_clean(repo):
    repo.fork()
    for files in {LOG: START + REJECTED}, {LOG: START + row(4)}, policy(schema="s.json") | SCHEMA:
        repo.commit(files)
    assert not repo.review().blocked
    land(repo)
    assert not repo.verdict("audit").blocked
