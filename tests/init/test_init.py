"""`gatebook init`, from the first run to the first commit."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.adopting import (
    BROKEN_SKILL,
    HOOKS,
    LOG,
    POLICY,
    SOURCE,
    WORKFLOW,
    grow,
    init,
    listed,
    loaded,
    rows,
    snapshot,
)
from tests.support.hooks import refused
from tests.support.repo import Folder

SPLIT = {"records": {"layout": "split"}}


@pytest.fixture
def indebted(repo):
    grow(repo)
    repo.commit(BROKEN_SKILL | {LOG: rows(0, 1, 2) + "torn\n", ".gitignore": ".gatebook/\n"})
    repo.write({".gatebook/events.jsonl": rows(1)})
    return repo


@pytest.mark.parametrize("files", [{}, {HOOKS: "repos: []\n"}], ids=["plain", "pre-commit"])
def test_the_printed_steps_commit_through_the_hook_despite_old_debt(indebted, tmp_path, monkeypatch, files):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    indebted.fork(files)
    subfolder = Folder(indebted.path / "logs")
    out = init(subfolder)
    assert "Old debt: 2 errors (1 in ledger, 1 in skills). It will not block" in out
    run = subprocess.run(
        " && ".join(listed(out, "Next")), shell=True, cwd=subfolder.path, capture_output=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert b"Passed" in run.stderr
    assert indebted.git("status", "--porcelain") == ""
    assert not indebted.review().blocked
    assert (indebted.path / HOOKS).exists() == bool(files)
    if files:
        assert subprocess.run(["pre-commit", "run", "--all-files"], cwd=indebted.path).returncode == 0
    indebted.stage({LOG: rows(0, 1, 9)})
    assert "ledger/row-edited" in refused(indebted, "commit", "--message=work")


def test_a_second_run_changes_nothing(indebted):
    init(indebted, "--solo")
    before = snapshot(indebted)
    assert "Nothing to change." in init(indebted, "--solo", "--ledger", LOG)
    assert snapshot(indebted) == before


def test_without_consent_nothing_is_written_and_the_diff_is_what_yes_writes(indebted):
    before = snapshot(indebted)
    unasked = indebted.gatebook("init")
    assert (unasked.code, "--yes" in unasked.err) == (2, True)
    out = indebted.gatebook("init", "--dry-run", "--yes").out
    assert snapshot(indebted) == before
    assert listed(out, "To install")[0].startswith(".git/hooks/pre-commit ")
    indebted.git("apply", stdin=out[out.index("diff --git") :])
    assert loaded(indebted, POLICY) == {"ledgers": [LOG], "overrides": {"approval": "required"}} | SPLIT
    assert {line.split("  ")[0] for line in listed(init(indebted, "--skip=hook"), "Written")} == {
        "git's config"
    }


def test_with_no_commits_it_passes_and_warns_of_work_that_would_not(repo):
    repo.git("branch", "--move", "trunk")
    repo.write(BROKEN_SKILL)
    out = init(repo)
    assert listed(out, "which will block") == ["skills/a"]
    assert "branches: [trunk]" in repo.read(WORKFLOW)
    repo.git("add", POLICY, WORKFLOW)
    assert repo.verdict("check", "--staged").findings == []


def test_what_the_branch_itself_brings_is_not_called_old_debt(repo):
    repo.fork({".gitignore": "logs/\n"})
    repo.commit(BROKEN_SKILL)
    repo.write({POLICY: "ledgers: [logs/*.jsonl]\n", LOG: rows(1)})
    out = init(repo)
    assert "Old debt: none." in out
    assert listed(out, "which will block") == [LOG, "skills/a"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
def test_in_a_terminal_it_asks(repo):
    grow(repo)
    ours, theirs = os.openpty()
    os.write(ours, b"y\nn\ny\n\n\n")
    with subprocess.Popen(["gatebook", "init"], cwd=repo.path, stdin=theirs, stdout=theirs) as process:
        assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
    assert loaded(repo, POLICY) == {"ledgers": [LOG], "overrides": {"approval": "none"}} | SPLIT
    assert not (repo.path / ".gitattributes").exists()


def test_a_policy_is_added_to_only_on_request(repo):
    grow(repo)
    policy = "# ours\r\nledgers: [audit/*.jsonl]  # keep\r\nskills: {profile: sep2640}"
    repo.write({".gatebook.yaml": policy, ".gitattributes": "*.png -text\r\n*.sh eol=lf"})
    assert f"gatebook init --ledger {LOG}" in init(repo)
    assert repo.read(".gatebook.yaml") == policy
    init(repo, "--ledger", LOG, "--solo")
    assert (
        repo.read(".gatebook.yaml")
        == policy.replace("]", f", {LOG}]") + "\r\noverrides: {approval: none}\r\n"
    )
    attributes = repo.read(".gitattributes")
    assert attributes.startswith("*.png -text\r\n*.sh eol=lf\r\naudit/*.jsonl merge=gatebook\r\n")
    assert attributes.endswith(f"\r\n{LOG} merge=gatebook\r\n")
    assert not (repo.path / POLICY).exists()


@pytest.mark.parametrize(
    ("hook", "step"),
    [("id: gatebook", "uses: me/gatebook@v1"), ("entry: uvx gatebook hook", "run: gatebook github")],
)
def test_a_hook_and_a_workflow_under_any_name_are_kept(repo, hook, step):
    workflow = f"jobs:\n  a:\n    steps:\n    - {step}\n"
    repo.commit({POLICY: "", HOOKS: f"repos:\n- hooks:\n  - {hook}\n", ".github/workflows/ci.yaml": workflow})
    assert "To do" not in init(repo, "--skip=union")
    assert repo.git("status", "--porcelain") == ""


def test_a_mention_in_a_comment_is_no_hook_or_workflow(repo):
    repo.write({HOOKS: "repos: [] # id: gatebook\n", ".github/workflows/ci.yml": "# uses: me/gatebook@v1\n"})
    init(repo, *SOURCE)
    assert list(loaded(repo, HOOKS)) == ["repos"]
    assert loaded(repo, HOOKS)["repos"][0]["rev"] == "v1.2"
    assert loaded(repo, WORKFLOW)["name"] == "gatebook"


@pytest.mark.parametrize(
    "content", ["repos: [\n", "repos: text\n", "repos: []".encode("utf-16"), Path("nowhere")]
)
def test_a_file_that_cannot_be_edited_is_left_and_the_entry_is_printed(repo, content):
    repo.commit({HOOKS: content, ".github": "a file"})
    out = init(repo, *SOURCE, "--skip=union")
    assert "- id: gatebook" in listed(out, f"To do: {HOOKS}")
    assert "uses: acme/gatebook@v1.2" in out
    assert repo.git("status", "--porcelain") == f"?? {POLICY}"


def test_parts_can_be_skipped(repo):
    grow(repo)
    init(repo, "--skip=hook", "--skip=workflow", "--skip=union")
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    assert repo.git("status", "--porcelain") == f"?? {POLICY}"


def test_a_broken_policy_or_a_plain_folder_is_refused(repo, tmp_path):
    repo.commit({POLICY: "ledger: []\n"})
    assert f"{POLICY}:1" in repo.gatebook("init", "--yes").err
    assert repo.git("status", "--porcelain") == ""
    assert "git init" in Folder(tmp_path).gatebook("init", "--yes").err


@pytest.mark.parametrize(
    ("there", "is_split"),
    [({}, True), ({".gatebook/waivers.jsonl": ""}, False), ({".supervibe/memory/a.md": "A"}, False)],
)
def test_records_are_split_only_where_there_are_none_yet(repo, there, is_split):
    repo.commit(there)
    init(repo)
    assert ("records" in loaded(repo, POLICY)) == is_split
