"""What the gate makes of a row, given that its prediction is committed."""

import json

import pytest

from gatebook.predictions import validation
from gatebook.predictions.settings import CALIBRATION, PREDICTIONS, REFLECTIONS, PredictionsSettings
from tests.support.predictions import ACTUALS, ESTIMATES, HINDSIGHT, SCORES, found, prediction, record
from tests.support.repo import Folder

MISS = {
    "actuals": ACTUALS | {"reworkLoops": 3, "failed": True},
    "scores": SCORES | {"decisionQuality": 0, "overall": 0.5},
}
NO_TOKENS = {
    "actuals": ACTUALS | {"actualTokens": None},
    "scores": SCORES | {"estimationAccuracy": 0.61, "overall": 0.74},
}


@pytest.fixture
def judge(tmp_path):
    """In a plain folder, where every record is unproven."""
    folder = Folder(tmp_path)

    def judge(records, predictions=None):
        policy = "rules: {predictions/unproven: off, policy/no-history: off}"
        folder.write(
            {CALIBRATION: records, PREDICTIONS: predictions or prediction(), ".gatebook.yml": policy}
        )
        return folder.verdict("check")

    return judge


@pytest.mark.parametrize(
    "fields",
    [
        {},
        MISS | {"flags": ["Excessive-Rework", "high-miss", "our-own"]},
        {"scores": SCORES | {"estimationAccuracy": 0.65, "decisionQuality": "0.74", "overall": 0.7466}},
        {"scores": {"estimationAccuracy": 0.64, "decisionQuality": 0.75, "overall": 0.7}, "flags": None},
        {
            "predictions": ESTIMATES | {"estimatedFiles": "3.0", "confidence": "medium "},
            "agentType": "Developer",
        },
        {"actuals": ACTUALS | {"actualHours": 2, "actualBlockers": "Redis"}, "sessionId": 4, "notes": None},
        {"completedAt": "2026-03-01 12:00:00.123+02:00"},
    ],
)
def test_honest_records_pass(judge, fields):
    assert judge(record(**fields)).findings == []


@pytest.mark.parametrize(
    ("fields", "rule", "words"),
    [
        ({"scores": SCORES | {"overall": 0.7601}}, "wrong-score", "`overall` is 0.7601 but should be 0.75"),
        ({"scores": SCORES | {"estimationAccuracy": 0.62}}, "wrong-score", "should be 0.64"),
        ({"scores": SCORES | {"predictionQuality": None}}, "wrong-score", "should be 0.7"),
        (MISS | {"flags": ["high-miss"]}, "wrong-flags", "lacks `excessive-rework`"),
        ({"flags": ["high-miss"]}, "wrong-flags", "should not have `high-miss`"),
        ({"predictions": {}}, "nothing-to-score", "no estimate"),
        ({"actuals": {"actualHours": 1, "reworkLoops": 0}}, "nothing-to-score", "`tokens`, `files`, `steps`"),
        ({"predictions": None}, "invalid-record", "`predictions` must be an object"),
        (
            {"actuals": ACTUALS | {"actualFiles": -5}},
            "invalid-record",
            "`actualFiles`, which must be 0 or more",
        ),
        ({"actuals": ACTUALS | {"actualFiles": True}}, "invalid-record", "must be a number"),
        ({"actuals": ACTUALS | {"actual_files": 3}}, "invalid-record", "`files` twice"),
        ({"actuals": {"actualFiles": 5}}, "invalid-record", "`actuals.reworkLoops` is missing"),
        ({"actuals": ACTUALS | {f"actual{n}": 1 for n in range(98)}}, "invalid-record", "more than 100"),
        ({"scores": SCORES | {"predictionQuality": 85}}, "invalid-record", "from 0 to 1"),
        ({"completedAt": "yesterday"}, "invalid-record", "ISO 8601"),
        (HINDSIGHT, "differs", "`tokens` was estimated at 5,000, not 7,200"),
        ({"agentType": "planner"}, "differs", "`agentType`"),
        ({"taskType": "planning"}, "differs", "`taskType`"),
        ({"predictions": ESTIMATES | {"confidence": "Low"}}, "differs", "`confidence`"),
        ({"predictions": ESTIMATES | {"predictedBlockers": ["Redis"]}}, "differs", "`predictedBlockers`"),
        (
            NO_TOKENS | {"predictions": ESTIMATES | {"estimatedTokens": None}},
            "differs",
            "`tokens` is left out",
        ),
    ],
)
def test_false_records_block(judge, fields, rule, words):
    verdict = judge(record(**fields))
    assert found(verdict) == [(rule, "error")]
    assert words in verdict.errors[0]["message"]


def test_an_estimate_that_was_never_made(judge):
    padded = record(
        predictions=ESTIMATES | {"estimatedHours": 2},
        actuals=ACTUALS | {"actualHours": 2},
        scores=SCORES | {"estimationAccuracy": 0.73, "overall": 0.78},
    )
    assert [f["message"].rpartition(": ")[2] for f in judge(padded).errors] == ["`hours` was not estimated"]


def test_the_tolerance_cannot_hide_a_flag(judge):
    def at(quality, overall, flags):
        scores = SCORES | {"predictionQuality": quality, "overall": overall}
        return found(judge(record(scores=scores, flags=flags)))

    assert at(0.38, 0.6, []) == [("wrong-flags", "error")]
    assert at(0.4, 0.59, ["high-miss"]) == []


