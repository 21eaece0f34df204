import re
from dataclasses import replace
from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from gatebook.model import Finding, Mode, Report, Result, Severity, State
from gatebook.render import annotations
from gatebook.render.summary import closing_line

ERROR = Finding("ledger/example", Severity.ERROR, "log.jsonl", 3, "a row changed", "Put it back.")
WARNING = replace(ERROR, severity=Severity.WARNING)


def report(*subjects):
    return Report(Mode.RANGE, tuple(Result("ledger", found[0].path, tuple(found)) for found in subjects))


def test_new_findings_are_annotated_with_blocking_ones_first():
    note = replace(ERROR, severity=Severity.NOTE, line=None)
    settled = [replace(ERROR, state=state) for state in (State.EXISTING, State.WAIVED)]
    whole = report([note, WARNING, *settled, replace(ERROR, commit="abcdef0123")])
    assert annotations.render(whole).splitlines() == [
        "::error file=log.jsonl,line=3,title=ledger/example::a row changed (commit abcdef0)%0APut it back.",
        "::warning file=log.jsonl,line=3,title=ledger/example::a row changed%0APut it back.",
        "::notice file=log.jsonl,title=ledger/example::a row changed%0APut it back.",
        closing_line(whole),
    ]


def test_past_the_cap_every_subject_has_a_turn_and_the_rest_are_logged():
    noisy = [replace(ERROR, line=line) for line in range(1, 12)]
    lines = annotations.render(report(noisy, [replace(ERROR, path="quiet.jsonl")])).splitlines()
    assert [line.startswith("::error ") for line in lines] == [True] * 10 + [False] * 3
    assert lines[1].startswith("::error file=quiet.jsonl,")
    assert lines[11] == "error ledger/example log.jsonl:11: a row changed. Put it back."


def test_room_can_be_left_for_other_warnings():
    assert len(list(annotations.commands(report([WARNING] * 12), spare_warnings=2))) == 8


def test_delimiters_are_escaped():
    finding = replace(ERROR, path="a,b::c%0A.jsonl", message="100%, as in a::b")
    assert list(annotations.commands(report([finding]))) == [
        "::error file=a%2Cb%3A%3Ac%250A.jsonl,line=3,title=ledger/example::100%25, as in a::b%0APut it back."
    ]


def test_a_long_message_leaves_room_for_the_hint():
    (line,) = annotations.commands(report([replace(ERROR, message="x" * 9000)]))
    message = unquote(line.split("::")[2])
    assert len(message) < 4096
    assert message.endswith("…\nPut it back.")


def test_log_safe_text_holds_no_command():
    assert annotations.log_safe("::a::\n  :::b\nc::d ###[e]") == ": :a::\n  : ::b\nc::d ###\\[e]"


AWKWARD = st.lists(st.sampled_from([*"\n\r#[%,: \x1b\udcff\u2028", "::error::", "##[error]"])).map("".join)


@given(AWKWARD, AWKWARD)
def test_users_text_never_adds_a_command(path, text):
    output = annotations.render(report([replace(ERROR, path=path, message=text, hint=text)] * 11))
    lines = output.encode().decode().splitlines()
    assert [line.lstrip().startswith("::") for line in lines] == [True] * 10 + [False] * 2
    assert re.match(r"::error file=[^,:]*,line=3,title=ledger/example::", lines[0])
    assert "##[" not in output
