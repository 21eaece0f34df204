import json
import threading

import pytest

from gatebook.llm.model import ModelError
from tests.support import judges
from tests.support.calibration import (
    LAYOUT,
    RUBRIC,
    blocks,
    calibrate,
    lay_out,
    questions,
    recorded,
    right,
    wrong,
)
from tests.support.models import ScriptedCommand, ScriptedModel, fake_server, refusal
from tests.support.repo import Folder, Repo

FIRST = {"feedback": "The first.", "score_a": 0.8, "score_b": 0.3, "choice": "A"}
REWORDED = {"paraphrase": {"better": "The Right one", "worse": "The Wrong one"}}


@pytest.fixture
def project(repo):
    """Three anchors, of which `a0` is held out: 18 judgments with two replicas."""
    return lay_out(repo, [row | {"held_out": row["id"] == "a0"} for row in judges.anchors(3)])


def errors(project):
    return project.verdict("check", "--only", "judges").rules("error")


def test_all_four_tests_run_in_both_orders_and_the_gate_agrees_with_the_report(repo):
    anchors = judges.anchors(2)
    lay_out(repo, [anchors[0] | REWORDED, anchors[1]])
    result = calibrate(repo, ScriptedModel(right))
    expected = [(anchor, "anchor", replica) for anchor in ("a0", "a1") for replica in (0, 1)]
    expected += [("a0", test, 0) for test in ("paraphrase", "self-compare", "near-paraphrase")]
    expected += [("a1", "self-compare", 0)]
    assert sorted(questions(repo)) == sorted(
        (anchor, test, order, replica) for anchor, test, replica in expected for order in judges.ORDERS
    )
    assert (result.stats["consistency"], result.stats["repeat_variance"]) == (1, 0)
    assert "leave out 1 of 2 anchors" in result.warnings[0]
    assert {row["rubric"] for row in recorded(repo)} == {repo.git("hash-object", LAYOUT.rubric)}
    assert {row["anchors"] for row in recorded(repo)} == {repo.git("hash-object", LAYOUT.anchors)}
    assert "0.700" in repo.read(LAYOUT.report)
    assert errors(repo) == []


def test_a_judge_that_always_takes_the_first_is_low_and_is_told_why(project, tmp_path):
    run = project.gatebook("judge", "calibrate", "summary", *ScriptedCommand(tmp_path / "m", FIRST).options)
    assert run.code == 0
    assert "needs 24 calls" in run.err
    assert "Made 24 judgments in 24 calls." in run.out
    assert "Paraphrase invariance       not measured" in run.out
    assert "Position bias               1.000" in run.out
    assert "Trust: low" in run.out
    assert "anchor agreement is 0.500" in run.out


def test_a_finished_calibration_makes_no_call_and_more_replicas_add_only_theirs(project):
    calibrate(project, ScriptedModel(right))
    before = project.read(LAYOUT.runs), project.read(LAYOUT.report)
    assert calibrate(project, ScriptedModel(wrong)).calls == 0
    assert (project.read(LAYOUT.runs), project.read(LAYOUT.report)) == before
    assert calibrate(project, ScriptedModel(right), replicas=3).calls == 6
    assert calibrate(project, ScriptedModel(right, name="another")).calls == 18


def test_the_budget_holds_among_threads_and_the_next_run_takes_up_the_rest(project):
    model = ScriptedModel(right)
    result = calibrate(project, model, jobs=8, max_calls=7)
    assert (result.ending, result.remaining) == ("budget", 11)
    assert len(model.prompts) == len(recorded(project)) == 7
    assert errors(project) == []
    assert calibrate(project, model, max_calls=11).ending == "finished"
    assert len(model.prompts) == len(set(questions(project))) == 18


def test_a_spent_budget_ends_with_exit_2_and_counts_retries(project):
    with fake_server(refusal(503, "busy"), FIRST) as server:
        run = project.gatebook(
            "judge", "calibrate", "summary", *server.options(), "--max-calls=5", "--jobs=1"
        )
    assert (run.code, len(server.requests), len(recorded(project))) == (2, 5, 4)
    assert "It will stop early" in run.err
    assert "the budget of 5 calls is spent" in run.err
    assert "Not finished: 4 of 24 on record" in run.out


def test_a_dry_run_counts_and_changes_nothing(project):
    project.commit()
    options = "--model-command", "exit 9", "--dry-run", "--format", "json"
    result = json.loads(project.gatebook("judge", "calibrate", "summary", *options).out)
    assert (result["ending"], result["remaining"], result["calls"]) == ("dry-run", 24, 0)
    assert project.git("status", "--porcelain") == ""


def test_an_unusable_reply_is_a_null_and_a_server_error_is_no_row(project):
    model = ScriptedModel(right, "No idea.", ModelError("the server is down", "Start it."))
    result = calibrate(project, model, jobs=1)
    assert [row["choice"] for row in recorded(project)] == ["better", None]
    assert (result.ending, result.cause, result.calls) == ("failed", "the server is down", 3)
    assert "1 of 2 judgments had an unusable reply" in result.warnings[-1]


