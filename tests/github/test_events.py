"""Each event, in the depth-1 checkout that it gets by default."""

import json

import pytest

from gatebook.gates import GATES
from tests.github.job import APPENDED, EDITED, LEDGER, NO_COMMIT
from tests.support.repo import Folder, Verdict

BOTH = pytest.mark.parametrize(("files", "blocked"), [(APPENDED, False), (EDITED, True)])
LOOSENED = {".gatebook.yml": "ledgers: []\n"}


def verdict(job, *args, revision="HEAD"):
    return Verdict(job.run("--format=json", *args, checkout=job.checkout(revision)))


def pushed(job, ref, before, *args, **payload):
    job.event("push", ref=f"refs/{ref}", before=before, after=job.repo.git("rev-parse", ref), **payload)
    return verdict(job, *args, revision=f"{ref}^{{commit}}")


@BOTH
def test_pull_request_target_checks_the_head_without_checking_it_out(job, files, blocked):
    job.push(files)
    job.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    assert (verdict(job, revision="main").blocked, len(job.headlines)) == (blocked, 1)


def test_without_a_test_merge_the_base_branch_is_taken_as_it_is_now(job):
    job.repo.switch("main")
    tip = job.repo.commit(EDITED)
    job.repo.git("branch", "--force", "topic")
    job.push({"README.md": "Hello\n"})
    report = verdict(job, revision="topic")
    assert (report.data["base"], report.results) == (tip, {})


@BOTH
def test_the_merge_queue_is_gated_without_a_comment(job, files, blocked):
    head = job.repo.commit(files)
    job.event("merge_group", merge_group={"base_sha": job.base, "head_sha": head})
    assert (verdict(job).blocked, job.github.requests) == (blocked, [])


@pytest.mark.parametrize("name", ["merge_group", "push"])
def test_what_has_landed_is_not_asked_for_approval_again(job, name):
    head = job.repo.commit(LOOSENED)
    group = {"base_sha": job.base, "head_sha": head}
    job.event(name, merge_group=group, ref="refs/heads/main", before=job.base, after=head)
    report = verdict(job)
    assert (report.blocked, report.data["approval"], job.github.requests) == (False, "not-required", [])


@BOTH
def test_a_push_to_the_default_branch_is_checked_from_its_last_tip(job, files, blocked):
    job.repo.switch("main")
    job.repo.commit(files)
    job.repo.commit({"README.md": "Hello\n"})
    assert pushed(job, "heads/main", job.base).blocked == blocked


@pytest.mark.parametrize("is_new", [True, False])
def test_a_push_to_another_branch_is_judged_against_the_default_branch(job, is_new):
    job.repo.git("branch", "--move", "main", "trunk")
    faulty = job.repo.commit(EDITED)
    job.repo.commit({"README.md": "Hello\n"})
    report = pushed(job, "heads/topic", NO_COMMIT if is_new else faulty, default_branch="trunk")
    assert [(error["path"], error["commit"]) for error in report.errors] == [(LEDGER, faulty)]


def test_a_force_push_to_another_branch_needs_no_discarded_tip(job):
    job.repo.commit(APPENDED)
    assert not pushed(job, "heads/topic", "d" * 40, forced=True).blocked


@pytest.mark.parametrize(("files", "blocked"), [(APPENDED, False), ({}, True)])
def test_a_force_push_to_the_default_branch_must_keep_its_rows(job, files, blocked):
    discarded = job.repo.commit(APPENDED)
    job.repo.switch("main")
    job.repo.commit(files | {"README.md": "Hello\n"})
    assert pushed(job, "heads/main", discarded, forced=True).blocked == blocked


def test_a_discarded_tip_that_is_gone_is_no_pass(job):
    job.event("push", ref="refs/heads/main", before="d" * 40, after=job.base)
    run = job.run(checkout=job.checkout())
    assert run.code == 2
    assert "push it to a spare branch" in run.err


@BOTH
def test_an_annotated_tag_is_judged_as_a_branch_even_if_named_like_the_default(job, files, blocked):
    job.repo.commit(files)
    job.repo.git("tag", "--annotate", "--message=release", "main")
    report = pushed(job, "tags/main", NO_COMMIT)
    assert (report.blocked, report.data["base"]) == (blocked, job.base)


def test_a_first_push_is_checked_from_its_root(job):
    job.repo.switch("main")
    job.repo.commit(EDITED)
    assert pushed(job, "heads/main", NO_COMMIT).blocked


def test_an_orphan_branch_can_be_checked(job):
    job.repo.git("switch", "--quiet", "--orphan", "pages")
    job.repo.commit({"index.html": "Hello\n"})
    assert pushed(job, "heads/pages", NO_COMMIT).results == {}


def test_a_deletion_needs_no_checkout(job):
    job.event("push", ref="refs/heads/topic", before=job.base, after=NO_COMMIT, deleted=True)
    assert job.run("--statuses=true", checkout=Folder(job.folder)).code == 0
    assert (job.outputs["verdict"], job.github.requests) == ("pass", [])


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_a_run_without_a_base_covers_the_whole_tree_and_history_and_sets_no_status(job, name):
    job.repo.commit(EDITED | {"skills/pdf/SKILL.md": "No frontmatter\n"})
    job.repo.commit({"README.md": "Hello\n"})
    job.event(name)
    failed = {
        gate
        for (gate, _), result in verdict(job, "--statuses=true").results.items()
        if result["status"] == "fail"
    }
    assert (failed, job.github.requests) == ({"ledger", "skills"}, [])


def test_each_gate_gets_a_status_on_the_head_and_not_on_the_test_merge(job):
    head = job.push(EDITED)
    job.run("--statuses=true")
    passed = {f"gatebook/{gate}": "success" for gate in GATES.names}
    assert job.github.states(head) == passed | {"gatebook/ledger": "failure"}
    assert {commit for commit, _ in job.github.statuses} == {head}


def test_no_verdict_replaces_green_statuses(job):
    head = job.push(APPENDED)
    job.run("--statuses=true")
    assert job.run("--statuses=true", checkout=Folder(job.folder)).code == 2
    assert set(job.github.states(head).values()) == {"error"}


def test_a_push_to_a_branch_cannot_overwrite_its_pull_requests_statuses(job):
    head = job.repo.commit(LOOSENED)
    assert pushed(job, "heads/topic", job.base, "--statuses=true").data["approval"] == "awaiting"
    assert set(job.github.states(head)) == {f"gatebook/{gate} (push)" for gate in GATES.names}


def test_refused_statuses_cost_only_themselves(job):
    job.push(APPENDED)
    job.github.fail("POST", "/statuses/", 403)
    run = job.run("--statuses=true")
    assert (run.code, job.headlines) == (0, ["passed"])
    assert "statuses: write" in run.out


def test_sarif_is_written_beside_the_verdict(job):
    job.push(EDITED)
    target = job.folder / "new/gatebook.sarif"
    assert (job.run("--sarif", target).code, job.outputs["sarif-path"]) == (1, str(target))
    (result,) = json.loads(target.read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == LEDGER
