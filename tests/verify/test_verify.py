import shutil
from dataclasses import replace

import pytest
import yaml

from gatebook import __version__
from gatebook.engine import approval, run
from gatebook.files.writing import write_all
from gatebook.gates import GATES
from gatebook.git import changes
from gatebook.git.repository import Repository
from gatebook.model import Approval, Result, Rule, Severity, Table
from gatebook.render import evidence
from gatebook.verify import earlier_releases
from scripts.generate import ROOT
from tests.support.ledgers import LOG, POLISHED, START, policy
from tests.support.skills import skill_file


@pytest.fixture
def blocked(repo):
    repo.fork(policy() | {LOG: START})
    shutil.copytree(ROOT / "examples/docs", repo.path / "docs")
    repo.commit({LOG: POLISHED})
    return repo


def tamper(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    "command",
    [["check", "--base", "main"], ["check", "--base", "main", "--only", "intent", "docs"], ["audit"]],
)
def test_evidence_verifies_in_another_clone_after_more_work(blocked, tmp_path, command):
    blocked.gatebook(*command, "--evidence", tmp_path / "out")
    blocked.commit({LOG: None})
    assert blocked.clone(tmp_path / "clone").gatebook("verify", tmp_path / "out").code == 0


def test_staged_evidence_verifies_after_the_commit(blocked, tmp_path):
    blocked.stage({LOG: ""})
    blocked.gatebook("check", "--staged", "--evidence", tmp_path)
    blocked.commit()
    assert "Verified. The verdict on the staged files" in blocked.gatebook("verify", tmp_path).out


def test_working_tree_evidence_holds_while_the_files_do(blocked, tmp_path):
    blocked.gatebook("check", "--evidence", tmp_path)
    assert blocked.gatebook("verify", tmp_path).code == 0
    blocked.write({LOG: POLISHED + "{}\n"})
    assert blocked.gatebook("verify", tmp_path).code == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        (
            "gatebook.yml",
            "verdict: fail",
            "verdict: pass",
            '`verdict` is "pass" in the file, and "fail" by git',
        ),
        ("gatebook.yml", "severity: error", "severity: note", "`results[0].findings[0].severity`"),
        ("gatebook.yml", "policy: sha256:", "policy: sha256:0", "`policy`"),
        ("gatebook.yml", "schema: 1\n", "schema: 1\nsigned: true\n", "`signed`"),
        ("gatebook.yml", "approval: null", "approval: granted", "`approval`"),
        ("docs/specs/refund-approval/gate-2a-eval-intent.yml", "overall: ", "overall: 1", "`overall`"),
    ],
)
def test_any_difference_is_named(blocked, tmp_path, name, old, new, told):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    tamper(tmp_path / name, old, new)
    verified = blocked.gatebook("verify", tmp_path / "gatebook.yml")
    assert verified.code == 1
    assert told in verified.out


def test_line_ends_and_the_tools_version_are_no_difference(blocked, tmp_path):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    file = tmp_path / "gatebook.yml"
    tamper(file, __version__, "0.0.1")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert blocked.gatebook("verify", file).code == 0


@pytest.mark.parametrize("state", [Approval.GRANTED, Approval.MISSING, Approval.NOT_REQUIRED])
def test_approval_is_taken_from_the_file_and_said_to_be(repo, tmp_path, state):
    repo.fork()
    repo.commit({".gatebook.yml": "exclude: [a]"})
    with Repository.require(repo.path) as opened:
        change = changes.between(opened, "main", "HEAD")
        write_all(
            tmp_path,
            evidence.documents(approval.settle(run.check(GATES, change), state, "so it was"), change),
        )
    verified = repo.gatebook("verify", tmp_path)
    assert verified.code == 0
    assert "as the file states it" in verified.out


@pytest.mark.parametrize(
    "text", ["", "a: [", "tool: x\nschema: 2", "tool: x\nschema: 1\nmode: range\nbase: --all"]
)
def test_other_files_are_exit_2(repo, text):
    repo.write({"e.yml": text})
    assert repo.gatebook("verify", "e.yml").code == 2


def test_commits_that_the_clone_lacks_are_exit_2(blocked, tmp_path):
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path)
    clone = blocked.clone(tmp_path / "clone", "--single-branch", "--branch=main")
    assert "names no commit" in clone.gatebook("verify", tmp_path).err


