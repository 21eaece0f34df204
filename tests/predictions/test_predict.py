import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from gatebook.predictions.inputs import PredictInput
from tests.support.planning import CALIBRATION, PREDICTIONS, WHO, ledger, record, refusal, rows, succeed
from tests.support.repo import Folder

PREDICT = ("predict", "task-1", *WHO, "--estimate", "tokens=5000")
INPUT = {
    "taskId": "task-1",
    "agentType": "developer",
    "taskType": "implementation",
    "estimates": {"tokens": "5k"},
}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_the_row_holds_what_was_said_and_passes_the_gate(repo):
    run = succeed(
        repo, *PREDICT, "--outcome", "Logins work", "--blocker", "No Redis", "--confidence", "Medium"
    )
    [row] = rows(repo, PREDICTIONS)
    assert row.pop("predictedAt").endswith("Z")
    assert row == {
        "taskId": "task-1",
        "taskType": "implementation",
        "agentType": "developer",
        "predictions": {
            "estimatedTokens": 5000,
            "predictedOutcome": "Logins work",
            "predictedBlockers": ["No Redis"],
            "confidence": "Medium",
        },
    }
    assert f"Commit {PREDICTIONS} before you start" in run.out
    assert "5 more needed" in run.out
    assert not repo.verdict("check").findings


@pytest.mark.parametrize(
    "typed",
    ["tokens=5000.0", "Tokens=5e3", " TOKENS = 5,000", "tokens=5k", "tokens=5_000", "estimatedTokens=5.0 K"],
)
def test_quantities_as_people_type_them(typed):
    assert repr(PredictInput.read(INPUT | {"estimates": [typed]}).estimates) == "{'tokens': 5000}"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["tokens=-1"], "must be 0 or more"),
        (["tokens=NaN"], "must be a number"),
        (["tokens=1e999"], "finite"),
        (["tokens="], "must be a number"),
        (["hours=1,5"], "a point before its decimals"),
        (["hours=0,500"], "a point before its decimals"),
        (["time=5m"], "unit in its name"),
        (["tokens"], "NAME=NUMBER"),
        (["tokens=1,files=2"], "one NAME=NUMBER at a time"),
        (["=3"], "bad name"),
        (["outcome=3"], "cannot name a quantity"),
        (["test-cases=1", "Test Cases=1"], "`testCases` twice"),
        ([f"q{number}=1" for number in range(101)], "more than 100"),
        ([], "is missing"),
    ],
)
def test_a_bad_estimate_is_named(folder, typed, cause):
    said = refusal(folder, "predict", "task-1", *WHO, *(f"--estimate={each}" for each in typed))
    assert "--estimate " in said
    assert cause in said


@pytest.mark.parametrize("written", ['"task-1"', '" task-1 "', '"t\\u0061sk-1"'])
def test_a_second_prediction_is_refused(folder, written):
    succeed(folder, *PREDICT)
    folder.write({PREDICTIONS: folder.read(PREDICTIONS).replace('"task-1"', written)})
    assert "`task-1` has a prediction" in refusal(folder, *PREDICT)
    succeed(folder, "predict", "task", *PREDICT[2:])


def test_a_finished_task_cannot_be_predicted(folder):
    folder.write({CALIBRATION: ledger(record() | {"taskId": "task-1"})})
    assert "`task-1` has a record" in refusal(folder, *PREDICT)


def test_a_malformed_prediction_does_not_bar_a_good_one(folder):
    folder.write({PREDICTIONS: ledger({"taskId": "task-1"}) + '{"taskId": "task-1", "torn'})
    succeed(folder, *PREDICT)
    assert json.loads(folder.read(PREDICTIONS).splitlines()[2])["predictions"] == {"estimatedTokens": 5000}


def test_one_of_several_writers_wins(repo):
    command = [sys.executable, "-m", "gatebook", *PREDICT]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    writers = [subprocess.Popen(command, cwd=repo.path, **quiet) for _ in range(4)]
    assert sorted(writer.wait() for writer in writers) == [0, 2, 2, 2]
    assert len(rows(repo, PREDICTIONS)) == 1


def test_the_planner_sees_the_factors_of_its_own_group(folder):
    folder.write({CALIBRATION: ledger(*[record(100, 150)] * 5, *[record(100, 900, agent="other")] * 6)})
    assert "tokens x1.5: expect about 7,500" in succeed(folder, *PREDICT).out
    answer = json.loads(succeed(folder, "predict", "task-2", *PREDICT[2:], "--format", "json").out)
    assert answer["row"] == rows(folder, PREDICTIONS)[1]
    assert answer["trend"]["factors"] == {"tokens": {"factor": 1.5, "records": 5, "leftOut": 0}}


def test_an_ignored_ledger_gets_a_warning(repo):
    repo.write({".gitignore": "*.jsonl\n"})
    assert f"git ignores {PREDICTIONS}" in succeed(repo, *PREDICT).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_input(folder, encoding):
    folder.write({"in.json": json.dumps(INPUT, indent=2).replace("\n", "\r\n").encode(encoding)})
    succeed(folder, "predict", "--input", "in.json", "--confidence", "Low")
    assert rows(folder, PREDICTIONS)[0]["predictions"] == {"estimatedTokens": 5000, "confidence": "Low"}


def test_json_on_standard_input(folder):
    command = [sys.executable, "-m", "gatebook", "predict", "--input", "-"]
    subprocess.run(
        command, cwd=folder.path, input=json.dumps(INPUT).encode(), check=True, capture_output=True
    )
    assert rows(folder, PREDICTIONS)[0]["taskId"] == "task-1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"taskId": 1,,}', "in.json:2:"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "in.json is nested more than 200 deep"),
        (b'{"taskId": "\xe9"}', "cannot read in.json"),
        ('{"estimates": {"files": 1, "files": 2}}', "`files` twice"),
        (json.dumps(INPUT | {"estimate": {}}), "`estimate` is not a known field"),
        (json.dumps(INPUT | {"estimates": {}}), "at least one"),
        (json.dumps(INPUT | {"estimates": {"files": True}}), "must be a number"),
        (json.dumps(INPUT | {"taskId": "\ud800"}), "not valid UTF-8"),
    ],
    ids=range(9),
)
def test_bad_json_is_named(folder, text, cause):
    folder.write({"in.json": text})
    assert cause in refusal(folder, "predict", "--input", "in.json")


def test_a_field_given_both_ways_is_refused(folder):
    folder.write({"in.json": json.dumps(INPUT)})
    assert "`taskId`" in refusal(folder, "predict", "task-2", "--input", "in.json")


def test_the_schema_agrees_with_the_command():
    schema = Draft202012Validator(PredictInput.model_json_schema())
    assert schema.is_valid(INPUT)
    for change in {"estimates": {"files": -1}}, {"estimates": {"time": "5m"}}, {"agentType": " "}, {"x": 1}:
        assert not schema.is_valid(INPUT | change)


def test_users_text_stays_text(folder):
    task = "a\x1b[2J\n::error::x ##[error]"
    out = succeed(folder, "predict", task, *PREDICT[2:]).out
    out += succeed(folder, "predict", task + "2", *PREDICT[2:], "--format", "json").out
    assert not any(mark in out for mark in ("\x1b", "\n::", "##["))
    assert rows(folder, PREDICTIONS)[0]["taskId"] == task
