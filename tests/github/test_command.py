import json
from pathlib import Path

import pytest

from gatebook.cli.main import run as run_gatebook
from gatebook.model import Finding, Mode, Report, Result, Severity
from tests.github.job import APPENDED, EDITED, LEDGER, ROWS
from tests.support.repo import Folder


def commands(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def test_an_honest_pull_request_passes(job):
    head = job.push(APPENDED)
    run = job.run()
    assert (run.code, job.headlines, commands(run.out)) == (0, ["passed"], [])
    assert job.github.bodies == [f"<!-- gatebook -->\n{job.summary}"]
    assert f"checked [`{head[:7]}`]" in job.summary
    assert "(https://forge.example/acme/widgets/actions/runs/42)" in job.summary
    assert job.outputs["verdict"] == "pass"
    evidence = Path(job.outputs["evidence-path"])
    assert evidence.parent == job.folder
    assert job.repo.git("rev-parse", "HEAD") in (evidence / "gatebook.yml").read_text()


def test_a_block_turns_green_in_the_same_comment_after_a_revert(job):
    job.push(EDITED)
    run = job.run()
    assert (run.code, job.outputs["verdict"], job.headlines) == (1, "fail", ["blocked by 1 error"])
    (annotation,) = commands(run.out)
    assert annotation.startswith(f"::error file={LEDGER},line=2,")
    assert f"/blob/{job.repo.git('rev-parse', 'HEAD')}/{LEDGER}?plain=1#L2)" in job.summary
    job.push({LEDGER: ROWS})
    assert (job.run().code, job.headlines) == (0, ["passed, with 1 warning"])
    assert job.github.writes == ["POST", "PATCH"]


def test_with_nothing_to_check_only_an_earlier_comment_is_written(job):
    job.push({"README.md": "Hello\n"})
    assert (job.run().code, job.headlines, job.outputs["verdict"]) == (0, [], "pass")
    job.github.add("<!-- gatebook -->\n## gatebook: blocked")
    assert (job.run().code, job.headlines) == (0, ["passed"])
    assert "Nothing to check" in job.github.bodies[0]


def test_a_lagging_base_does_not_charge_others_commits_to_the_pull_request(job):
    job.repo.switch("main")
    job.repo.commit(EDITED)
    job.push({"README.md": "Hello\n"})
    assert job.run().code == 0
    assert "Nothing to check" in job.summary


@pytest.mark.parametrize("branch", ["topic", "main"])
def test_any_other_checkout_is_checked_from_the_payload(job, branch):
    job.push(EDITED)
    job.repo.switch(branch)
    assert (job.run().code, job.headlines) == (1, ["blocked by 1 error"])


@pytest.mark.parametrize("depth", [1, 2])
def test_missing_history_replaces_a_green_comment(job, tmp_path, depth):
    job.push(APPENDED)
    job.run()
    job.push({"README.md": "Hello\n"})
    checkout = job.repo.clone(tmp_path / "shallow", f"--depth={depth}")
    checkout.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    run = job.run(checkout=checkout)
    assert (run.code, job.headlines) == (2, ["could not check"])
    assert job.outputs == {"verdict": "error", "evidence-path": ""}
    for text in run.err, job.summary, job.github.bodies[0], commands(run.out)[0]:
        assert "fetch-depth: 0" in text


@pytest.mark.parametrize(("files", "code"), [(APPENDED, 0), (EDITED, 1)])
def test_a_shallow_checkout_is_deepened(job, tmp_path, files, code):
    job.push(files)
    job.push({"README.md": "Hello\n"})
    assert job.run(checkout=job.repo.clone(tmp_path / "shallow", "--depth=1")).code == code


def test_a_missing_checkout_is_named(job):
    job.push(APPENDED)
    run = job.run(checkout=Folder(job.folder))
    assert (run.code, job.headlines) == (2, ["could not check"])
    assert "actions/checkout" in run.err


@pytest.mark.parametrize("argument", ["--comment=maybe", "--only=ledgers", "--format=xml"])
def test_a_mistyped_input_is_reported_everywhere(job, argument):
    job.push(APPENDED)
    assert (job.run(argument).code, job.outputs["verdict"]) == (2, "error")
    assert job.headlines == ["could not check"]
    assert argument.partition("=")[2] in job.summary


def test_evidence_that_cannot_be_written_is_no_pass(job):
    job.push(APPENDED)
    assert (job.run("--evidence", job.folder / "event.json/x").code, job.headlines) == (
        2,
        ["could not check"],
    )


def test_a_fault_of_our_own_replaces_a_green_comment(job, monkeypatch):
    job.push(APPENDED)
    job.run()
    monkeypatch.setattr("gatebook.engine.run.check", lambda *_, **__: 1 / 0)
    monkeypatch.chdir(job.repo.path)
    assert (run_gatebook(["github"]), job.headlines) == (3, ["could not check"])
    assert job.outputs["verdict"] == "error"


@pytest.mark.parametrize(("event", "said"), [("issues", "`issues` event"), ("", "not a GitHub Actions job")])
def test_other_events_cannot_be_checked(job, monkeypatch, event, said):
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    run = job.run()
    assert (run.code, job.outputs["verdict"], job.github.requests) == (2, "error", [])
    assert said in job.summary


@pytest.mark.parametrize(
    "payload",
    [
        "",
        "[]",
        '{"pull_request": null}',
        '{"pull_request": {"number": 7, "base": {"sha": "main"}, "head": {"sha": "--all"}}}',
    ],
)
def test_a_bad_payload_cannot_be_checked(job, payload):
    (job.folder / "event.json").write_text(payload)
    run = job.run()
    assert run.code == 2
    assert "event payload" in run.err


@pytest.mark.parametrize(("files", "code", "verdict"), [(APPENDED, 0, "pass"), (EDITED, 1, "fail")])
@pytest.mark.parametrize("status", [401, 403, 422, 429, 500, 0])
def test_a_failed_comment_never_changes_the_verdict(job, files, code, verdict, status):
    job.push(files)
    job.github.fail("POST", "", status, times=99)
    run = job.run()
    assert (run.code, job.outputs["verdict"], job.headlines) == (code, verdict, [])
    assert commands(run.out)[-1].startswith("::warning title=gatebook::the comment is missing")
    assert ("pull-requests: write" in run.out) == (status == 403)
    assert "| ledger |" in job.summary


def test_an_answer_that_nobody_foresaw_costs_only_the_comment(job):
    job.push(APPENDED)
    job.github.fail("GET", "/comments", 200, b'[{"id": Infinity}]')
    run = job.run()
    assert (run.code, job.outputs["verdict"], len(commands(run.out))) == (0, "pass", 1)


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GITHUB_API_URL"])
def test_a_missing_variable_costs_only_the_comment(job, monkeypatch, variable):
    job.push(APPENDED)
    monkeypatch.delenv(variable)
    run = job.run()
    assert (run.code, job.github.requests) == (0, [])
    assert variable in commands(run.out)[0]


def test_an_unwritable_summary_costs_only_itself(job, monkeypatch):
    job.push(APPENDED)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(job.folder))
    assert (job.run().code, job.outputs["verdict"], job.headlines) == (0, "pass", ["passed"])


