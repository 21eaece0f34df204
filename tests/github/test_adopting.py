"""The pull request that `gatebook init` makes."""

import pytest

from tests.support.adopting import BROKEN_SKILL, POLICY, SOURCE, WORKFLOW, grow, init, loaded
from tests.support.fake_github import REPOSITORY


@pytest.mark.parametrize("source", [SOURCE, ("--source", "https://git.example.com/gate", "--rev", "v1")])
def test_a_lone_maintainer_needs_no_approval_to_adopt(job, source):
    repo = job.repo
    repo.switch("main")
    repo.commit(BROKEN_SKILL | {POLICY: None})
    grow(repo, "runs.jsonl")
    job.base = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--force-create", "topic")
    init(repo, "--solo", *source)
    expected = {"ledgers": ["/runs.jsonl"], "records": {"layout": "split"}, "overrides": {"approval": "none"}}
    assert loaded(repo, POLICY) == expected
    job.push({})
    job.setenv("GITHUB_WORKFLOW_REF", f"{REPOSITORY}/{WORKFLOW}@refs/pull/1/merge")
    run = job.run(checkout=job.checkout())
    assert (run.code, job.outputs["verdict"]) == (0, "pass"), run.out + run.err
