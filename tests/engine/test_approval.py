"""Exceptions, and the kinds of change that a forge or a server asks about."""

from dataclasses import replace

import pytest

from gatebook.engine import approval, run
from gatebook.gates import GATES
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.model import Approval
from tests.support.ledgers import LOG, POLISHED, START, policy, row, rows

POLICY = ".gatebook.yml"


def report_on(repo, kind=changes.between, revisions=("main", "HEAD"), **marks):
    with Repository.require(repo.path) as opened:
        return run.check(GATES, replace(kind(opened, *revisions), **marks))


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        ("", "intent: {threshold: 7}", None),
        ("", "intent: {threshold: 1}", Approval.AWAITING),
        ("", "overrides: {approval: none}", Approval.AWAITING),
        (None, "overrides: {approval: none}", Approval.AWAITING),
        ("overrides: {approval: none}", "overrides: {approval: none}\nexclude: [a]", Approval.NOT_REQUIRED),
        ("broken: 1", "overrides: {approval: none}", Approval.AWAITING),
    ],
)
def test_base_says_whether_approval_is_needed(repo, before, after, state):
    repo.fork({POLICY: before})
    repo.commit({POLICY: after})
    assert report_on(repo).approval is state


def test_missing_approval_blocks(repo):
    repo.fork()
    repo.commit({POLICY: "exclude: [a]"})
    report = report_on(repo)
    assert approval.settle(report, Approval.MISSING, "nobody has approved it").blocked
    assert not approval.settle(report, Approval.GRANTED, "approved").blocked


@pytest.mark.parametrize("rule", ["policy/loosened: off", "policy/needs-approval: note"])
def test_approval_cannot_be_switched_off_by_rule(repo, rule):
    repo.write({POLICY: f"rules: {{{rule}}}"})
    assert "approval: none" in repo.gatebook("check").err


def test_green_pull_request_stays_green_once_squashed(repo):
    repo.fork(policy(strict=True) | {LOG: START})
    repo.commit(policy() | {LOG: rows(1, 2, 9, 3)})
    assert report_on(repo).blocked
    landed = report_on(repo, landed=True)
    assert (landed.blocked, landed.approval) == (False, Approval.NOT_REQUIRED)


@pytest.mark.parametrize(
    ("pushed", "blocked"), [(START + rows(4, 5), False), (START, True), (POLISHED + row(4), True)]
)
@pytest.mark.parametrize("unrelated", [False, True])
def test_force_push_is_held_to_the_discarded_tip(repo, pushed, blocked, unrelated):
    fork = repo.commit({LOG: row(1)})
    discarded = repo.commit(policy() | {LOG: START + row(4)})
    repo.git(*(("checkout", "--orphan", "anew") if unrelated else ("reset", "--hard", fork)))
    repo.commit({LOG: pushed, POLICY: None})
    assert report_on(repo, changes.rewritten, (discarded, "HEAD")).blocked == blocked


def test_force_push_that_only_rewinds(repo):
    repo.commit(policy() | {LOG: START})
    repo.commit({LOG: START + row(4)})
    (error,) = report_on(repo, changes.rewritten, ("HEAD", "HEAD~1")).findings()
    assert "force push" in error.hint


def test_first_push_is_checked_from_the_root(repo):
    repo.commit(policy() | {LOG: START})
    assert not report_on(repo, changes.from_root, ["HEAD"]).blocked
    repo.commit({LOG: POLISHED})
    assert report_on(repo, changes.from_root, ["HEAD"]).blocked


SKILL = {"skills/notes/SKILL.md": "---\nname: notes\ndescription: Formats release notes.\n---\nBody.\n"}
ASKING = "rules: {skills/no-trigger: approve}"


@pytest.mark.parametrize("only", [(), ("--only", "skills"), ("--only", "ledger")])
def test_any_rule_can_ask_for_approval(repo, only):
    repo.fork({POLICY: ASKING})
    repo.commit(SKILL)
    verdict = repo.review(*only)
    (finding,) = verdict.warnings
    assert (finding["rule"], finding["needs_approval"]) == ("skills/no-trigger", True)
    assert (verdict.blocked, verdict.data["approval"]) == (False, "awaiting")
    assert ("skills" in verdict.data["gates"]) == ("ledger" not in only)


def test_old_debt_needs_no_approval(repo):
    repo.fork({POLICY: ASKING} | SKILL)
    repo.commit({path: text + "More.\n" for path, text in SKILL.items()})
    assert repo.review().data["approval"] is None


@pytest.mark.parametrize(("level", "found"), [("warning", ["policy/loosened"]), ("error", [])])
def test_approve_lies_between_warning_and_error(repo, level, found):
    repo.fork({POLICY: ASKING})
    repo.commit({POLICY: ASKING.replace("approve", level)})
    assert repo.review().rules() == found


@pytest.mark.parametrize("level", ["note", "warning"])
def test_a_lower_level_spares_no_loosening_its_approval(repo, level):
    repo.fork({POLICY: f"rules: {{policy/loosened: {level}}}"})
    repo.commit({POLICY: "exclude: [a]"})
    assert repo.review().data["approval"] == "awaiting"


@pytest.mark.parametrize(
    ("gate", "path"),
    [("outcomes", ".gatebook/effectiveness.jsonl"), ("predictions", ".gatebook/calibration.jsonl")],
)
@pytest.mark.parametrize("line", ['{"outcome": "success", "cost": NaN}\n', '{"outcome": "succ\n'])
def test_only_passes_no_row_that_it_cannot_read(repo, gate, path, line):
    repo.fork()
    repo.commit({path: line})
    verdict = repo.review("--only", gate)
    assert (verdict.rules("error"), verdict.data["gates"]) == (["ledger/invalid-row"], [gate])
