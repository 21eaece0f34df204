import pytest

from tests.github.job import Job
from tests.support.fake_github import FakeGitHub


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Return the seconds that the client would have slept."""
    taken = []
    monkeypatch.setattr("gatebook.github.api.sleep", taken.append)
    return taken


@pytest.fixture
def job(repo, github, tmp_path, monkeypatch):
    return Job(repo, github, tmp_path / "runner", monkeypatch)
