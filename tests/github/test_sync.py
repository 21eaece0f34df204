"""The Action's `sync` mode, against git's own HTTP backend, and the approvals that outlast a sync."""

import json

import pytest

from gatebook.git import origin
from gatebook.ledger.sync import Sync
from tests.github.job import LEDGER, ROWS
from tests.support.fake_github import REPOSITORY, TOKEN
from tests.support.git_server import GitServer
from tests.support.repo import Verdict

LOOSENED = {".gatebook.yml": "ledgers: [logs/*.jsonl]\nintent: {threshold: 1}\n"}


def rows(*numbers):
    return ROWS + "".join(f'{{"id": {number}}}\n' for number in numbers)


def land(job, *numbers, files=None):
    job.repo.switch("main")
    return job.repo.commit({LEDGER: rows(*numbers)} | (files or {}))


def open_pull(job, branch, files=None, base="main", source=REPOSITORY):
    if files:
        job.repo.git("switch", "--quiet", "--create", branch, job.base)
        job.repo.commit(files)
        job.repo.switch("main")
    head = {"ref": branch, "sha": "f" * 40, "repo": source and {"full_name": source}}
    number = len(job.github.pulls) + 1
    job.github.pulls.append({"number": number, "state": "open", "base": {"ref": base}, "head": head})


def ledger(job, branch):
    return job.repo.git("show", f"refs/heads/{branch}:{LEDGER}") + "\n"


@pytest.fixture
def server(job):
    """Serve a repository whose main has just gained row 3."""
    job.repo.git("config", "http.receivepack", "true")
    job.repo.git("config", "uploadpack.allowFilter", "true")
    job.event("push", ref="refs/heads/main", before=job.base, after=land(job, 3, files={"app.py": "1"}))
    job.setenv("GITHUB_TOKEN", "the-jobs-own-token")
    job.setenv("GATEBOOK_SYNC_TOKEN", TOKEN)
    with GitServer(job.repo, TOKEN) as server:
        job.setenv("GITHUB_SERVER_URL", server.address)
        yield server


def sync(job, server, *options, checkout=None):
    checkout = checkout or job.checkout("main", url=server.url)
    return job.run("--mode=sync", "--statuses=true", *options, checkout=checkout)


def statuses(run):
    return {branch["branch"]: branch["status"] for branch in json.loads(run.out)["branches"]}


def test_only_this_repositorys_pull_requests_into_the_branch_are_synced(job, server):
    own = {LEDGER: rows(4)}
    open_pull(job, "forked", own, source="someone/widgets")
    open_pull(job, "stacked", own, base="topic")
    for _ in range(100):
        open_pull(job, "forked", source=None)
    open_pull(job, "deleted")
    open_pull(job, "code", own | {"app.py": "2"})
    open_pull(job, "apart", {"b.py": ""})
    open_pull(job, "agent/rows", own, source=REPOSITORY.upper())
    others = ["rev-parse", "forked", "stacked", "code", "apart", "main"]
    before, tip = job.repo.git(*others), job.repo.git("rev-parse", "agent/rows")
    run = sync(job, server, "--format=json")
    assert (run.code, statuses(run)) == (0, {"code": "conflict", "apart": "clean", "agent/rows": "synced"})
    assert (job.repo.git(*others), job.repo.git("rev-parse", "agent/rows^")) == (before, tip)
    assert ledger(job, "agent/rows") == rows(3, 4)
    assert "::warning title=gatebook sync::#104 code: not synced: it conflicts in `app.py`" in run.err
    assert job.summary.startswith("## gatebook: synced 1 of 3 open pull requests\n")
    assert (job.outputs["verdict"], job.github.writes) == ("none", [])


