"""The checks of one row by itself."""

import pytest

from gatebook.outcomes.claims import ClaimChecker
from gatebook.outcomes.settings import OutcomesSettings
from tests.outcomes.samples import ABSENT, SUCCESS, fields


def problems(**changes):
    found = ClaimChecker(OutcomesSettings(("Flaky_CI",)), {}).problems(fields(**changes))
    return [(problem.rule.id.removeprefix("outcomes/"), problem.message) for problem in found]


@pytest.mark.parametrize(
    "changes",
    [
        {"confidence": "9", "iterations": 1.0, "userCorrections": "0", "outcome": " Success"},
        {"ts": "2026-03-01 12:00:00+02:00", "confidence": 10.0},
        {"userCorrections": ABSENT, "user-corrections": 0, "invocationId": "x"},
        {"user-corrections": "0"},
        {"verification": "read-only"},
        {"verification": [{"command": "pytest", "exit": 0}]},
        {"blockers": ["Stale_Context", "flaky-ci", "NONE"]},
        {"outcome": "partial", "confidence": 10, "notes": "Modest."},
        {"outcome": "failed", "confidence": None, "verification": [], "notes": ["Gave", "up."]},
    ],
)
def test_sound_rows(changes):
    assert problems(**changes) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({name: ABSENT}, f"`{name}` is missing") for name in SUCCESS if name != "verification"),
        ({"user-corrections": 2}, "`userCorrections` is 0, but `user-corrections` is 2"),
        ({"confidence": 11}, "`confidence` must be from 0 to 10, not `11`"),
        ({"confidence": True}, "`confidence` must be a number, not `true`"),
        ({"iterations": -1}, "`iterations` must be 0 or more, not `-1`"),
        ({"outcome": "done"}, '`outcome` must be success, partial or failed, not `"done"`'),
        ({"blockers": "none"}, '`blockers` must be a list of tags, not `"none"`'),
        ({"verification": True}, "`verification` must be text or a list of texts, not `true`"),
        ({"agent": " "}, "`agent` must not be blank"),
    ],
)
def test_invalid_rows(changes, message):
    assert problems(**changes) == [("invalid-row", message)]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"confidence": 8.99}, "confidence is 8.99, under 9"),
        ({"confidence": None}, "no confidence is given"),
        *(({"verification": v}, "no verification is named") for v in (ABSENT, None, "", [], [" "], "N/A")),
        *(({"verification": v}, "no verification is named") for v in ("(None.)", "not-run", "[]", "\u200b")),
        ({"userCorrections": 2, "notes": " "}, "the user made 2 corrections"),
        ({"userCorrections": ABSENT, "user-corrections": 1}, "the user made 1 correction"),
    ],
)
def test_unearned_success(changes, cause):
    assert problems(**changes) == [("unearned-success", f"`reviewer` claims `success`, but {cause}")]


def test_warnings():
    assert [rule for rule, _ in problems(userCorrections=1, notes="A typo.")] == ["corrected-success"]
    assert problems(outcome="failed", verification=ABSENT, blockers=["missing-skil"]) == [
        ("unexplained", "the `failed` row has no `verification` and no `notes`"),
        ("unknown-blocker", "unknown blocker `missing-skil` (did you mean `missing-skill`?)"),
    ]
