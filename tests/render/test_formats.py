import json

from gatebook.model import Mode, Report, Result
from gatebook.render import formats
from gatebook.render.text import View


def test_a_pushs_json_holds_no_runner_command():
    report = Report(Mode.RANGE, (Result("ledger", "##[error]a.jsonl"),))
    text = formats.render_push({"refs/heads/main": report}, "json", View())
    assert "##[" not in text
    assert json.loads(text)["results"][0]["subject"] == "##[error]a.jsonl"
