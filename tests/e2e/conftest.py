import pytest

from tests.e2e import gitea
from tests.e2e.act import ROOT, Act, only_loopback
from tests.e2e.project import Project, Team

# These tests run only when their file is named, as `make e2e` does.
collect_ignore_glob = ["test_*.py"]

BUILD = ROOT / "build/e2e"


@pytest.fixture(scope="session")
def team():
    if not only_loopback():
        pytest.fail("Run `make e2e-action`, which cuts these tests off from the network.", pytrace=False)
    with gitea.serving(BUILD / "tools/bin/gitea") as server:
        yield Team(*map(server.add_user, ["owner", "author", "reviewer", "reader", "workflow", "syncer"]))


@pytest.fixture
def project(team, repo, tmp_path):
    act = Act(
        BUILD / "tools/bin/act", BUILD / "wheels", tmp_path / "runner", team.bot.token, team.syncer.token
    )
    return Project(team, act, repo, tmp_path.name)
