"""`gatebook rollup`, and branches that are open while it lands."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from gatebook.formats import frontmatter, yaml
from tests.support.records import (
    AGENT,
    CALIBRATION,
    EVENTS,
    LEARNINGS,
    OUTCOMES,
    PREDICTIONS,
    PROJECT,
    REFLECTIONS,
    SPLIT,
    WAIVERS,
    assert_clean,
    files,
    ok,
    outcome,
    predict,
    printed,
    record,
    rolled_up,
    work,
)
from tests.support.repo import Repo

# Runs a command in a copy of the project for each of its steps on disk, and kills it at that step.
KILLED_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys
from gatebook.cli import main, rollup
from gatebook.predictions import cli

def die_at(step):
    steps = itertools.count()
    def stepping(call):
        return lambda *a, **k: os.kill(os.getpid(), signal.SIGKILL) if next(steps) == step else call(*a, **k)
    os.fsync, os.unlink, os.replace = map(stepping, (os.fsync, os.unlink, os.replace))

for step in itertools.count():
    copy = shutil.copytree(".", f"../killed-{step}")
    if not (child := os.fork()):
        os.chdir(copy)
        die_at(step)
        os._exit(main.run(sys.argv[1:]))
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break
"""
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def killed_copies(repo, *args):
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP, *args], cwd=repo.path, check=True)
    copies = list(map(Repo, repo.path.parent.glob("killed-*")))
    assert len(copies) > 4
    return copies


def last_task(repo):
    return yaml.load(frontmatter.split(repo.read(AGENT)).frontmatter).value["effectiveness"]["last-task"]


def shared(repo):
    """Return the tasks in the learnings and how many events there are."""
    notes = [line.split()[3] for line in repo.read(LEARNINGS).splitlines() if line.startswith("## ")]
    return notes, repo.read(EVENTS).count("\n")


