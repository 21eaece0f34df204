from pathlib import Path

import pytest

from gatebook.github import approval as reviews
from gatebook.github.api import Api, ApiError
from gatebook.github.event import PullRequest
from tests.github.job import APPENDED, AUTHOR, EDITED, LEDGER
from tests.support.fake_github import NUMBER, REPOSITORY, TOKEN
from tests.support.repo import Verdict

LOOSENED = {".gatebook.yml": "ledgers: [logs/*.jsonl]\nintent: {threshold: 1}\n"}
WORKFLOW = "jobs:\n  gate:\n    steps:\n      - uses: acme/gatebook@v1\n"
TESTS = "jobs:\n  test:\n    steps:\n      - run: make # gatebook github, one day\n"
WRAPPED = "jobs:\n  gate:\n    uses: acme/shared/.github/workflows/gates.yml@v1\n"
ONE, TWO = ".github/workflows/one.yml", ".github/workflows/two.yml"


def decide(github, author=AUTHOR):
    pull = PullRequest(NUMBER, "b" * 40, github.head, author=author)
    return reviews.decide(Api(github.url, TOKEN), REPOSITORY, pull, lambda commit: False)


def approval(job):
    return Verdict(job.run("--format=json")).data["approval"]


@pytest.mark.parametrize(
    ("states", "approved"),
    [
        ([], False),
        (["COMMENTED"], False),
        (["APPROVED"], True),
        (["APPROVED", "COMMENTED", "PENDING"], True),
        (["APPROVED", "CHANGES_REQUESTED"], False),
        (["APPROVED", "DISMISSED"], False),
        (["CHANGES_REQUESTED", "APPROVED"], True),
        (["APPROVED", *["COMMENTED"] * 100, "CHANGES_REQUESTED"], False),
    ],
)
def test_a_reviewers_latest_deciding_review_counts(github, states, approved):
    for state in states:
        github.review("maintainer", state)
    assert decide(github).is_approved == approved


@pytest.mark.parametrize(
    ("login", "review", "said"),
    [
        (AUTHOR.upper(), {}, "is the author"),
        ("helper", {"kind": "Bot"}, "is a bot"),
        ("helper[bot]", {}, "is a bot"),
        ("maintainer", {"commit": "c" * 40}, "approved another commit"),
        ("visitor", {"access": "read"}, "has no write access"),
        ("stranger", {"access": None}, "has no write access"),
    ],
)
def test_an_approval_that_does_not_count_is_explained(github, login, review, said):
    github.review(login, **review)
    decision = decide(github)
    assert (decision.is_approved, decision.why.endswith(f"(`{login}` {said})")) == (False, True)


def test_one_good_approval_is_enough(github):
    github.review(None)
    github.review("hidden")
    github.fail("GET", "/hidden/permission", 403, times=9)
    with pytest.raises(ApiError, match="403"):
        decide(github)
    github.review("doubter", "CHANGES_REQUESTED")
    github.review("maintainer", access="admin")
    assert decide(github) == reviews.Decision(True, "`maintainer` approved commit `aaaaaaa`")


def test_an_unknown_author_lets_nobody_approve(github):
    github.review("maintainer")
    with pytest.raises(ApiError, match="author is not known"):
        decide(github, author="")


def test_a_loosening_blocks_until_approved_and_again_after_a_push(job):
    job.push(LOOSENED)
    assert (job.run().code, job.headlines) == (1, ["blocked until approved"])
    unfolded = job.github.bodies[0].partition("<details>")[0]
    assert "1 exception: not approved yet" in unfolded
    assert "threshold" in unfolded
    job.github.review("maintainer")
    assert (job.run().code, job.headlines) == (0, ["passed, with 1 exception"])
    assert "**Approval:** `maintainer` approved commit" in job.summary
    assert "approval: granted" in (Path(job.outputs["evidence-path"]) / "gatebook.yml").read_text()
    job.push(APPENDED)
    assert job.run().code == 1