@pytest.mark.parametrize("options", [[], ["--filter=blob:none"]], ids=["whole", "partial"])
def test_the_given_token_pushes_and_is_left_nowhere(job, server, options):
    open_pull(job, "rows", {LEDGER: rows(4)})
    checkout = job.checkout("main", *options, url=server.url)
    checkout.git("config", f"http.{server.address}/.extraheader", "AUTHORIZATION: basic a2VwdA==")
    job.setenv("GIT_TRACE", str(job.folder / "arguments"))
    assert (sync(job, server, checkout=checkout).code, ledger(job, "rows")) == (0, rows(3, 4))
    written = b"".join(path.read_bytes() for path in job.folder.rglob("*") if path.is_file())
    assert b"--force-with-lease" in written
    assert [secret for secret in (TOKEN, server.expected[6:]) if secret.encode() in written] == []
    assert set(server.credentials) == {server.expected}


def test_nothing_of_a_branch_runs(job, server):
    ran, hooks = job.folder / "ran", ["hooks/pre-push", "hooks/reference-transaction"]
    files = dict.fromkeys(hooks, f"#!/bin/sh\ntouch '{ran}'\n") | {".gitattributes": "* merge=x filter=x\n"}
    open_pull(job, "rows", {LEDGER: rows(4)} | files)
    checkout = job.checkout("rows", url=server.url)
    for hook in hooks:
        (checkout.path / hook).chmod(0o755)
    for key in "merge.x.driver", "filter.x.clean", "filter.x.smudge":
        checkout.git("config", key, hooks[0])
    checkout.git("config", "core.hooksPath", "hooks")
    assert sync(job, server, checkout=checkout).code == 0
    assert (ledger(job, "rows"), ran.exists()) == (rows(3, 4), False)


def test_a_late_run_merges_the_newest_main(job, server):
    open_pull(job, "rows", {LEDGER: rows(4)})
    checkout = job.checkout("main", url=server.url)
    land(job, 3, 5)
    assert (sync(job, server, checkout=checkout).code, ledger(job, "rows")) == (0, rows(3, 5, 4))


@pytest.mark.parametrize("move", ["advanced", "reset", "deleted"])
def test_a_branch_that_moves_before_the_push_is_not_overwritten(job, server, monkeypatch, move):
    open_pull(job, "rows", {LEDGER: rows(4)})
    job.repo.switch("rows")
    job.repo.commit({LEDGER: rows(4, 6)})
    longer = job.repo.commit({LEDGER: rows(4, 6, 7)})
    job.repo.switch("main")
    job.repo.git("branch", "--force", "rows", "rows~")
    target = {"advanced": longer, "reset": f"{longer}~2", "deleted": "0" * 40}[move]
    push, moves = origin.push, [["update-ref", "refs/heads/rows", target]]
    monkeypatch.setattr(origin, "push", lambda *args: (moves and job.repo.git(*moves.pop()), push(*args)))
    assert sync(job, server).code == 0
    if move == "deleted":
        assert job.repo.git("branch", "--list", "rows") == ""
    else:
        assert ledger(job, "rows") == (rows(3, 4, 6, 7) if move == "advanced" else rows(3, 4))


def test_one_failure_does_not_stop_the_others(job, server, monkeypatch):
    for name in "protected", "faulty", "rows":
        open_pull(job, name, {LEDGER: rows(4), name: ""})
    job.repo.write({".git/hooks/update": '#!/bin/sh\ntest "$1" != refs/heads/protected\n'})
    (job.repo.path / ".git/hooks/update").chmod(0o755)
    merge = Sync.merge
    monkeypatch.setattr(
        Sync, "merge", lambda s, branch: 1 / 0 if branch.name == "faulty" else merge(s, branch)
    )
    run = sync(job, server, "--format=json")
    assert (run.code, statuses(run)) == (2, {"protected": "error", "faulty": "error", "rows": "synced"})
    assert "#1 protected: not synced: the push failed: [remote rejected] (hook declined)" in run.err
    assert (job.outputs["verdict"], ledger(job, "rows")) == ("error", rows(3, 4))