def land(repo, branch, how):
    """Land a branch as a forge does, with no merge driver, and require green checks before and after."""
    repo.switch(branch)
    assert_clean(repo.review())
    if how == "rebase":
        repo.git("rebase", "main")
        assert_clean(repo.review())
    repo.switch("main")
    repo.git("merge", {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[how], branch)
    if how == "squash":
        repo.commit()


def roll_up_on_main(repo, how="squash", *options):
    repo.git("switch", "--quiet", "--force-create", "rollup", "main")
    ok(repo, "rollup", *options)
    repo.stage()
    assert_clean(repo.verdict("check", "--staged"))
    repo.commit()
    land(repo, "rollup", how)


@pytest.fixture
def project(repo):
    repo.commit(PROJECT)
    return repo


def test_only_old_records_are_folded_in_the_order_of_their_times(project):
    project.write({f"{OUTCOMES}/a.json": outcome("2", "2020-02-02"), f"{OUTCOMES}/b.json": outcome("1")})
    project.write({f"{REFLECTIONS}/20200101T000000.000000Z-0.json": '{"id": "old"}\n'})
    work(project, "young")
    result = printed(project, "rollup")
    assert result["folded"] == {f"{OUTCOMES}.jsonl": 2, f"{REFLECTIONS}.jsonl": 1}
    assert (result["updated"], result["kept"]) == ([AGENT, LEARNINGS, EVENTS], 4)
    assert [row["task"] for row in rolled_up(project, OUTCOMES)] == ["1", "2"]
    assert (last_task(project), shared(project)) == ("young", (["young"], 1))
    project.commit()
    assert "Nothing to roll up" in ok(project, "rollup").out
    assert project.git("status", "--porcelain") == ""


def test_a_note_is_written_once_though_the_learnings_are_pruned_or_the_list_is_lost(project):
    work(project, "a")
    ok(project, "rollup")
    project.write({".gatebook/noted.json": None})
    ok(project, "rollup")
    assert shared(project) == (["a"], 1)
    project.write({LEARNINGS: "# Learnings\n"})
    work(project, "b")
    ok(project, "rollup", "--all")
    assert shared(project) == (["b"], 2)
    assert not (project.path / ".gatebook/noted.json").exists()


def test_a_record_that_lands_late_does_not_set_the_frontmatter_back(project):
    folded = outcome("later", "2020-02-02") + outcome("landed late")
    project.write({f"{OUTCOMES}.jsonl": folded, f"{OUTCOMES}/a.json": outcome()})
    ok(project, "rollup")
    assert last_task(project) == "later"


def test_old_debt_stays_old_and_equal_records_each_keep_a_row(project):
    project.commit({f"{OUTCOMES}/{name}.json": outcome(outcome="success") for name in "ab"})
    roll_up_on_main(project)
    assert len(rolled_up(project, OUTCOMES)) == 2
    project.git("switch", "--quiet", "--detach", "main~")
    project.git("branch", "--force", "main")
    project.commit({OUTCOMES: None, f"{OUTCOMES}.jsonl": outcome(outcome="success")})
    assert project.review().data["approval"] == "awaiting"


def test_folding_on_its_own_branch_excuses_no_row(project):
    project.fork()
    project.commit({f"{OUTCOMES}/a.json": outcome(outcome="success")})
    ok(project, "rollup")
    project.commit()
    assert project.review().rules("error") == ["outcomes/unearned-success"]


def test_what_is_not_one_row_stays(project):
    odd = {f"{OUTCOMES}/{n}.json": text for n, text in enumerate(["", '{"ts":', outcome() * 2, "{\n}\n"])}
    project.write(odd | {f"{OUTCOMES}/link.json": Path("0.json")})
    result = printed(project, "rollup", "--all")
    assert (result["folded"], len(result["warnings"]), len(files(project, OUTCOMES))) == ({}, 5, 5)


def test_nothing_is_folded_into_a_file_that_git_ignores(project):
    project.commit({".gitignore": "*.jsonl\n", f"{OUTCOMES}/a.json": outcome()})
    run = project.gatebook("rollup")
    assert (run.code, "git ignores" in run.err, project.git("status", "--porcelain")) == (2, True, "")


def test_an_open_branch_merges_though_the_only_record_was_folded(project):
    record(project, "first")
    project.fork()
    record(project, "second")
    project.commit()
    roll_up_on_main(project, "squash", "--all")
    land(project, "topic", "merge")
    assert len(files(project, OUTCOMES)) == 1


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_stacked_branch_carries_records_that_base_has_rolled_up(project, how):
    project.commit({".gatebook.yml": PROJECT[".gatebook.yml"] + "ledgers: [a.jsonl]", "a.jsonl": "{}\n"})
    project.fork(name="low")
    work(project, "low")
    project.write({"a.jsonl": ""})
    ok(project, "waive", "ledger/row-removed", "a.jsonl", "--reason", "It held a key.")
    project.fork(name="high")
    work(project, "high")
    project.switch("main")
    project.git("merge", "--squash", "low")
    project.commit()
    roll_up_on_main(project, "squash", "--all")
    project.switch("high")
    results = project.review().results
    assert results["outcomes", f"{OUTCOMES}.jsonl"]["metrics"]["added"] == 1
    assert results["predictions", f"{CALIBRATION}.jsonl"]["metrics"]["new_rows"] == 1
    land(project, "high", how)
    roll_up_on_main(project, how, "--all")
    assert [len(rolled_up(project, f)) for f in (OUTCOMES, PREDICTIONS, CALIBRATION, WAIVERS)] == [2, 2, 2, 1]
    assert shared(project) == (["low", "high"], 2)
    assert_clean(project.verdict("audit"))


def test_a_folded_record_is_not_taken_for_renamed_to_one_that_both_sides_have(project):
    old, new = ({f"{OUTCOMES}/{day}.json": outcome("x" * 300, f"2020-01-0{day}")} for day in "12")
    project.fork(old | {f"{OUTCOMES}.jsonl": outcome()})
    project.commit(new)
    roll_up_on_main(project)
    project.commit(new)
    land(project, "topic", "merge")
    assert files(project, OUTCOMES) == list(new)


def test_a_stale_record_does_not_bring_back_a_redacted_row(repo):
    repo.commit({".gatebook.yml": SPLIT, f"{OUTCOMES}.jsonl": outcome(notes="secret")})
    repo.write({f"{OUTCOMES}.jsonl": outcome()})
    ok(repo, "waive", "ledger/row-edited", f"{OUTCOMES}.jsonl", "--reason", "It held a key.")
    repo.fork()
    repo.commit({f"{OUTCOMES}/a.json": outcome(notes="secret")})
    assert repo.review().rules("error") == ["ledger/redaction-restored"]


def test_records_may_go_on_to_an_archive(repo):
    policy = f"{SPLIT}ledgers: [{{path: {OUTCOMES}.jsonl, archive: old/*.jsonl, unique: task}}]"
    debt = outcome(outcome="success")
    repo.fork({".gatebook.yml": policy, f"{OUTCOMES}/a.json": debt})
    repo.commit({f"{OUTCOMES}/a.json": None, "old/1.jsonl": debt})
    land(repo, "topic", "squash")
    repo.fork(name="stale")
    repo.commit({f"{OUTCOMES}/a.json": debt})
    land(repo, "stale", "squash")
    ok(repo, "rollup")
    assert (files(repo, OUTCOMES), (repo.path / f"{OUTCOMES}.jsonl").exists()) == ([], False)


@pytest.mark.parametrize("seed", range(int(os.getenv("ROLLUP_SEEDS", "1"))))
def test_branches_land_in_any_order_and_manner_between_rollups(project, seed):
    rng, waiting, tasks = random.Random(seed), [], [f"t{n}" for n in range(6)]
    methods = "merge", "squash", "rebase"
    for task in tasks:
        project.git("switch", "--quiet", "--create", task, rng.choice(["main", *waiting]))
        work(project, task)
        waiting.append(task)
        while waiting and (rng.random() < 0.4 or task == tasks[-1]):
            branch = waiting.pop(rng.randrange(len(waiting)))
            if rng.random() < 0.3:
                project.switch(branch)
                project.git("merge", "main")
            land(project, branch, rng.choice(methods))
            if rng.random() < 0.6:
                roll_up_on_main(project, rng.choice(methods), *["--all"] * rng.randrange(2))
    roll_up_on_main(project, "squash", "--all")
    assert sorted(row["task"] for row in rolled_up(project, OUTCOMES)) == tasks
    assert (
        sorted(row["taskId"] for row in rolled_up(project, CALIBRATION))
        == sorted(shared(project)[0])
        == tasks
    )
    assert last_task(project) == tasks[-1]
    assert_clean(project.verdict("audit"))


@needs_fork
def test_a_killed_rollup_loses_and_doubles_nothing(project):
    work(project, "a")
    for copy in killed_copies(project, "rollup", "--all"):
        assert printed(copy, "trends")["groups"][0]["records"] == 1
        ok(copy, "rollup", "--all")
        assert [len(rolled_up(copy, f)) for f in (OUTCOMES, PREDICTIONS, CALIBRATION, REFLECTIONS)] == [1] * 4
        assert (last_task(copy), shared(copy), list(copy.path.glob(".gatebook/**/*.json"))) == (
            "a",
            (["a"], 1),
            [],
        )


@needs_fork
def test_a_kill_does_not_part_a_record_from_its_reflection(project):
    predict(project, "a")
    project.commit()
    counts = set()
    for copy in killed_copies(project, "reflect", "a", "--actual", "files=20", "--rework-loops", "3"):
        assert all(copy.read(file).endswith("}\n") for file in files(copy, CALIBRATION))
        ok(copy, "fix")
        counts.add(tuple(len(list((copy.path / f).glob("*"))) for f in (CALIBRATION, REFLECTIONS)))
    assert counts == {(0, 0), (1, 1)}
