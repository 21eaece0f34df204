"""`gatebook install`, and the merge driver that it and `init` set up, under real merges."""

import shutil
from pathlib import Path

import pytest

from tests.support.adopting import HOOKS, LOG, POLICY, init, listed, rows, snapshot
from tests.support.hooks import refused, script
from tests.support.repo import Repo

ATTRIBUTES = ".gitattributes"
ENTRY = "{id: gatebook, name: gatebook, entry: gatebook hook, language: system, pass_filenames: false}"
RUNNER_CONFIGS = {
    HOOKS: f"repos: [{{repo: local, hooks: [{ENTRY}]}}]\n",
    "prek.toml": '[[repos]]\nrepo = "local"\n[[repos.hooks]]\nid = "gatebook"\nname = "gatebook"\n'
    'entry = "gatebook hook"\nlanguage = "system"\npass_filenames = false\n',
}


def diverge(repo, path, start, main, topic):
    repo.fork({path: start})
    repo.commit({path: topic})
    repo.switch("main")
    repo.commit({path: main})


@pytest.fixture
def clone(repo, tmp_path):
    """Return a fresh clone, on a branch whose ledger conflicts with the default branch's as text."""
    repo.write({POLICY: f"ledgers: [{LOG}]\n", ATTRIBUTES: f"{LOG} merge=gatebook\n"})
    diverge(repo, LOG, rows(1), rows(1, 2), rows(1, 3))
    clone = repo.clone(tmp_path / "clone")
    clone.switch("topic")
    return clone


def install(repo):
    """Run it twice, and return what the first run said."""
    run = repo.gatebook("install")
    assert run.code == 0, run.err
    before = snapshot(repo)
    assert "Nothing to change." in repo.gatebook("install").out
    assert snapshot(repo) == before
    assert repo.git("status", "--porcelain", "--untracked-files=no") == ""
    return run.out


def assert_merges(repo):
    repo.git("merge", "--no-edit", "origin/main")
    assert repo.read(LOG) == rows(1, 2, 3)


def assert_guarded(repo):
    repo.write({LOG: rows(9)})
    assert "[ledger/row-" in refused(repo, "commit", "--all", "--message=work")


def keep_on_path(monkeypatch, folder, *names):
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))


def drivers(repo, *paths):
    return repo.git("check-attr", "-z", "merge", "--", *paths).split("\0")[2::3]


def test_fresh_clone_merges_and_is_checked(clone):
    assert "To do" not in install(clone)
    assert clone.git("status", "--porcelain") == ""
    assert_merges(clone)
    assert_guarded(clone)


@pytest.mark.parametrize("where", ["clone", "linked"])
def test_worktrees_share_it(clone, tmp_path, where):
    clone.git("worktree", "add", "--quiet", "-b", "other", str(tmp_path / "linked"), "topic")
    install(Repo(tmp_path / where))
    for checkout in clone, Repo(tmp_path / "linked"):
        assert_merges(checkout)
        assert_guarded(checkout)


@pytest.mark.parametrize("where", ["clone", "linked"])
def test_tracked_hook_is_left_whichever_worktree_has_it(clone, tmp_path, where):
    clone.git("config", "core.hooksPath", str(clone.path / "hooks"))
    script(clone, "pre-commit", "true")
    clone.commit()
    clone.git("worktree", "add", "--quiet", "--detach", str(tmp_path / "linked"))
    assert listed(install(Repo(tmp_path / where)), "git tracks it") == ["gatebook hook pre-commit"]
    assert clone.git("diff") == ""


def test_link_to_a_tracked_script_is_not_written_through(clone):
    clone.commit({"lint.sh": "#!/bin/sh\n"})
    clone.write({".git/hooks/pre-commit": Path("../../lint.sh")})
    install(clone)
    assert_guarded(clone)


@pytest.mark.parametrize("name", RUNNER_CONFIGS)
def test_hook_runner_installs_its_own_hooks(clone, tmp_path, monkeypatch, name):
    for variable in "PRE_COMMIT_HOME", "PREK_HOME":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    clone.commit({name: RUNNER_CONFIGS[name]})
    install(clone)
    assert "gatebook" not in clone.read(".git/hooks/pre-commit")
    assert_merges(clone)
    assert_guarded(clone)


