"""Exceptions, and the kinds of change that a forge or a server asks about."""

from dataclasses import replace

import pytest

from gatebook.engine import approval, run
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.model import Approval
from tests.support.ledgers import LOG, POLISHED, START, policy, row, rows

POLICY = ".gatebook.yml"


def report_on(repo, kind=changes.between, revisions=("main", "HEAD"), **marks):
    with Repository.require(repo.path) as opened:
        return run.check(replace(kind(opened, *revisions), **marks))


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