def verified_as(repo, out, change_of, only=(), **claims):
    """Verify evidence that is true of a narrower check than the one that a reader expects."""
    with Repository.require(repo.path) as opened:
        change = replace(change_of(opened), **claims)
        write_all(out, evidence.documents(run.check(GATES, change, only), change))
    return repo.gatebook("verify", out)


def review(repo):
    return changes.between(repo, "main", "HEAD")


@pytest.mark.parametrize(
    ("change_of", "claims", "told"),
    [
        (review, {"named": ("docs",)}, "only these paths were checked: `docs`"),
        (review, {"named": ("no\nwhere",)}, "no subject was checked"),
        (review, {"only": ["skills", "intent"]}, "only these gates ran: skills, intent"),
        (review, {"landed": True}, "taken as already merged"),
        (lambda repo: changes.between(repo, "HEAD", "HEAD"), {}, "no file differs from base"),
        (lambda repo: changes.rewritten(repo, "HEAD", "main"), {}, "taken as a force push"),
        (lambda repo: changes.from_root(repo, "main"), {}, "with no base"),
        (lambda repo: changes.whole_history(repo, "HEAD"), {}, " since "),
        (
            lambda repo: changes.staged_tree(
                repo, repo.index().id, [repo.commit("main"), repo.commit("HEAD")]
            ),
            {},
            "taken as a merge of",
        ),
    ],
)
def test_the_verdict_line_says_what_narrows_the_check(blocked, tmp_path, change_of, claims, told):
    verified = verified_as(blocked, tmp_path / "out", change_of, **claims)
    (line,) = verified.out.splitlines()
    assert line.startswith("Verified.")
    assert told in line


def test_the_verdict_line_of_a_whole_check_has_no_conditions(blocked, tmp_path):
    head, base = (blocked.git("rev-parse", name)[:10] for name in ("HEAD", "main"))
    expected = f"Verified. The verdict on commit {head} against {base} is `fail`.\n"
    assert verified_as(blocked, tmp_path / "out", review).out == expected


def test_a_pass_that_awaits_approval_says_so(repo, tmp_path):
    repo.fork()
    repo.commit({".gatebook.yml": "exclude: [a]"})
    assert "`pass`; it awaits approval." in verified_as(repo, tmp_path / "out", review).out


def test_only_a_range_can_have_landed(blocked, tmp_path):
    verified = verified_as(blocked, tmp_path / "out", changes.whole_history, landed=True)
    assert (verified.code, "`landed` is true in the file" in verified.out) == (1, True)


def edit(file, change):
    data = yaml.safe_load(file.read_text())
    change(data)
    file.write_text(evidence.dump(data))


def result(data, gate):
    return next(each for each in data["results"] if each["gate"] == gate)


@pytest.fixture
def earlier(blocked, tmp_path):
    """Write the first release's evidence of an edited row, a skill with two errors and two loosenings."""
    loosened = f"ledgers: [{LOG}]\nexclude: [x, y]\n"
    blocked.commit({"skills/a/SKILL.md": skill_file("B", "Sorts."), ".gatebook.yml": loosened})
    blocked.gatebook("check", "--base", "main", "--evidence", tmp_path / "out")
    tamper(tmp_path / "out/gatebook.yml", __version__, "0.1.0")
    return tmp_path / "out/gatebook.yml"


def later_release(monkeypatch, severity, gate="skills"):
    """Make the gates say more, and in other words. The new rule fires on the subjects of one gate."""
    check = run.check
    added = Rule("skills/of-tomorrow", severity, "", "", "Mend it.").finding("a", 1, "new")

    def grown(each):
        findings = [replace(f, message="reworded", hint="Reworded.") for f in reversed(each.findings)]
        cards = {
            name: card | {"more": 1, "reasoning": {}, "flags": card["flags"] | {"advisory": ["new"]}}
            for name, card in each.documents.items()
        }
        return replace(
            each,
            findings=(*[added][: each.gate == gate], *findings),
            metrics={**each.metrics, "more": 1},
            tables=(Table("More", ("a",), (("b",),)), *each.tables),
            inputs=(*each.inputs, "docs/specs/SYSTEM-SPEC.md", ".gatebook.yml"),
            documents=cards,
        )

    def check_later(*args):
        report = check(*args)
        results = (Result("tomorrow", "a"), *map(grown, report.results))
        return replace(report, results=results, gates=(*report.gates, "tomorrow"))

    as_data = evidence.as_data
    monkeypatch.setattr(run, "check", check_later)
    monkeypatch.setattr(evidence, "as_data", lambda report: as_data(report) | {"more": 1})