def test_names_stay_text(job, server):
    job.repo.switch("main")
    name = "x\n::error::##[error]<img src=x>|@all"
    job.repo.commit({name: "1"})
    open_pull(job, "<b>@all|#1", {name: "2"})
    run = sync(job, server)
    assert [line[:9] for line in run.out.splitlines()] == ["#1 <b>@al", "::warning"]
    assert "##[" not in run.out
    assert "| #1 | `<b>@all\\|#1` | not synced: it conflicts in `x\\n::error::" in job.summary


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_it_also_runs_on_a_schedule_or_by_hand(job, server, name):
    open_pull(job, "rows", {LEDGER: rows(4)})
    job.event(name, default_branch="" if name == "schedule" else "main")
    job.setenv("GITHUB_REF", "refs/heads/main" if name == "schedule" else "refs/heads/topic")
    assert (sync(job, server).code, ledger(job, "rows")) == (0, rows(3, 4))


@pytest.mark.parametrize("name", ["pull_request", "push"])
def test_it_never_passes_for_a_check_or_speaks_for_one(job, server, name):
    head = job.push({"b.py": ""})
    if name == "push":
        job.event("push", ref="refs/heads/topic", before=job.base, after=head)
    job.setenv("GITHUB_TOKEN", TOKEN)
    run = sync(job, server)
    assert (run.code, job.outputs["verdict"], job.github.requests) == (2, "error", [])
    assert "only on a push to the default branch" in run.err


@pytest.mark.parametrize("refused_by", ["api", "git"])
def test_a_token_that_may_not_read(job, server, refused_by):
    if refused_by == "api":
        job.github.fail("GET", "/pulls", 403, {"message": f"No access for {TOKEN}"})
    server.expected = "another"
    run = sync(job, server)
    assert (run.code, "cannot be listed" in run.err, job.outputs["verdict"]) == (2, True, "error")


@pytest.fixture
def approved(job):
    """Approve a pull request that has an exception, and then land a row that it conflicts with."""
    head = job.push(LOOSENED | {LEDGER: rows(4)})
    job.github.review("maintainer")
    land(job, 3, files={"app.py": "1\n"})
    return head


def synced(job, base="main"):
    assert "synced as" in job.repo.gatebook("sync", "--base", base, "topic").out


def approval(job):
    job.propose()
    return Verdict(job.run("--format=json", checkout=job.checkout())).data["approval"]


def test_an_approval_survives_a_chain_of_syncs_and_clean_merges(job, approved):
    synced(job)
    assert approval(job) == "granted"
    assert f"approved commit `{approved[:7]}`, and only recomputed merges of base follow it" in job.summary
    land(job, 3, files={"b.py": ""})
    job.repo.switch("topic")
    job.repo.git("merge", "--quiet", "--no-edit", "main")
    land(job, 3, 5)
    synced(job)
    land(job, 3, 5, files={"c.py": ""})
    assert approval(job) == "granted"


@pytest.mark.parametrize("state", ["DISMISSED", "CHANGES_REQUESTED"])
def test_a_sync_revives_no_approval(job, approved, state):
    job.github.review("maintainer", state)
    synced(job)
    assert approval(job) == "missing"


@pytest.mark.parametrize("is_buried", [False, True])
@pytest.mark.parametrize("files", [{"app.py": "2\n"}, {LEDGER: rows(3, 4, 9)}, {LEDGER: rows(3, 9)}])
def test_a_look_alike_needs_a_new_approval(job, approved, files, is_buried):
    synced(job)
    job.repo.switch("topic")
    job.repo.stage(files)
    job.repo.git("commit", "--quiet", "--amend", "--no-edit")
    if is_buried:
        land(job, 3, 5)
        synced(job)
    assert approval(job) == "missing"


@pytest.mark.parametrize("when", ["before", "after"])
def test_any_other_commit_needs_a_new_approval(job, approved, when):
    if when == "after":
        synced(job)
    job.repo.switch("topic")
    job.repo.commit({"b.py": ""})
    if when == "before":
        synced(job)
    assert approval(job) == "missing"


@pytest.mark.parametrize("has_landed", [False, True])
def test_a_merge_of_what_base_never_had_as_its_tip_needs_a_new_approval(job, approved, has_landed):
    job.repo.git("switch", "--quiet", "--create", "side")
    job.repo.commit({"b.py": ""})
    synced(job, base="side")
    if has_landed:
        job.repo.commit({"b.py": None})
        job.repo.switch("main")
        job.repo.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    assert approval(job) == "missing"
