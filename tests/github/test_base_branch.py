"""A pull request is judged by the policy of its own base branch, and answers for that branch alone."""

import pytest

from gatebook.gates import GATES
from tests.github.job import APPENDED, AUTHOR, EDITED, LEDGER, ROWS
from tests.support.fake_github import NUMBER
from tests.support.repo import Verdict

LAX = {".gatebook.yml": "ledgers: []\n"}
STRICT = {".gatebook.yml": "ledgers: [logs/*.jsonl]\n"}


def commit_to(job, branch, files):
    job.repo.git("switch", "--quiet", "--force-create", branch, "main")
    return job.repo.commit(files)


def propose(job, branch, *, merged_into=None, sha=None):
    """Make `topic` a pull request into `branch`, and check out a test merge."""
    job.github.head = job.repo.git("rev-parse", "topic")
    base = {"ref": branch, "sha": job.repo.git("rev-parse", sha or branch)}
    pull = {"number": NUMBER, "base": base, "head": {"sha": job.github.head}, "user": {"login": AUTHOR}}
    job.event("pull_request", pull_request=pull)
    job.repo.git("switch", "--quiet", "--detach", merged_into or branch)
    job.repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    return job.repo.git("rev-parse", "HEAD")


def verdict(job, checkout=None):
    return Verdict(job.run("--format=json", checkout=checkout or job.checkout()))


@pytest.mark.parametrize("sha", ["main", "lax"], ids=["fresh payload", "payload of the former base"])
@pytest.mark.parametrize("former", ["ahead", "behind", "diverged"])
@pytest.mark.parametrize("revision", ["HEAD", "topic"], ids=["test merge", "head"])
def test_a_former_base_sets_no_rules(job, former, sha, revision):
    if former == "behind":
        commit_to(job, "main", LAX)
        job.repo.git("branch", "lax")
    else:
        commit_to(job, "lax", LAX)
    commit_to(job, "topic", EDITED)
    if former != "ahead":
        commit_to(job, "main", STRICT | {"README.md": "Hello\n"})
    propose(job, "main", merged_into="lax", sha=sha)
    report = verdict(job, job.checkout(revision))
    assert report.rules("error") == ["ledger/row-edited"]
    assert report.data["base"] == job.repo.git("rev-parse", "main")


def test_a_former_bases_faults_are_not_the_pull_requests(job):
    commit_to(job, "other", EDITED)
    head = commit_to(job, "topic", {"README.md": "Hello\n"})
    propose(job, "main", merged_into="other")
    report = verdict(job)
    assert (report.blocked, report.data["head"]) == (False, head)


@pytest.mark.parametrize(("files", "blocked"), [(APPENDED, False), (EDITED, True)])
def test_a_base_that_has_moved_on_keeps_its_test_merge(job, files, blocked):
    commit_to(job, "topic", files)
    commit_to(job, "main", {"README.md": "Hello\n"})
    merge = propose(job, "main", sha=job.base)
    checkout = job.checkout()
    commit_to(job, "main", {LEDGER: ROWS + '{"id": 9}\n'})
    report = verdict(job, checkout)
    assert (report.blocked, report.data["head"]) == (blocked, merge)


def test_a_full_clone_whose_base_branch_is_out_of_date_fetches_it(job, tmp_path):
    commit_to(job, "main", LAX)
    checkout = job.repo.clone(tmp_path / "kept")
    commit_to(job, "topic", EDITED)
    commit_to(job, "main", STRICT)
    merge = propose(job, "main")
    checkout.git("fetch", "--quiet", "origin", merge)
    checkout.git("switch", "--quiet", "--detach", merge)
    report = verdict(job, checkout)
    assert (report.blocked, report.data["head"]) == (True, merge)


def test_a_pull_request_that_was_merged_keeps_its_verdict(job):
    commit_to(job, "topic", EDITED)
    job.repo.git("branch", "--force", "main", propose(job, "main"))
    assert verdict(job).rules("error") == ["ledger/row-edited"]


@pytest.fixture
def into_lax(job):
    commit_to(job, "lax", LAX)
    commit_to(job, "topic", EDITED)
    propose(job, "lax")


@pytest.mark.usefixtures("into_lax")
@pytest.mark.parametrize(("status", "code"), [(None, 1), (403, 0), (500, 2)])
def test_a_rerun_asks_for_the_present_base(job, status, code):
    job.github.base = {"ref": "main", "sha": job.base}
    job.setenv("GITHUB_RUN_ATTEMPT", "2")
    if status:
        job.github.fail("GET", f"/pulls/{NUMBER}$", status, times=99)
    assert job.run(checkout=job.checkout()).code == code


@pytest.mark.usefixtures("into_lax")
def test_a_late_run_for_the_former_base_leaves_the_comment_alone(job):
    job.github.base = {"ref": "main", "sha": job.base}
    blocked = job.github.add("<!-- gatebook -->\nBlocked")["body"]
    assert (job.run(checkout=job.checkout()).code, job.github.bodies) == (0, [blocked])


@pytest.mark.usefixtures("into_lax")
def test_a_second_pull_request_of_the_same_commit_has_statuses_of_its_own(job):
    for branch in "main", "lax":
        propose(job, branch)
        job.run("--statuses=true", checkout=job.checkout())
    states = job.github.states(job.github.head)
    assert (states["gatebook/ledger"], states["gatebook/ledger (into lax)"]) == ("failure", "success")


@pytest.mark.parametrize(("branch", "suffix"), [("main", ""), ("release/1.x", " (into release/1.x)")])
def test_the_merge_queue_uses_the_names_of_its_branch(job, branch, suffix):
    head = job.repo.commit(APPENDED)
    group = {"base_sha": job.base, "head_sha": head, "base_ref": f"refs/heads/{branch}"}
    job.event("merge_group", merge_group=group)
    job.run("--statuses=true")
    assert set(job.github.states(head)) == {f"gatebook/{gate}{suffix}" for gate in GATES.names}


def test_no_two_branches_share_a_name_that_github_accepts(job):
    head = job.repo.commit(APPENDED)
    branches = ["main", "Main", "next", "Next", "🚀", "🎉", "a" * 300, "a" * 301]
    for branch in branches:
        job.event("merge_group", merge_group={"base_sha": job.base, "head_sha": head, "base_ref": branch})
        job.run("--statuses=true", "--only=ledger")
    names = {name.lower() for name in job.github.states(head)}
    assert len(names) == len(branches)
    assert all(name.isascii() and len(name) < 255 for name in names)


def test_a_test_merge_whose_branch_cannot_be_told_is_no_pass(job):
    commit_to(job, "lax", LAX)
    commit_to(job, "topic", EDITED)
    propose(job, "main", merged_into="lax")
    checkout = job.checkout()
    job.repo.git("branch", "--move", "main", "renamed")
    run = job.run(checkout=checkout)
    assert run.code == 2
    assert "lacks the base branch `main`" in run.err
