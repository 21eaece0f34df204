"""Proof from git that a prediction came first, and the ways out of a committed fault."""

from dataclasses import replace

import pytest

from gatebook.engine import run
from gatebook.gates import GATES
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.predictions.settings import CALIBRATION, PREDICTIONS
from tests.support.predictions import ACTUALS, HINDSIGHT, REQUIRED, SCORES, both, found, prediction, record
from tests.support.repo import Folder

UNPROVEN = [("unproven", "error")]
PREDICTED = {PREDICTIONS: prediction()}
RECORDED = {CALIBRATION: record()}
WRONG = {CALIBRATION: record(scores=SCORES | {"overall": 0.9})}
ROTATING = {
    ".gatebook.yml": REQUIRED[".gatebook.yml"]
    + "ledgers: [{path: .gatebook/*.jsonl, archive: old/*.jsonl}]\n"
}


def landed(repo):
    with Repository.require(repo.path) as opened:
        report = run.check(GATES, replace(changes.between(opened, "main", "HEAD"), landed=True))
    return [(f.rule.removeprefix("predictions/"), f.severity) for f in report.findings()]


def waive(repo, rule, path):
    assert repo.gatebook("waive", rule, path, "--base", "main", "--reason", "Agreed.").code == 0
    repo.commit()


def test_a_prediction_in_an_earlier_commit_is_proof_in_every_mode(repo):
    repo.fork(REQUIRED)
    repo.commit(PREDICTED)
    repo.stage(RECORDED)
    verdicts = [repo.verdict("check"), repo.verdict("check", "--staged")]
    repo.commit()
    for verdict in *verdicts, repo.review():
        assert verdict.findings == []
        assert verdict.results["predictions", CALIBRATION]["metrics"]["proven"] == 1


@pytest.mark.parametrize(("policy", "severity"), [({}, "warning"), (REQUIRED, "error")])
def test_one_commit_for_both_is_no_proof_in_any_mode(repo, tmp_path, policy, severity):
    folder = Folder(tmp_path / "plain")
    folder.write(policy | both())
    repo.fork(policy)
    repo.stage(both())
    verdicts = [folder.verdict("check"), repo.verdict("check"), repo.verdict("check", "--staged")]
    commit = repo.commit()
    for verdict in *verdicts, repo.review():
        assert found(verdict) == [("unproven", severity)]
    assert verdict.findings[0]["commit"] == commit
    assert repo.verdict("check").findings == []


@pytest.mark.parametrize(
    ("commits", "once_landed"),
    [
        ([both()], [("squashed", "warning")]),
        ([RECORDED], UNPROVEN),
        ([RECORDED, PREDICTED], UNPROVEN),
    ],
)
def test_only_what_a_squash_causes_is_forgiven_once_landed(repo, commits, once_landed):
    repo.fork(REQUIRED)
    for files in commits:
        repo.commit(files)
    assert (found(repo.review()), landed(repo)) == (UNPROVEN, once_landed)


def test_a_squash_stays_green_under_a_raised_rule(repo):
    repo.fork({".gatebook.yml": "rules: {predictions/unproven: error}\n"})
    repo.commit(both())
    assert (found(repo.review()), landed(repo)) == (UNPROVEN, [("squashed", "warning")])


def test_an_audit_does_not_judge_old_records(repo):
    repo.commit(REQUIRED | WRONG)
    with Repository.require(repo.path) as opened:
        assert not run.check(GATES, changes.whole_history(opened)).blocked


def test_rewriting_a_record_earns_it_no_proof(repo):
    repo.fork(REQUIRED)
    first = repo.commit(PREDICTED | WRONG)
    repo.commit(RECORDED)
    assert [(f["rule"], f["commit"]) for f in repo.review().errors] == [("predictions/unproven", first)]


def test_a_prediction_on_a_parallel_branch_is_no_proof(repo):
    repo.fork(REQUIRED, "plan")
    repo.commit(PREDICTED)
    repo.git("switch", "--quiet", "--create", "topic", "main")
    repo.commit(RECORDED)
    repo.git("merge", "--quiet", "--no-edit", "plan")
    assert found(repo.review()) == UNPROVEN