def test_calls_run_side_by_side(project):
    together = threading.Barrier(3, timeout=30)
    assert calibrate(project, ScriptedModel(lambda p: (together.wait(), right(p))[1]), jobs=3).made == 18


@pytest.mark.parametrize("path", [LAYOUT.rubric, LAYOUT.anchors])
def test_an_edit_stops_the_run_and_rows_name_what_the_judge_was_shown(project, path):
    shown = tuple(project.git("hash-object", each) for each in (LAYOUT.rubric, LAYOUT.anchors))

    def edit(prompt):
        project.write({path: project.read(path).replace("ight", "ighter")})
        return right(prompt)

    result = calibrate(project, ScriptedModel(right, edit), jobs=1)
    assert result.cause == f"{path} was changed during the run"
    assert [(row["rubric"], row["anchors"]) for row in recorded(project)] == [shown] * 2
    assert calibrate(project, ScriptedModel(right)).made == 18


@pytest.mark.parametrize("place", ["plain", "sha256"])
def test_files_with_crlf_and_a_bom_resume_in_any_kind_of_folder(tmp_path, place):
    folder = Folder(tmp_path) if place == "plain" else Repo.init(tmp_path, "--object-format=sha256")
    lay_out(folder, judges.anchors(2))
    calibrate(folder, ScriptedModel(right), max_calls=5)
    for path in LAYOUT.rubric, LAYOUT.anchors, LAYOUT.runs:
        folder.write({path: "\ufeff" + folder.read(path).replace("\n", "\r\n")})
    result = calibrate(folder, ScriptedModel(right))
    assert (result.made, result.stats["judgments"]) == (7, 12)


def test_the_judge_sees_the_anchors_own_surfaces_and_not_the_captured_output(repo):
    anchors = judges.anchors(2)
    lay_out(repo, [anchors[0] | {"capture": "run"}, anchors[1]])
    repo.write({"data/ticket.txt": "The ticket"})
    capture = (
        "judge",
        "capture",
        "summary",
        "run",
        "--input",
        "data/ticket.txt",
        "--",
        "echo",
        "Right answer 0",
    )
    assert repo.gatebook(*capture).code == 0
    home = LAYOUT.surfaces
    repo.write(
        {f"{home}/a1/page.txt": "A page", f"{home}/a1/logo.png": b"\x89PNG", f"{home}/terms.md": "Terms"}
    )
    model = ScriptedModel(right)
    result = calibrate(repo, model, jobs=1)
    seen = {
        found["input"]: {label: text for label, text in found.items() if label.startswith("surface")}
        for found in map(blocks, model.prompts)
    }
    assert seen == {
        "Question 0": {"surface data/ticket.txt": "The ticket", "surface surfaces/terms.md": "Terms"},
        "Question 1": {"surface surfaces/a1/page.txt": "A page", "surface surfaces/terms.md": "Terms"},
    }
    assert blocks(model.prompts[0])["rubric"] == RUBRIC.strip()
    assert "logo.png is not UTF-8 text" in result.warnings[-1]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({LAYOUT.anchors: "\n"}, [], "there are no anchors"),
        ({LAYOUT.anchors: '\n{"id": "a"}\n'}, [], "anchors.jsonl:2"),
        ({LAYOUT.anchors: judges.jsonl([judges.anchors(1)[0] | {"capture": "x"}])}, [], "the capture `x`"),
        ({LAYOUT.rubric: None}, [], "evaluator.md: there is no such file"),
        ({".gitignore": "runs.jsonl\n"}, [], "git ignores"),
        ({}, ["--held-out"], "no calibration to compare with"),
    ],
)
def test_bad_input_is_refused_before_any_call(project, tmp_path, files, options, message):
    project.write(files)
    command = ScriptedCommand(tmp_path / "m", FIRST)
    run = project.gatebook("judge", "calibrate", "summary", *command.options, *options)
    assert (run.code, command.prompts) == (2, [])
    assert message in run.err


def test_a_held_out_check_resumes_and_the_next_takes_new_replicas(project):
    calibrate(project, ScriptedModel(right))
    assert calibrate(project, ScriptedModel(right), held_out=True, max_calls=1).held_out is None
    result = calibrate(project, ScriptedModel(right), replicas=9, held_out=True)
    assert (result.made, result.held_out.now, result.held_out.holds) == (3, 1, True)
    calibrate(project, ScriptedModel(right), replicas=1, held_out=True)
    assert sorted(questions(project)[18:]) == [
        ("a0", "anchor", order, replica) for order in judges.ORDERS for replica in (2, 3, 4)
    ]
    assert calibrate(project, ScriptedModel(right)).calls == 0


def test_a_judge_that_has_drifted_fails_the_held_out_check(project, tmp_path):
    calibrate(project, ScriptedModel(right, name="judge"))
    options = *ScriptedCommand(tmp_path / "m", FIRST).options, "--model-name", "judge"
    run = project.gatebook("judge", "calibrate", "summary", "--held-out", *options)
    assert run.code == 1
    assert "1.000 earlier, 0.500 now" in run.out
    assert "It does worse on a0." in run.out
    assert "has fallen beneath the floor of 0.9" in run.out
    assert errors(project) == []
