import json

import pytest

from gatebook.predictions import trends
from gatebook.predictions.rows import CalibrationRecord
from gatebook.predictions.trends import Dimension, Factor, Miss
from tests.support.planning import CALIBRATION, WHO, ledger, record, refusal, succeed
from tests.support.repo import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def trend_of(records):
    return trends.trend_of(
        "developer", "implementation", list(map(CalibrationRecord.model_validate, records))
    )


def answer(folder, *args):
    return json.loads(succeed(folder, "trends", *args, "--format", "json").out)


def sizes(folder, *args):
    return [
        (each["agentType"], each["taskType"], each["records"]) for each in answer(folder, *args)["groups"]
    ]


@pytest.mark.parametrize(
    ("overalls", "direction"),
    [
        ([0.5, 0.5, 0.1, 0.56, 0.56], "improving"),
        ([0.5, 0.5, 0.9, 0.55, 0.55], "stable"),
        ([0.8, 0.8, 0.8, 0.75, 0.75, 0.75], "stable"),
        ([0.8, 0.8, 0.8, 0.75, 0.75, 0.74], "degrading"),
    ],
)
def test_direction(overalls, direction):
    assert trend_of(record(overall=each) for each in overalls).dimensions["overall"].direction == direction


def test_a_self_reported_score_counts_only_where_given():
    assert "predictionQuality" not in trend_of([record()] * 5).dimensions
    found = trend_of(record(quality=each) for each in (None, 0.7, None, 0.75, None))
    assert found.dimensions["predictionQuality"] == Dimension(2, 0.73, 0.73, 0.03, None)


@pytest.mark.parametrize(
    ("pairs", "factor"),
    [
        ([(10, 12), (10, 15), (10, 900), (20, 40), (3, 5)], Factor(1.67, 5, 0)),
        ([(0, 0), (0, 4), (0, 9), (10, 20), (10, 30)], Factor(2, 3, 2)),
        ([(0, 4)] * 5, Factor(None, 0, 5)),
        ([(1e-300, 1e300)] * 5, Factor(None, 0, 5)),
        ([(1000, 4)] * 5, Factor(0.004, 5, 0)),
    ],
)
def test_correction_factor(pairs, factor):
    assert trend_of(record(*pair) for pair in pairs).factors == {"tokens": factor}


def test_the_top_three_misses():
    records = [record(100, 200, actualBlockers=["slow  ci", "No Redis", "none"])] * 4
    records += [record(100, 80, reworkLoops=2, actualBlockers=["no redis"]), record(100, 9, reworkLoops=1)]
    assert trend_of(records).misses == [
        Miss("unforeseen", "no redis", 5),
        Miss("underestimated", "tokens", 4),
        Miss("rework", None, 2),
    ]


def test_a_wide_spread_calls_for_review():
    assert trend_of(record(100, 300, each) for each in (0.6, 0.7, 0.8, 0.9, 0.7)).review == []
    assert trend_of(record(overall=each) for each in (0.2, 0.9, 0.3, 1, 0.5)).review == ["overall"]
    assert trend_of([record(100, 300), record(300, 100)] * 3).review == ["tokens"]


def test_text(folder):
    folder.write(
        {CALIBRATION: ledger(*(record(100, 150, each) for each in (0.1, 0.3, 0.4, 0.9, 1)), "{torn")}
    )
    assert succeed(folder, "trends").out.splitlines() == [
        "developer / implementation: the last 5 records",
        "                       mean  median  direction",
        "  estimation accuracy  0.50  0.50    stable",
        "  decision quality     1.00  1.00    stable",
        "  overall              0.54  0.40    improving",
        "  Top misses:",
        "    tokens underestimated (5 of 5)",
        "  Correction factors (actual / predicted):",
        "    tokens x1.5",
        "  Wide spread in overall: ask for human review before relying on an estimate.",
        f"Skipped 1 malformed row of {CALIBRATION}.",
    ]


def test_too_few_records(folder):
    assert "No records found" in succeed(folder, "trends").out
    assert "5 more needed" in succeed(folder, "trends", *WHO).out
    folder.write({CALIBRATION: ledger(*[record()] * 4, record(kind="planning"))})
    assert "4 of 5 records, 1 more needed" in succeed(folder, "trends", *WHO).out
    assert "needs 5 records" in refusal(folder, "trends", "--last", "4")


def test_groups_stay_apart_in_any_letter_case(folder):
    mixed = [record(agent=" Developer"), record(), record(kind="planning"), record(agent="architect")]
    folder.write({CALIBRATION: ledger(*mixed * 6)})
    architect, *developer = every = sizes(folder)
    assert every == [
        ("architect", "implementation", 6),
        ("developer", "implementation", 10),
        ("developer", "planning", 6),
    ]
    assert sizes(folder, "--agent", "DEVELOPER") == developer
    assert sizes(folder, "--type", "implementation") == [architect, developer[0]]
    assert sizes(folder, *WHO, "--last", "50") == [("developer", "implementation", 12)]


def test_the_last_records_are_used_and_malformed_rows_are_counted(folder):
    bad = ["{torn", "[1]", "7", {"agentType": ["x"], "taskType": 1}, record(-1), record(overall="high")]
    good = record("100", 200.0) | {"extra": "\ud800"}
    text = ledger(*[record(100, 900)] * 9, *[good] * 3, *bad, " ", "", *[good] * 2)
    folder.write({CALIBRATION: "\ufeff" + text.replace("\n", "\r\n")})
    found = answer(folder, "--last", "5")
    assert found["skipped"] == len(bad)
    assert found["groups"][0]["factors"]["tokens"] == {"factor": 2, "records": 5, "leftOut": 0}


def test_the_most_recent_groups_are_shown(folder):
    folder.write({CALIBRATION: ledger(*(record(agent=name) for name in ("c\u00e9", *"aabd", "ce\u0301")))})
    assert [size for *_, size in sizes(folder, "--max-groups", "2")] == [2, 1]
    assert "Left out 2 less recent groups" in succeed(folder, "trends", "--max-groups", "2").out
    assert "1 or more" in refusal(folder, "trends", "--max-groups", "0")