def test_a_merge_may_bring_the_prediction_or_both(repo):
    repo.fork(REQUIRED, "plan")
    repo.commit(PREDICTED)
    repo.git("switch", "--quiet", "--create", "topic", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-commit", "plan")
    repo.stage(RECORDED)
    assert repo.verdict("check", "--staged").findings == []
    repo.commit()
    repo.git("switch", "--quiet", "--create", "test-merge", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    assert repo.review().findings == []


def test_a_squashed_record_from_main_is_not_the_branchs_own(repo):
    repo.fork(REQUIRED)
    repo.commit({"work": "1"})
    repo.switch("main")
    squash = repo.commit(both())
    repo.git("switch", "--quiet", "--create", "picked", "topic")
    repo.git("cherry-pick", squash)
    assert repo.review().findings == []
    repo.switch("topic")
    repo.git("merge", "--quiet", "--no-commit", "main")
    assert repo.verdict("check", "--staged").findings == []
    repo.commit()
    assert repo.review().findings == []


@pytest.mark.parametrize("is_in_base", [True, False])
def test_a_prediction_edited_on_the_way(repo, is_in_base):
    repo.fork(PREDICTED if is_in_base else {})
    repo.commit(PREDICTED)
    repo.commit({PREDICTIONS: prediction(predictions=HINDSIGHT["predictions"])})
    repo.commit({CALIBRATION: record(**HINDSIGHT)})
    assert found(repo.review("--only", "predictions")) == [("differs", "error")]


def test_a_second_prediction_does_not_replace_the_first(repo):
    repo.fork(PREDICTED)
    repo.commit({PREDICTIONS: prediction() + prediction(predictions=HINDSIGHT["predictions"])})
    repo.commit({CALIBRATION: record(**HINDSIGHT)})
    assert found(repo.review()) == [("duplicate", "error"), ("differs", "error")]


def test_a_task_that_main_has_predicted_meanwhile(repo):
    repo.fork()
    repo.commit(PREDICTED)
    repo.switch("main")
    repo.commit({PREDICTIONS: prediction(agentType="planner")})
    repo.switch("topic")
    assert [f["message"] for f in repo.review().errors] == [
        "task `task-1`: it already has a prediction, on the base branch"
    ]


def test_archived_rows_still_count_and_are_not_new(repo):
    legacy = record("old", scores={})
    repo.fork(ROTATING | {PREDICTIONS: prediction() + prediction("old"), CALIBRATION: legacy})
    repo.commit({"old/1.jsonl": prediction() + prediction("old") + legacy, PREDICTIONS: "", CALIBRATION: ""})
    repo.commit(RECORDED)
    assert found(repo.review()) == []
    repo.commit({CALIBRATION: record() + record("old"), PREDICTIONS: prediction()})
    assert found(repo.review()) == [("duplicate", "error")] * 2


def test_a_record_written_straight_into_an_archive(repo):
    repo.fork(ROTATING | PREDICTED)
    repo.commit({"old/1.jsonl": record(**HINDSIGHT)})
    assert [(f["rule"], f["path"]) for f in repo.review().errors] == [("predictions/differs", "old/1.jsonl")]


def test_a_depth_one_clone_proves_a_staged_record(repo, tmp_path):
    repo.commit(REQUIRED | PREDICTED)
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    clone.stage(RECORDED)
    assert clone.verdict("check", "--staged").findings == []


def test_a_refused_row_may_be_mended_on_its_branch(repo):
    repo.fork(REQUIRED)
    for files in {PREDICTIONS: prediction(predictions={})}, PREDICTED, WRONG:
        repo.commit(files)
    repo.stage(RECORDED)
    assert not repo.verdict("check", "--staged").blocked
    repo.commit()
    assert repo.review().rules() == ["ledger/row-repaired"] * 2


@pytest.mark.parametrize(
    ("level", "rule"), [("warning", "ledger/row-edited"), ("error", "ledger/row-repaired")]
)
def test_only_a_row_that_the_policy_refuses_may_be_mended(repo, level, rule):
    repo.fork(PREDICTED | {".gatebook.yml": f"rules: {{predictions/unmeasured: {level}}}\n"})
    partial = {"actualFiles": 5, "reworkLoops": ACTUALS["reworkLoops"]}
    scores = SCORES | {"estimationAccuracy": 0.6, "overall": 0.73}
    repo.commit({CALIBRATION: record(actuals=partial, scores=scores)})
    repo.commit(RECORDED)
    assert repo.review().rules() == [rule]


def test_a_waiver_covers_its_own_row_only(repo):
    repo.fork(REQUIRED)
    repo.commit(both())
    waive(repo, "predictions/unproven", CALIBRATION)
    assert not repo.review().blocked
    repo.commit({CALIBRATION: record() + record("task-2")})
    assert [f["line"] for f in repo.review().errors] == [2]


def test_a_committed_record_that_differs_is_replaced_under_a_waiver(repo):
    repo.fork(REQUIRED | PREDICTED)
    repo.commit({CALIBRATION: record(**HINDSIGHT)})
    repo.commit(RECORDED)
    assert repo.review().rules("error") == ["ledger/row-edited"]
    waive(repo, "ledger/row-edited", CALIBRATION)
    assert not repo.review().blocked


@pytest.mark.parametrize(
    ("old", "new", "is_looser"),
    [
        ("predictions: {proof: required}", "predictions: {proof: optional}", True),
        ("predictions: {proof: required}", "{predictions: {proof: required}, rules: {%s: warning}}", True),
        ("predictions: {proof: optional}", "{predictions: {proof: required, events: e.jsonl}}", False),
        ("predictions: {proof: optional}", "rules: {%s: warning}", False),
    ],
)
def test_loosening_the_proof(repo, old, new, is_looser):
    repo.fork({".gatebook.yml": old})
    repo.commit({".gatebook.yml": new.replace("%s", "predictions/unproven")})
    assert any("goes from" in f["message"] for f in repo.review().findings) == is_looser


@pytest.mark.parametrize(
    ("told", "expected"),
    [
        ({"failed": True}, [("failure-erased", "error")]),
        ({"reworkLoops": 4}, [("failure-erased", "warning")]),
        ({"actualTokens": "90000"}, [("failure-erased", "warning")]),
        ({"actualTokens": 5000, "actualFiles": "five"}, []),
    ],
)
def test_a_repair_does_not_hide_a_failure(repo, told, expected):
    repo.fork(PREDICTED)
    repo.commit({CALIBRATION: record(actuals=ACTUALS | told)})
    repo.commit({CALIBRATION: ""})
    repo.commit(RECORDED)
    assert found(repo.review()) == expected
    if repo.review().blocked:
        waive(repo, "predictions/failure-erased", CALIBRATION)
        assert not repo.review().blocked


def test_a_failed_record_with_nan_is_not_mended_into_a_good_one(repo):
    repo.fork(PREDICTED)
    repo.commit({CALIBRATION: record(actuals=ACTUALS | {"failed": True}, cost=float("nan"))})
    repo.commit(RECORDED)
    assert repo.review().rules("error") == ["predictions/failure-erased"]


def test_branching_from_before_the_prediction_does_not_escape_it(repo):
    repo.fork()
    repo.commit({CALIBRATION: record(**HINDSIGHT)})
    repo.switch("main")
    repo.commit(PREDICTED)
    repo.switch("topic")
    assert found(repo.review()) == [("differs", "error")]


def test_removing_a_refused_failure_needs_approval(repo):
    repo.fork(PREDICTED)
    repo.commit({CALIBRATION: record(actuals=ACTUALS | {"failed": True}, cost=float("nan"))})
    repo.commit({CALIBRATION: None})
    verdict = repo.review()
    assert (verdict.blocked, verdict.data["approval"]) == (False, "awaiting")
