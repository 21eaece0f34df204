from tests.github.job import EDITED


def test_workspace_may_belong_to_another_user(job, give_away):
    job.push(EDITED)
    give_away(job.repo)
    assert job.run().code == 2
    job.setenv("GITHUB_WORKSPACE", str(job.repo.path))
    assert job.run().code == 1