def test_an_unmeasured_estimate_is_a_warning_and_is_shown(judge):
    verdict = judge(record(**NO_TOKENS))
    assert found(verdict) == [("unmeasured", "warning")]
    assert "not measured" in verdict.text


@pytest.mark.parametrize(
    "fields", [{"predictions": {"confidence": "High"}}, {"taskId": " "}, {"agentType": 3}]
)
def test_invalid_predictions(judge, fields):
    assert found(judge("", prediction(**fields))) == [("invalid-prediction", "error")]


def test_a_line_that_is_not_json_is_the_ledger_gates(judge):
    assert judge('{"taskId": "task-1", \n' + record()).rules() == ["ledger/invalid-row"]


def test_files_as_windows_saves_them(judge):
    records, predictions = (
        "\ufeff" + row.replace("\n", "\r\n\r\n") for row in (record(**HINDSIGHT), prediction())
    )
    assert found(judge(records, predictions)) == [("differs", "error")]


def test_a_task_has_one_of_each_however_it_is_spelled(judge):
    escaped = record(" 7").replace("taskId", "task\\u0049d")
    verdict = judge(record(7) + escaped, prediction("7") + prediction(7))
    assert [(f["rule"], f["path"], f["line"]) for f in verdict.errors] == [
        ("predictions/duplicate", PREDICTIONS, 2),
        ("predictions/duplicate", CALIBRATION, 2),
    ]


def test_an_accent_is_the_same_however_it_is_encoded(judge):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    assert (
        judge(record(composed, agentType=composed), prediction(decomposed, agentType=decomposed)).findings
        == []
    )
    assert found(judge(record(composed, **HINDSIGHT), prediction(decomposed))) == [("differs", "error")]


def test_many_rows_make_a_short_report_with_the_worst_first(judge):
    rows = "".join(record(n, flags=["high-miss"]) for n in range(40))
    verdict = judge(rows + record("bad" * 99, **MISS, flags=["high-miss", "excessive-rework"]))
    assert len(verdict.errors) == 20
    assert "and 20 later lines" in verdict.errors[-1]["message"]
    (table,) = verdict.results["predictions", CALIBRATION]["tables"]
    assert (len(table["rows"]), table["omitted"]) == (25, 16)
    assert ("bad" * 13)[:37] + "..." in json.dumps(table["rows"][0])


def test_the_comment_and_the_metrics(repo):
    repo.fork({PREDICTIONS: prediction("<b>|@all")})
    repo.commit({CALIBRATION: record("<b>|@all")})
    comment = repo.gatebook("check", "--base", "main", "--format", "markdown").out
    assert "files 3 → 5; steps 5 → 8; tokens 5,000 → 7,200" in comment
    assert "self-reported" in comment
    assert "| `<b>\\|@all` | developer |" in comment
    assert repo.review().results["predictions", CALIBRATION]["metrics"] == {
        "new_rows": 1,
        "proven": 1,
        "unproven": 0,
        "flagged": 0,
        "estimation_accuracy": 0.64,
        "prediction_quality": 0.85,
        "decision_quality": 0.75,
        "overall": 0.75,
    }


def test_old_rows_are_neither_judged_nor_validated(repo, monkeypatch):
    old = "".join(record(n, scores={}) for n in range(200))
    repo.fork({CALIBRATION: old, PREDICTIONS: "".join(map(prediction, [*range(200), "task-1"]))})
    repo.commit({CALIBRATION: old + record()})
    read = []
    for model in validation.PredictionRow, validation.CalibrationRecord:
        validate = model.model_validate
        monkeypatch.setattr(model, "model_validate", lambda row, go=validate: read.append(row) or go(row))
    assert repo.review().findings == []
    assert [row["taskId"] for row in read] == ["task-1", "task-1"]


@pytest.mark.parametrize("path", [PREDICTIONS, CALIBRATION, REFLECTIONS])
def test_each_is_a_ledger_by_default(repo, path):
    row = {PREDICTIONS: prediction(), CALIBRATION: record(), REFLECTIONS: '{"id": "1"}\n'}[path]
    repo.commit({path: row})
    repo.stage({path: ""})
    assert repo.verdict("check", "--staged").rules("error") == ["ledger/row-removed"]


@pytest.mark.parametrize(
    "events",
    [
        "/tmp/e",
        "../e",
        "a/../../e",
        "C:\\e",
        "~/e",
        ".git/config",
        "a\\.GIT.\\e",
        "",
        ".",
        "logs/",
        CALIBRATION,
    ],
)
def test_events_stay_in_the_repository(events):
    with pytest.raises(ValueError, match="`events`"):
        PredictionsSettings(events=events)


def test_a_bad_events_path_is_a_bad_policy(tmp_path):
    assert PredictionsSettings(events="./logs\\events.jsonl").events_path == "logs/events.jsonl"
    folder = Folder(tmp_path)
    folder.write({".gatebook.yml": "predictions: {events: .git/hooks/pre-commit}\n"})
    run = folder.gatebook("check")
    assert run.code == 2
    assert "must not be inside `.git`" in run.err