@pytest.mark.parametrize(
    ("lack", "advice"),
    [("runner", "pipx install pre-commit"), ("entry", "gatebook init"), ("folder", "pre-commit run")],
)
def test_where_the_runner_cannot_it_says_how(clone, tmp_path, monkeypatch, lack, advice):
    clone.commit({HOOKS: "repos: []\n" if lack == "entry" else RUNNER_CONFIGS[HOOKS]})
    if lack == "runner":
        keep_on_path(monkeypatch, tmp_path / "bin", "git")
    if lack == "folder":
        clone.git("config", "core.hooksPath", "hooks")
    assert listed(install(clone), "To do")[0] == advice
    assert not (clone.path / ".git/hooks/pre-commit").exists()
    assert_merges(clone)


def test_driver_is_found_off_the_path(clone, tmp_path, monkeypatch):
    install(clone)
    keep_on_path(monkeypatch, tmp_path / "bin", "git", "cat")
    assert_merges(clone)


@pytest.mark.parametrize("start", [rows(1), "\0\n"], ids=["text", "binary"])
@pytest.mark.parametrize(
    "program",
    [None, "#!/gone/python\n", "#!/bin/sh\nexit 1\n", "#!/bin/sh\nexit 2\n", "#!/bin/sh\nkill -9 $$\n"],
    ids=["gone", "no interpreter", "no package", "no such command", "killed"],
)
def test_without_gatebook_both_sides_are_left_with_markers(repo, tmp_path, monkeypatch, program, start):
    repo.write({POLICY: f"ledgers: [{LOG}]\n"})
    init(repo, "--skip=hook", "--skip=workflow")
    diverge(repo, LOG, start, start + rows(2), start + rows(3))
    repo.git("config", "gatebook.program", str(tmp_path / "gatebook"))
    if program:
        (tmp_path / "gatebook").write_text(program)
        (tmp_path / "gatebook").chmod(0o755)
    keep_on_path(monkeypatch, tmp_path / "bin", "git", "cat")
    assert "is merged as text" in refused(repo, "merge", "topic")
    lines = repo.read(LOG).splitlines(keepends=True)
    assert {"<<<<<<< ours\n", rows(2), "=======\n", rows(3), ">>>>>>> theirs\n"} <= set(lines)
    assert repo.gatebook("fix").code == 0
    assert repo.read(LOG) == start + rows(2, 3)


def test_conflict_that_gatebook_leaves_is_not_merged_again(repo):
    path = "logs/it's $(here).jsonl"
    repo.write({POLICY: "ledgers: [{path: logs/, unique: id}]\n"})
    init(repo, "--skip=hook", "--skip=workflow")
    diverge(repo, path, rows(1), rows(1, 2), rows(1) + '{"id": 2, "by": "b"}\n')
    said = refused(repo, "merge", "topic")
    assert f"{path}: both sides added" in said
    assert repo.read(path).count("<<<<<<<") == 1


def test_driver_of_the_users_own_is_kept(clone):
    clone.git("config", "merge.gatebook.driver", "uvx gatebook merge-driver %O %A %B %P")
    assert "left as it is" in install(clone)
    assert clone.git("config", "merge.gatebook.driver").startswith("uvx")


