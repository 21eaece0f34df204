import json
from dataclasses import replace

import yaml
from hypothesis import given
from hypothesis import strategies as st

from gatebook.model import Finding, Mode, Report, Result, Severity, State
from gatebook.render import data, evidence, text

ERROR = Finding(
    "ledger/row-edited", Severity.ERROR, "logs/a.jsonl", 2, "it changed", "Put it back.", commit="ab" * 20
)
OLD = replace(ERROR, state=State.EXISTING, message="old debt")


def report(*findings):
    return Report(
        Mode.RANGE, (Result("ledger", "logs/a.jsonl", findings), Result("skills", "s", label="accept"))
    )


def test_layout():
    assert text.render(report(ERROR, OLD), text.View()) == (
        "logs/a.jsonl (ledger, fail)\n"
        "  logs/a.jsonl:2: error: it changed [ledger/row-edited] in commit ababababab\n"
        "    hint: Put it back.\n"
        "\n"
        "Blocked: 1 error in 1 of 2 subjects, 1 existing finding. See them all with --verbose.\n"
    )


def test_verbose_shows_old_debt_and_what_passed():
    shown = text.render(report(OLD), text.View(verbose=True))
    assert "existing error: old debt" in shown
    assert "s (skills, accept)" in shown


def test_notes_are_shown_where_they_explain_a_blocking_score():
    findings = (ERROR, replace(ERROR, severity=Severity.NOTE, message="untested"))
    assert "untested" not in text.render(report(*findings), text.View())
    scored = Report(Mode.RANGE, (Result("skills", "s", findings, "rework", {"score": 0.7}),))
    assert "untested" in text.render(scored, text.View())


def test_colour_only_when_asked():
    assert "\x1b[1;31merror:\x1b[0m" in text.render(report(ERROR), text.View(colour=True))
    assert "\x1b" not in text.render(report(ERROR), text.View())


def test_users_text_cannot_drive_a_terminal_or_a_runner():
    hostile = replace(ERROR, path="::error::x", message="\x1b[2J\n::stop-commands::a ##[group]\u202e")
    shown = text.render(report(hostile), text.View())
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())
    assert not any(mark in shown for mark in ("\x1b", "##[", "\u202e"))
    as_json = data.render(report(hostile))
    assert "##[" not in as_json
    assert json.loads(as_json)["results"][0]["findings"][0]["message"] == hostile.message


@given(st.text() | st.sampled_from(["12e3", "null", "no", "2026-01-01", "- a", "a: b", "#", "!!python/none"]))
def test_evidence_keeps_text_as_text(value):
    assert yaml.safe_load(evidence.dump({"key": value, value + "k": [value]})) == {
        "key": value,
        value + "k": [value],
    }