@pytest.mark.parametrize("severity", [Severity.WARNING, Severity.ERROR])
def test_earlier_evidence_outlives_additions_and_rewordings(blocked, earlier, monkeypatch, severity):
    later_release(monkeypatch, severity)
    verified = blocked.gatebook("verify", earlier)
    assert (verified.code, "the earlier release `0.1.0`" in verified.out) == (0, True), verified.out
    tamper(earlier, "0.1.0", __version__)
    assert blocked.gatebook("verify", earlier).code == 1


def test_no_pass_is_confirmed_that_a_later_rule_fails(repo, tmp_path, monkeypatch):
    repo.fork()
    repo.commit({"skills/a/SKILL.md": skill_file("a")})
    repo.gatebook("check", "--base", "main", "--evidence", tmp_path / "out")
    tamper(tmp_path / "out/gatebook.yml", __version__, "0.1.0")
    later_release(monkeypatch, Severity.ERROR)
    verified = repo.gatebook("verify", tmp_path / "out")
    assert (verified.code, '`verdict` is "pass" in the file' in verified.out) == (1, True)


FORGERIES = {
    "verdict": lambda data: data.update(verdict="pass"),
    "no verdict": lambda data: data.pop("verdict"),
    "approval": lambda data: data.update(approval=None),
    "policy": lambda data: data.update(policy="sha256:0"),
    "input": lambda data: data["inputs"].update({LOG: "0" * 40}),
    "key": lambda data: data.update(signed=True),
    "status": lambda data: result(data, "skills").update(status="pass"),
    "no status": lambda data: result(data, "skills").pop("status"),
    "label": lambda data: result(data, "skills").update(label="accept"),
    "metric": lambda data: result(data, "intent")["metrics"].update(overall=10),
    "severity": lambda data: result(data, "skills")["findings"][0].update(severity="note"),
    "severity of a warning": lambda data: result(data, "skills")["findings"][2].update(severity="note"),
    "no severity": lambda data: result(data, "skills")["findings"][0].pop("severity"),
    "state": lambda data: result(data, "skills")["findings"][0].update(state="existing"),
    "one error of two": lambda data: result(data, "skills")["findings"].pop(0),
    "one loosening of two": lambda data: result(data, "policy")["findings"].pop(),
    "failed subject": lambda data: data["results"].remove(result(data, "skills")),
    "made-up subject": lambda data: data["results"].append(result(data, "intent") | {"subject": "x"}),
    "made-up table": lambda data: result(data, "skills")["tables"].append({"title": "Proof"}),
    "findings of another shape": lambda data: result(data, "skills").update(findings=[[], 1]),
    "results of another shape": lambda data: data.update(results="none", inputs=[]),
}


def test_forgeries_in_earlier_evidence_are_caught(blocked, earlier):
    honest = earlier.read_text()
    assert blocked.gatebook("verify", earlier).code == 0
    for name, forge in FORGERIES.items():
        earlier.write_text(honest)
        edit(earlier, forge)
        assert blocked.gatebook("verify", earlier).code == 1, name


@pytest.mark.parametrize(
    "forge", [lambda card: card.update(overall=9.9), lambda card: card["flags"]["blocking"].append("x (y)")]
)
def test_forgeries_in_an_earlier_scorecard_are_caught(blocked, earlier, forge):
    edit(earlier.parent / "docs/specs/refund-approval/gate-2a-eval-intent.yml", forge)
    assert blocked.gatebook("verify", earlier).code == 1


def test_each_version_is_held_to_the_rules_of_its_release():
    first = earlier_releases.rules_of("0.1.0")
    assert "ledger/row-edited" in first
    assert earlier_releases.rules_of("0.0.1") == first
    assert earlier_releases.rules_of("99.0.0") == set(GATES.rules()) >= set(first)
