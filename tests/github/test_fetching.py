import os

import pytest

from tests.github.job import APPENDED, EDITED
from tests.support.fake_github import TOKEN
from tests.support.git_server import GitServer


@pytest.fixture
def server(job):
    with GitServer(job.repo, TOKEN) as server:
        job.setenv("GITHUB_SERVER_URL", server.address)
        yield server


def test_a_private_repository_is_fetched_and_the_token_is_left_nowhere(job, server):
    job.push(EDITED)
    checkout = job.checkout(url=server.url)
    job.setenv("GIT_TRACE", str(job.folder / "arguments"))
    assert (job.run(checkout=checkout).code, job.headlines) == (1, ["blocked by 1 error"])
    assert checkout.git("rev-parse", "origin/main", "origin/HEAD").split() == [job.base] * 2
    written = b"".join(path.read_bytes() for path in job.folder.rglob("*") if path.is_file())
    assert b"--unshallow" in written
    assert [secret for secret in (TOKEN, server.expected[6:]) if secret.encode() in written] == []
    assert "GIT_CONFIG_COUNT" not in os.environ


def test_credentials_that_the_checkout_kept_are_sent_alone(job, server):
    job.push(APPENDED)
    checkout = job.checkout(url=server.url)
    checkout.git("config", f"http.{server.address}/.extraheader", f"AUTHORIZATION: {server.expected}")
    assert job.run(checkout=checkout).code == 0


def test_a_partial_clone_gets_its_blobs(job, server):
    job.repo.git("config", "uploadpack.allowFilter", "true")
    job.push(EDITED)
    checkout = job.checkout("HEAD", "--filter=blob:none", url=server.url)
    assert (job.run(checkout=checkout).code, job.headlines) == (1, ["blocked by 1 error"])


@pytest.mark.parametrize("redirected", [False, True])
def test_another_server_never_gets_the_token(job, server, redirected):
    job.push(APPENDED)
    with GitServer(job.repo, TOKEN) as other:
        server.redirect = other.address
        run = job.run(checkout=job.checkout(url=server.url if redirected else other.url))
    assert (run.code, other.credentials) == (2, [])
    assert "fetching failed" in run.err
    assert "fetch-depth: 0" in run.err


def test_a_hook_from_the_change_does_not_run(job):
    job.push(APPENDED | {"hooks/reference-transaction": "#!/bin/sh\ntouch ran\n"})
    checkout = job.checkout()
    (checkout.path / "hooks/reference-transaction").chmod(0o755)
    checkout.git("config", "core.hooksPath", "hooks")
    assert (job.run(checkout=checkout).code, (checkout.path / "ran").exists()) == (0, False)


def test_a_test_merge_that_the_server_has_dropped_is_checked_from_its_parents(job):
    job.push(EDITED)
    checkout = job.checkout()
    job.repo.switch("main")
    job.repo.git("reflog", "expire", "--expire=now", "--all")
    job.repo.git("gc", "--quiet", "--prune=now")
    assert (job.run(checkout=checkout).code, job.headlines) == (1, ["blocked by 1 error"])


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("shape", ["http://{secret}@{host}/a", "http://{host}/a?access_token={secret}"])
def test_a_token_in_the_remotes_url_is_not_shown_when_fetching_fails(job, server, shape, partial):
    job.repo.git("config", "uploadpack.allowFilter", "true")
    job.push(EDITED)
    checkout = job.checkout("HEAD", *(["--filter=blob:none", "--depth=9"] if partial else []))
    host = server.address.removeprefix("http://")
    checkout.git("remote", "set-url", "origin", shape.format(secret="hunter2", host=host))
    server.expected, server.refusal = "another", 401 if "@" in shape else 403
    run = job.run(checkout=checkout)
    assert (run.code, "partial clone" in run.err) == (2, partial)
    for shown in run.out, run.err, job.summary, job.github.bodies[0]:
        assert "127.0.0.1" in shown.replace("\\", "")
        assert "hunter2" not in shown
