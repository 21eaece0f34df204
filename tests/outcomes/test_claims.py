"""One row by itself, and an agent's last rows."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatebook.outcomes import patterns, recent
from gatebook.outcomes.claims import Claims
from gatebook.outcomes.settings import OutcomesSettings
from tests.outcomes.samples import ABSENT, SUCCESS, failure, fields, row


def problems(**changes):
    found = Claims(OutcomesSettings(("Flaky_CI",)), {}).problems(fields(**changes))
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


def actions(ledger):
    window = recent.windows(io.BytesIO(ledger.encode()), ["reviewer"])["reviewer"]
    return [pattern.action for pattern in patterns.find([entry for _, entry in window])]


@pytest.mark.parametrize(
    ("ledger", "expected"),
    [
        (failure("stale-context") + failure("missing-context"), ["audit"]),
        (failure("stale-context", "missing-context"), []),
        (failure("missing-skill", "wrong-approach") * 2, ["strengthen", "persona-review"]),
        (failure("tool-failure") * 2, []),
        (failure("missing-skill") + failure("missing-skill", outcome="partial"), []),
        (failure("missing-skill") + failure("missing-skill", agent="code-reviewer"), []),
        (
            failure("missing-skill") + row() * 18 + row(agent="x") * 900 + failure("missing-skill"),
            ["strengthen"],
        ),
        (failure("missing-skill") + row() * 19 + failure("missing-skill"), []),
        ('{"agent":"Reviewer","outcome":"Failed","blockers":"Missing Skill"}\n' * 2, ["strengthen"]),
    ],
    ids=range(9),
)
def test_patterns(ledger, expected):
    assert actions(ledger) == expected


def test_an_agent_is_one_however_its_accents_are_stored():
    ledger = row(agent="Rene\u0301") + row(agent="ren\u00e9")
    assert [
        len(window) for window in recent.windows(io.BytesIO(ledger.encode()), ["REN\u00c9"]).values()
    ] == [2]


NAMES = st.sampled_from(["a", " A", "ab", "Évé", "éVÉ", 'q"\\', "審査"])


@given(
    st.lists(st.tuples(NAMES, NAMES, st.booleans(), st.sampled_from(["\n", "\r\n", "\n{\n"])), max_size=70),
    NAMES,
)
def test_window_agrees_with_reading_everything(rows, agent):
    ledger = "".join(
        json.dumps({"of": {"agent": other}, "agent": name, "task": f"{n} " * 700}, ensure_ascii=escape) + end
        for n, (name, other, escape, end) in enumerate(rows)
    )
    own = [n for n, (name, *_) in enumerate(rows) if name.strip().lower() == agent.strip().lower()]
    (window,) = recent.windows(io.BytesIO(ledger.encode()), [agent]).values()
    assert [int(entry.task.split()[0]) for _, entry in window] == own[-20:]
