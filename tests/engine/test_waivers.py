import json

import pytest

from tests.support.ledgers import LOG, START, policy, row, rows
from tests.support.skills import skill_file

WAIVERS = ".gatebook/waivers.jsonl"
LEAKED = row(1) + row(2, key="s3cret") + row(3)
REDACTED = row(1) + row(2, key="") + row(3)


def waive(repo, rule="ledger/row-edited", path=LOG, *more):
    run = repo.gatebook("waive", rule, path, "--reason", "It held a key.", *more)
    assert run.code == 0, run.err


@pytest.fixture
def redacted(repo):
    repo.fork(policy() | {LOG: LEAKED})
    repo.commit({LOG: REDACTED})
    waive(repo)
    repo.commit()
    return repo


def test_waived_finding_passes_awaiting_approval(redacted):
    verdict = redacted.review()
    assert (verdict.blocked, verdict.data["approval"]) == (False, "awaiting")
    assert verdict.results["ledger", LOG]["status"] == "overridden"
    assert verdict.rules() == ["policy/waiver-added"]
    assert "1 exception awaiting approval" in redacted.gatebook("check", "--base", "main").out
    assert not redacted.verdict("audit").blocked


def test_waiver_repeats_neither_the_row_nor_a_commit(redacted):
    text = redacted.read(WAIVERS)
    assert "s3cret" not in text
    assert redacted.git("rev-parse", "HEAD~1")[:7] not in text
    assert json.loads(text)["by"] == "Test"


def test_waiver_written_by_the_first_format_still_holds(repo):
    stored = {
        "schema": 1,
        "rule": "ledger/row-removed",
        "path": LOG,
        "reason": "A test row.",
        "digests": ["354aaef7a5f6ecbb2faee49fbe47a24e"],
    }
    repo.fork(policy() | {LOG: '{"id": 1}\n'})
    repo.commit({LOG: "", WAIVERS: json.dumps(stored) + "\n"})
    for verdict in repo.review(), repo.verdict("audit"):
        assert verdict.rules(state="waived") == ["ledger/row-removed"]


def test_the_hint_is_a_command_that_works(repo):
    repo.fork(policy() | {LOG: LEAKED})
    repo.stage({LOG: REDACTED})
    hint = repo.verdict("check", "--staged").errors[0]["hint"]
    command = hint[hint.index("`gatebook waive") :].split("`")[1].split()
    assert repo.gatebook(*command[1:]).code == 0
    repo.stage()
    assert not repo.verdict("check", "--staged").blocked


@pytest.mark.parametrize(
    "later", [REDACTED.replace("failed", "success", 1), REDACTED.replace('""', '"x"'), ""]
)
def test_later_faults_are_not_covered(redacted, later):
    redacted.commit({LOG: later})
    assert redacted.review().blocked


def test_another_edit_of_the_same_row_is_not_covered(redacted):
    redacted.git("reset", "--soft", "main")
    redacted.commit({LOG: row(1) + row(2, "success", key="") + row(3)})
    assert redacted.review().blocked


@pytest.mark.parametrize("second", [REDACTED.replace('""', "null"), rows(1, 3), REDACTED + row(4)])
def test_waivers_survive_a_squash(redacted, second):
    redacted.commit({LOG: second})
    for rule in redacted.review().rules("error"):
        waive(redacted, rule)
    redacted.stage()
    redacted.git("reset", "--soft", "main")
    redacted.commit()
    assert not redacted.review().blocked
    assert not redacted.verdict("audit").blocked


@pytest.mark.parametrize("merged", [False, True])
def test_redaction_may_not_come_back(redacted, merged):
    if merged:
        redacted.git("branch", "--force", "main")
    assert "Nothing to fix" in redacted.gatebook("fix", "--history").out
    redacted.stage({LOG: LEAKED})
    verdicts = [redacted.verdict("check", "--staged")]
    redacted.commit()
    for verdict in *verdicts, redacted.review(), redacted.verdict("audit"):
        assert verdict.rules("error") == ["ledger/redaction-restored"]
    redacted.commit({LOG: REDACTED})
    assert not redacted.review().blocked


def test_waived_reordering_covers_that_order_only(repo):
    repo.fork(policy() | {LOG: rows(1, 2, 3, 4)})
    repo.commit({LOG: rows(2, 3, 1, 4)})
    waive(repo, "rows-reordered")
    repo.commit()
    assert not repo.review().blocked
    repo.commit({LOG: rows(2, 3, 4, 1)})
    assert repo.review().blocked


def test_waived_bad_line_covers_no_second_copy(repo):
    repo.fork(policy() | {LOG: START})
    repo.commit({LOG: START + "torn\n"})
    waive(repo, "ledger/invalid-row")
    repo.commit({LOG: START + "torn\ntorn\n"})
    assert [error["line"] for error in repo.review().errors] == [5]


def test_very_large_loss(repo):
    repo.fork(policy() | {LOG: rows(*range(4500))})
    repo.commit({LOG: None})
    waive(repo, "ledger/deleted", LOG, "--base", "main")
    repo.commit()
    assert repo.review().rules() == ["policy/waiver-added"]


def test_skill_waiver_lapses_when_the_skill_changes(repo):
    repo.write({"skills/a/SKILL.md": skill_file("b")})
    waive(repo, "skills/name-mismatch", "skills/a")
    assert not repo.verdict("check").blocked
    repo.write({"skills/a/SKILL.md": skill_file("b") + "More.\n"})
    assert repo.verdict("check").blocked


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["ledger/row-edited", LOG, "--reason", " \t"], "blank"),
        (["ledger/row-edited", LOG, "--reason", "again"], "not waived already"),
        (["ledger/row-removed", LOG, "--reason", "x"], "has no `ledger/row-removed`"),
        (["ledger/row-edit", LOG, "--reason", "x"], "Did you mean"),
        (["policy/loosened", ".gatebook.yml", "--reason", "x"], "cannot be waived"),
    ],
)
def test_refusals_write_nothing(redacted, args, cause):
    run = redacted.gatebook("waive", *args)
    assert (run.code, redacted.git("status", "--porcelain")) == (2, "")
    assert cause in run.err


def test_append_mends_a_missing_final_newline(redacted):
    redacted.commit({WAIVERS: redacted.read(WAIVERS).rstrip(), LOG: REDACTED.replace("failed", "x", 1)})
    waive(redacted)
    assert len([json.loads(line) for line in redacted.read(WAIVERS).splitlines()]) == 2


def test_waiver_with_no_reason_waives_nothing(redacted):
    blank = json.dumps(json.loads(redacted.read(WAIVERS)) | {"reason": " "})
    redacted.git("reset", "--hard", "HEAD~1")
    redacted.commit({WAIVERS: blank})
    assert redacted.review().rules("error") == ["ledger/row-edited", "policy/invalid-waiver"]
    redacted.commit({WAIVERS: None})
    waive(redacted)
    redacted.commit()
    assert not redacted.review().blocked


def test_only_does_not_hide_an_exception(redacted):
    assert redacted.review("--only", "ledger").data["approval"] == "awaiting"