def test_the_comment_can_be_turned_off(job):
    job.push(EDITED)
    assert (job.run("--comment=False").code, job.github.requests) == (1, [])


def test_a_report_too_long_for_a_comment_is_shortened_and_the_summary_is_whole(job, monkeypatch):
    finding = Finding("ledger/example", Severity.ERROR, LEDGER, 1, "long " * 200, "Mend it.")
    report = Report(Mode.RANGE, tuple(Result("ledger", f"{n}.jsonl", (finding,)) for n in range(300)))
    monkeypatch.setattr("gatebook.engine.run.check", lambda *_, **__: report)
    job.push(APPENDED)
    assert (job.run().code, job.headlines) == (1, ["blocked by 300 errors"])
    assert job.summary.count("Mend it.") == 300


def test_json_is_alone_on_stdout_and_holds_no_command(job):
    name = "logs/##[error]x.jsonl"
    job.push({name: "torn\n"})
    run = job.run("--format=json")
    assert [result["subject"] for result in json.loads(run.out)["results"]] == [name]
    assert (commands(run.out), len(commands(run.err))) == ([], 1)


@pytest.mark.parametrize("format_name", ["text", "markdown", "github"])
def test_a_file_name_issues_no_command(job, format_name):
    job.push({"logs/\n::notice::##[error]@team\udcff.jsonl": "torn\n"})
    run = job.run("--format", format_name)
    assert [line.split()[0] for line in commands(run.out + run.err)] == ["::error"]
    assert "##[" not in run.out + run.err
    assert job.headlines == ["blocked by 1 error"]


def test_a_cause_issues_no_command(job):
    job.repo.switch("main")
    job.repo.commit({".gatebook.yml": "'##[error]': 1\n"})
    job.push(APPENDED)
    run = job.run()
    assert (run.code, job.headlines) == (2, ["could not check"])
    assert "##[" not in run.out + run.err