def test_skipped_hooks_stay_off_in_a_shared_folder(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    clone.git("config", "--global", "core.hooksPath", str(tmp_path / "shared"))
    install(Repo.init(tmp_path / "other"))
    init(clone, "--skip=hook", "--skip=workflow")
    assert_merges(clone)
    assert clone.commit({LOG: rows(9)})


def test_ledger_that_lacks_the_attribute_is_named(clone):
    clone.commit({ATTRIBUTES: f"{LOG} merge=union\n"})
    assert listed(install(clone), f"does not give the driver {LOG}") == ["gatebook init"]


@pytest.mark.parametrize(
    ("entry", "present", "future", "other"),
    [
        ("logs/*.jsonl", "logs/a.jsonl", "logs/b.jsonl", "logs/a.txt"),
        ("./logs/", "logs/a.jsonl", "logs/2027/b.ndjson", "deep/logs/a.jsonl"),
        ("logs/", "logs/a.jsonl", "deep/logs/b.jsonl", "a.jsonl"),
        ("logs", "a.txt", "logs/b.jsonl", "a.jsonl"),
        ("logs/*", "logs/a.jsonl", "logs/2027/b.jsonl", "a.jsonl"),
        (".beads", ".beads/a.jsonl", ".beads/b.jsonl", "a.jsonl"),
        ("'our logs/[0-9].jsonl'", "our logs/1.jsonl", "our logs/2.jsonl", "our logs/a.jsonl"),
        ("{path: a.jsonl, archive: old/}", "a.jsonl", "old/1.jsonl", "b.jsonl"),
        ("{path: /NEWS, format: lines}", "NEWS", "NEWS", "docs/NEWS"),
        ("{path: events/, format: files}", "a.txt", ".gatebook/waivers.jsonl", "events/1.jsonl"),
    ],
)
def test_init_gives_the_driver_every_ledger_with_rows(repo, entry, present, future, other):
    repo.commit({POLICY: f"ledgers: [{entry}]\n", present: rows(1)})
    init(repo, "--skip=hook", "--skip=workflow")
    defaults = (
        ".gatebook/a.jsonl",
        ".supervibe/memory/effectiveness.jsonl",
        ".gepa/agents/a/calibration/runs.jsonl",
    )
    assert set(drivers(repo, future, *defaults, *{present} - {"a.txt"})) == {"gatebook"}
    assert drivers(repo, other) == ["unspecified"]
    assert "Nothing to change." in init(repo, "--skip=hook", "--skip=workflow")


@pytest.mark.parametrize("name", ["logs/state.json", "logs/README.md", "logs/fixture.jsonl"])
def test_what_is_no_ledger_in_a_ledgers_folder_is_merged_as_text(repo, name):
    repo.write({POLICY: "ledgers: [logs/]\nexclude: [fixture.jsonl]\n"})
    init(repo, "--skip=hook", "--skip=workflow")
    diverge(repo, name, rows(1), rows(1, 2), rows(1, 3))
    refused(repo, "merge", "topic")
    assert repo.read(name) == f"{rows(1)}<<<<<<< ours\n{rows(2)}=======\n{rows(3)}>>>>>>> theirs\n"


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_init_replaces_its_own_union_lines_and_keeps_the_users_choices(repo, start, end):
    lines = [
        f"{LOG} merge=union",
        '"/a b.jsonl" merge=union',
        "NEWS merge=union",
        "logs/m*.jsonl merge=union",
    ]
    old = start + end.join([*lines, "logs/big.jsonl binary"])
    names = [LOG, "a b.jsonl", "NEWS", "logs/mine.jsonl", "logs/big.jsonl", "logs/other.jsonl"]
    repo.commit({POLICY: "ledgers: [logs/, a b.jsonl]\n", ATTRIBUTES: old} | dict.fromkeys(names, rows(1)))
    init(repo, "--skip=hook", "--skip=workflow", "--skip=union")
    assert repo.read(ATTRIBUTES) == old
    assert "merge=union to logs/mine.jsonl." in init(repo, "--skip=hook", "--skip=workflow")
    assert drivers(repo, *names) == ["gatebook", "gatebook", "union", "union", "unset", "gatebook"]
    assert repo.read(ATTRIBUTES).endswith(old.removeprefix(start).replace("union", "gatebook", 2))
    assert "Nothing to change." in init(repo, "--skip=hook", "--skip=workflow")


def test_config_that_cannot_be_written_is_named(clone):
    clone.write({".git/config.lock": ""})
    run = clone.gatebook("install")
    assert (run.code, "cannot set merge.gatebook.driver" in run.err) == (2, True)