def test_an_unapproved_waiver_fails_the_status_of_the_gate_that_it_silences(job):
    job.repo.commit(EDITED)
    (error,) = job.repo.review().errors
    assert job.repo.gatebook("waive", error["rule"], LEDGER, "--reason", "It was wrong.").code == 0
    head = job.push({})
    assert job.run("--statuses=true").code == 1
    assert job.github.states(head)["gatebook/ledger"] == "failure"
    assert job.run("--only=ledger").code == 1
    job.github.review("maintainer")
    assert job.run("--statuses=true").code == 0
    assert set(job.github.states(head).values()) == {"success"}


@pytest.mark.parametrize(("status", "body"), [(403, None), (404, None), (500, None), (200, b"[1]")])
def test_reviews_that_cannot_be_read_never_pass(job, status, body):
    job.push(LOOSENED)
    job.github.review("maintainer")
    job.github.fail("GET", "/reviews", status, body, times=99)
    assert (job.run().code, job.headlines) == (2, ["could not check"])


def test_a_lone_maintainer_needs_no_review(job):
    job.repo.switch("main")
    job.repo.commit({".gatebook.yml": "overrides: {approval: none}\n"})
    job.repo.git("branch", "--force", "topic")
    job.push({".gatebook.yml": "overrides: {approval: none}\nintent: {threshold: 1}\n"})
    assert approval(job) == "not-required"


@pytest.mark.parametrize(
    ("base", "head", "running", "state"),
    [
        ({}, {ONE: WORKFLOW}, ONE, "not-required"),
        ({ONE: TESTS}, {ONE: WORKFLOW}, ONE, "not-required"),
        ({ONE: WORKFLOW}, {ONE: None, TWO: WORKFLOW}, TWO, "missing"),
        ({ONE: WORKFLOW}, {TWO: WORKFLOW}, TWO, "missing"),
        ({ONE: WRAPPED}, {ONE: None, TWO: WORKFLOW}, TWO, "missing"),
        ({ONE: WRAPPED}, {TWO: WORKFLOW}, ONE, "missing"),
        ({ONE: WRAPPED}, {TWO: WRAPPED}, TWO, "missing"),
    ],
    ids=["new", "new step", "renamed", "copied", "wrapper renamed", "decoy", "wrapper copied"],
)
def test_only_the_first_workflow_needs_no_approval(job, base, head, running, state):
    job.repo.switch("main")
    job.repo.commit(base)
    job.repo.git("branch", "--force", "topic")
    job.push(LOOSENED | head)
    job.setenv("GITHUB_WORKFLOW_REF", f"{REPOSITORY}/{running}@refs/pull/{NUMBER}/merge")
    assert approval(job) == state


def test_a_branch_cut_before_adoption_is_not_the_first(job):
    job.repo.switch("main")
    job.repo.commit({ONE: WORKFLOW})
    job.push(LOOSENED | {TWO: WORKFLOW})
    assert approval(job) == "missing"


@pytest.mark.parametrize(
    ("review", "earlier", "reruns"),
    [
        ("APPROVED", "failure", [41]),
        ("APPROVED", "success", []),
        ("APPROVED", "action_required", []),
        ("DISMISSED", "success", [41]),
        ("COMMENTED", "failure", []),
    ],
)
def test_a_review_runs_the_first_check_again_only_where_they_differ(job, review, earlier, reruns):
    head = job.push(LOOSENED)
    job.setenv("GITHUB_EVENT_NAME", "pull_request_review")
    job.github.review("maintainer", review)
    run = {"workflow_id": 5, "head_sha": head, "head_branch": "topic", "status": "completed"}
    job.github.runs = [
        run | {"id": 40, "event": "pull_request", "conclusion": "cancelled"},
        run | {"id": 41, "event": "pull_request", "conclusion": earlier},
        run | {"id": 42, "event": "pull_request_review", "status": "in_progress"},
    ]
    assert (job.run().code, job.github.reruns) == (int(review != "APPROVED"), reruns)


@pytest.mark.parametrize("reviewer", ["maintainer", AUTHOR])
def test_the_evidence_of_a_settled_run_verifies(job, reviewer):
    job.push(LOOSENED)
    job.github.review(reviewer)
    job.run("--evidence", job.folder / "evidence")
    run = job.repo.gatebook("verify", job.folder / "evidence/gatebook.yml")
    assert run.code == 0, run.out + run.err
